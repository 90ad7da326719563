/** Writes a graph in ONNX's format. The numbers are those of the fields in onnx.proto. */
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire"

type Field = number | string | Uint8Array

const message = (fields: Readonly<Record<number, Field | ReadonlyArray<Field>>>): Uint8Array => {
  const writer = new BinaryWriter()
  for (const [number, values] of Object.entries(fields))
    for (const value of [values].flat())
      if (typeof value === "string") writer.tag(Number(number), WireType.LengthDelimited).string(value)
      else if (typeof value !== "number") writer.tag(Number(number), WireType.LengthDelimited).bytes(value)
      else if (Number.isInteger(value)) writer.tag(Number(number), WireType.Varint).int64(value)
      else writer.tag(Number(number), WireType.Bit32).float(value)
  return writer.finish()
}

type Attribute = number | ReadonlyArray<number>

const attribute = ([name, value]: readonly [string, Attribute]): Uint8Array => {
  if (typeof value !== "number") return message({ 1: name, 8: value, 20: 7 })
  return Number.isInteger(value) ? message({ 1: name, 3: value, 20: 2 }) : message({ 1: name, 2: value, 20: 1 })
}

const FLOAT = 1
const INT8 = 3
const floatTensor = (name: string): Uint8Array => message({ 1: name, 2: message({ 1: message({ 1: FLOAT }) }) })

/** The name of a tensor in the graph. */
export type Value = string
/** Stands for an optional input that is left out. */
export const NONE: Value = ""

export interface Graph {
  /** An operator outside the standard set is written `domain:Name`. */
  op(operator: string, inputs: ReadonlyArray<Value>, attributes?: Readonly<Record<string, Attribute>>): Value
  constant(values: Float32Array | Int8Array, shape?: ReadonlyArray<number>): Value
}

export interface Model {
  readonly bytes: Uint8Array
  /** The constants, which are kept out of `bytes` to spare copying them. */
  readonly externalData: Array<{ readonly path: string; readonly data: Uint8Array }>
}

/** A model from the floats named `input` to those named `output`. */
export const modelOf = (describe: (graph: Graph, input: Value) => Value): Model => {
  const nodes: Array<Uint8Array> = []
  const constants: Array<Uint8Array> = []
  const externalData: Model["externalData"] = []
  const graph: Graph = {
    op: (operator, inputs, attributes = {}) => {
      const name = `value${nodes.length}`
      const [type = "", domain = ""] = operator.split(":").toReversed()
      nodes.push(message({ 1: inputs, 2: name, 4: type, 5: Object.entries(attributes).map(attribute), 7: domain }))
      return name
    },
    constant: (values, shape = [values.length]) => {
      const name = `constant${constants.length}`
      const type = values instanceof Int8Array ? INT8 : FLOAT
      constants.push(message({ 1: shape, 2: type, 8: name, 13: message({ 1: "location", 2: name }), 14: 1 }))
      externalData.push({ path: name, data: new Uint8Array(values.buffer, values.byteOffset, values.byteLength) })
      return name
    }
  }
  const result = describe(graph, "input")
  nodes.push(message({ 1: result, 2: "output", 4: "Identity" }))
  const bytes = message({
    1: 8,
    7: message({ 1: nodes, 2: "graph", 5: constants, 11: floatTensor("input"), 12: floatTensor("output") }),
    8: [message({ 1: "", 2: 17 }), message({ 1: "com.microsoft", 2: 1 })]
  })
  return { bytes, externalData }
}
