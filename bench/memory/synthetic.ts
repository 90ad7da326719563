/** Made-up text and vectors, the same in every run. */
import { Effect } from "effect"
import { crc32 } from "node:zlib"
import type { Embedder } from "./project.ts"

export const DIMENSIONS = 384
const VOCABULARY = 50_000
const SYLLABLES = [..."bdfgklmnprtvz"].flatMap((consonant) => [..."aiou"].map((vowel) => consonant + vowel))

/** Numbers from 0 to 1, by xorshift. */
const randomFrom = (seed: string): (() => number) => {
  let state = crc32(seed) || 1
  return () => {
    state ^= state << 13
    state ^= state >>> 17
    state ^= state << 5
    return (state >>> 0) / 2 ** 32
  }
}

const spell = (rank: number): string =>
  (rank < SYLLABLES.length ? "" : spell(Math.floor(rank / SYLLABLES.length))) + SYLLABLES[rank % SYLLABLES.length]

export interface Writer {
  /** A whole number below `bound`. */
  below(bound: number): number
  words(count: number): string
  file(): string
  code(lines: number, prefix?: string): string
}

export const writerOf = (seed: string): Writer => {
  const random = randomFrom(seed)
  /** By Zipf's law: each rank is drawn about in inverse proportion to itself. */
  const ranked = (ranks: number): string => spell(SYLLABLES.length + Math.floor(ranks ** random()))
  const word = (): string => ranked(VOCABULARY)
  const name = (): string => word() + word().replace(/^./, (letter) => letter.toUpperCase())
  return {
    below: (bound) => Math.floor(random() * bound),
    words: (count) => Array.from({ length: count }, word).join(" "),
    file: () => `src/${ranked(10)}/${ranked(100)}.ts`,
    code: (lines, prefix = "") =>
      Array.from({ length: lines }, () => `${prefix}  const ${word()} = ${name()}(${word()}, ${word()})`).join("\n")
  }
}

export const vectorOf = (text: string): Float32Array => {
  const random = randomFrom(text)
  return new Float32Array(DIMENSIONS).map(() => random() - 0.5)
}

export const MODEL = "synthetic"

/** Answers at once, so that only Rick's own work is timed. */
export const instantEmbedder: Embedder = Effect.succeed({
  model: MODEL,
  hosted: false,
  batch: 8,
  unrelatedBelow: 0.2,
  embed: (texts) => Effect.succeed(texts.map(vectorOf))
})
