/** MiniLM's network, a small BERT. It multiplies in 8-bit integers, which in WebAssembly is nearly twice as fast. */
import { type Graph, NONE, type Value } from "./onnx.ts"
import { floatAt, floatsOf, quantised, type Weights } from "./weights.ts"

export const WIDTH = 384
const HEADS = 12
const LAYERS = 6

/** The network's input, a row for each token. The tables are half of the weights, and stay here at 16 bits. */
export const inputsFrom = (weights: Weights): ((tokens: ReadonlyArray<number>) => Float32Array) => {
  const table = (name: string): Uint16Array => weights(`embeddings.${name}_embeddings.weight`).bits
  const [words, positions, types] = [table("word"), table("position"), table("token_type")]
  return (tokens) =>
    new Float32Array(tokens.length * WIDTH).map((_, index) => {
      const column = index % WIDTH
      const token = tokens[Math.floor(index / WIDTH)] ?? 0
      return floatAt(words, token * WIDTH + column) + floatAt(positions, index) + floatAt(types, column)
    })
}

/** From those rows to one vector of length 1. */
export const bert = (weights: Weights, { constant, op }: Graph, input: Value): Value => {
  const floats = (name: string): Value => constant(floatsOf(weights(name)))

  const normalise = (name: string, x: Value): Value =>
    op("LayerNormalization", [x, floats(`${name}.LayerNorm.weight`), floats(`${name}.LayerNorm.bias`)], {
      epsilon: 1e-12
    })

  const product = (name: string, x: Value, bias: Value, factors?: Float32Array): Value => {
    const matrix = weights(`${name}.weight`)
    const { bytes, scales } = quantised(matrix, factors)
    const shape = [matrix.columns, matrix.rows]
    return op("com.microsoft:DynamicQuantizeMatMul", [x, constant(bytes, shape), constant(scales), NONE, bias])
  }
  const biasOf = (name: string): Value => floats(`${name}.bias`)
  const dense = (name: string, x: Value): Value => product(name, x, biasOf(name))

  // An input is rounded to 256 steps, so a few huge values blur the rest. Three layers need more care than `dense` takes.
  const denseByToken = (name: string, x: Value): Value => {
    const largest = op("Max", [op("ReduceMax", [x], { axes: [-1] }), constant(Float32Array.of(1))])
    return op("Add", [op("Mul", [product(name, op("Div", [x, largest]), NONE), largest]), biasOf(name)])
  }
  const denseByColumn = (name: string, x: Value, sizes: Float32Array): Value =>
    product(name, op("Div", [x, constant(sizes)]), biasOf(name), sizes)
  const denseUnrounded = (name: string, x: Value): Value => {
    const matrix = constant(floatsOf(weights(`${name}.weight`)), [WIDTH, WIDTH])
    return op("Add", [op("com.microsoft:FusedMatMul", [x, matrix], { transB: 1 }), biasOf(name)])
  }

  const attend = (name: string, x: Value): Value => {
    const mixed = op(
      "com.microsoft:MultiHeadAttention",
      [dense(`${name}.self.query`, x), dense(`${name}.self.key`, x), denseUnrounded(`${name}.self.value`, x)],
      { num_heads: HEADS }
    )
    return normalise(`${name}.output`, op("Add", [x, dense(`${name}.output.dense`, mixed)]))
  }

  const feedForward = (name: string, x: Value): Value => {
    // The huge columns are those that the last normalisation amplified.
    const sizes = floatsOf(weights(`${name}.attention.output.LayerNorm.weight`)).map((gain) => gain ** 2)
    const wide = op("com.microsoft:Gelu", [denseByColumn(`${name}.intermediate.dense`, x, sizes)])
    return normalise(`${name}.output`, op("Add", [x, denseByToken(`${name}.output.dense`, wide)]))
  }

  let x = normalise("embeddings", input)
  for (let layer = 0; layer < LAYERS; layer++)
    x = feedForward(`encoder.layer.${layer}`, attend(`encoder.layer.${layer}.attention`, x))
  return op("LpNormalization", [op("ReduceMean", [x], { axes: [0, 1], keepdims: 0 })])
}
