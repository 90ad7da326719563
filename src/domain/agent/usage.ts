/** Tokens and cost, counted alike for every backend. */
import { Schema } from "effect"

export const Usage = Schema.Struct({
  /** Input that was not read from a cache. */
  input: Schema.Finite,
  cached: Schema.Finite,
  output: Schema.Finite,
  /** Null when any part of the cost is unknown. */
  usd: Schema.NullOr(Schema.Finite)
})
export type Usage = typeof Usage.Type

export const noUsage: Usage = { input: 0, cached: 0, output: 0, usd: 0 }
export const unknownUsage: Usage = { ...noUsage, usd: null }

export const addUsage = (a: Usage, b: Usage): Usage => ({
  input: a.input + b.input,
  cached: a.cached + b.cached,
  output: a.output + b.output,
  usd: a.usd === null || b.usd === null ? null : a.usd + b.usd
})

export const totalUsage = (parts: ReadonlyArray<{ readonly usage: Usage }>): Usage =>
  parts.reduce((sum, { usage }) => addUsage(sum, usage), noUsage)

export const tokensOf = (usage: Usage): number => usage.input + usage.cached + usage.output
