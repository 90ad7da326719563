/** Reads a safetensors file of 16-bit floats, one tensor at a time. */
import { readSync } from "node:fs"

/** Rows of 16-bit floats, as their bits. */
export interface Matrix {
  readonly bits: Uint16Array
  readonly rows: number
  readonly columns: number
}

export type Weights = (name: string) => Matrix

type Header = Readonly<Record<string, { shape: ReadonlyArray<number>; data_offsets: readonly [number, number] }>>

export const weightsIn = (descriptor: number): Weights => {
  const read = (start: number, length: number): ArrayBuffer => {
    const bytes = new Uint8Array(length)
    if (readSync(descriptor, bytes, { position: start }) < length) throw new Error("its weights are cut short")
    return bytes.buffer
  }
  const headerLength = new DataView(read(0, 8)).getUint32(0, true)
  const header: Header = JSON.parse(new TextDecoder().decode(read(8, headerLength)))
  return (name) => {
    const tensor = header[name]
    if (tensor === undefined) throw new Error(`its weights lack ${name}`)
    const [start, end] = tensor.data_offsets
    const [rows = 1, columns = 1] = tensor.shape
    return { bits: new Uint16Array(read(8 + headerLength + start, end - start)), rows, columns }
  }
}

const SIGN = 0x8000
/** Node 22 has no Float16Array. */
const FLOATS = new Float32Array(2 * SIGN)
for (let bits = 0; bits < SIGN; bits++) {
  const exponent = bits >> 10
  const magnitude = ((bits & 1023) + (exponent > 0 ? 1024 : 0)) * 2 ** (Math.max(exponent, 1) - 25)
  FLOATS[bits] = magnitude
  FLOATS[SIGN + bits] = -magnitude
}

export const floatAt = (bits: Uint16Array, index: number): number => FLOATS[bits[index] ?? 0] ?? 0

export const floatsOf = ({ bits }: Matrix): Float32Array => {
  const floats = new Float32Array(bits.length)
  for (let index = 0; index < bits.length; index++) floats[index] = floatAt(bits, index)
  return floats
}

/** Each row is multiplied by `factors` and becomes a column of bytes, with the scale that restores it. */
export const quantised = (
  { bits, columns, rows }: Matrix,
  factors: Float32Array = new Float32Array(columns).fill(1)
): { readonly bytes: Int8Array; readonly scales: Float32Array } => {
  const bytes = new Int8Array(bits.length)
  const scales = new Float32Array(rows)
  const values = new Float32Array(columns)
  for (let row = 0; row < rows; row++) {
    let largest = 0
    for (let column = 0; column < columns; column++) {
      const value = floatAt(bits, row * columns + column) * (factors[column] ?? 1)
      values[column] = value
      if (Math.abs(value) > largest) largest = Math.abs(value)
    }
    scales[row] = largest / 127
    const steps = 127 / largest
    // Math.round branches, which is slow on values that cannot be predicted.
    for (let column = 0; column < columns; column++)
      bytes[column * rows + row] = Math.floor((values[column] ?? 0) * steps + 0.5)
  }
  return { bytes, scales }
}
