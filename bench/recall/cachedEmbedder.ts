/** The local embedder behind a cache on disk, because embedding the sets takes minutes. */
import { Effect } from "effect"
import { createHash } from "node:crypto"
import { appendFileSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { localEmbedder } from "../../src/layers/models/localEmbedder.ts"
import type { Embedder } from "../memory/project.ts"

/** A file for each model, and in it a line for each text: its hash, a space, and its vector in base64. */
const fileOf = (model: string): string => join(import.meta.dirname, `${model.replace(/\W/g, "-")}.vectors`)

export const cachedEmbedder: Embedder = Effect.map(localEmbedder(), (real) => {
  const file = fileOf(real.model)
  const lines = readFileSync(file, { encoding: "utf8", flag: "a+" }).split("\n")
  const cache = new Map(lines.map((line) => [line.slice(0, 64), line.slice(65)]))

  const embedOne = Effect.fnUntraced(function* (text: string, as: "query" | "document") {
    const key = createHash("sha256").update(text.trim()).digest("hex")
    const known = cache.get(key)
    if (known) return [new Float32Array(new Uint8Array(Buffer.from(known, "base64")).buffer)]
    const vectors = yield* real.embed([text], as)
    for (const { buffer } of vectors) {
      const encoded = Buffer.from(buffer).toString("base64")
      cache.set(key, encoded)
      appendFileSync(file, `${key} ${encoded}\n`)
    }
    return vectors
  })
  return {
    ...real,
    embed: (texts, as) =>
      Effect.map(
        Effect.forEach(texts, (text) => embedOne(text, as)),
        (vectors) => vectors.flat()
      )
  }
})
