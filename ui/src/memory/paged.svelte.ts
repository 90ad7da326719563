/** A list of the open memory that is kept up to date, and grows as its end comes into view. */
import type { Effect } from "effect"
import { type Query, query } from "../api/client.svelte.ts"
import type { Client } from "../api/connection.svelte.ts"
import { openMemory } from "./place.ts"

const FIRST = 100
const MOST = 10_000

export const paged = <A>(
  ask: (api: Client, page: { project: string; limit: number }) => Effect.Effect<A, Error & { readonly _tag: string }>
): { readonly found: Query<A>; limit(): number; more(shown: number): void } => {
  const memory = openMemory()
  let limit = $state(FIRST)
  return {
    found: query((api) => {
      void memory.revision
      return ask(api, { project: memory.project, limit })
    }),
    limit: () => limit,
    more: (shown) => {
      if (shown >= limit) limit = Math.min(MOST, limit * 3)
    }
  }
}
