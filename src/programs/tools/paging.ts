/** How a tool hands over more than a client takes at once. */
import type { Schema } from "effect"
import { count } from "./parameters.ts"

/** In characters. */
export const PAGE = 40_000

export const offset: Schema.optionalKey<Schema.Int> = count(
  0,
  Number.MAX_SAFE_INTEGER,
  "next_offset from the last call"
)

export const pageOf = (
  whole: string,
  from = 0
): { readonly text: string; readonly next_offset: number | undefined } => ({
  text: whole.slice(from, from + PAGE),
  next_offset: from + PAGE < whole.length ? from + PAGE : undefined
})
