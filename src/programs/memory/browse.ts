/** Memory a piece at a time, for a person who looks through it. No model is called. */
import { Effect, Struct } from "effect"
import { type Heading, itemOf, type Neighbour } from "../../domain/api/memory.ts"
import type { Chunk, Kind } from "../../domain/memory/chunk.ts"
import { type Erasure, MemoryStore } from "../../services/memory/MemoryStore.ts"
import { latestChunks } from "./views.ts"

const MOST_NEIGHBOURS = 200
const FIRST_ERASED = 8

const headingOf = (chunk: Chunk): Heading =>
  Struct.pick(itemOf(chunk), ["id", "kind", "state", "summary", "at", "source"])

export const list = Effect.fnUntraced(function* (
  { kind, session }: { readonly kind?: Kind | undefined; readonly session?: string | undefined },
  limit: number
) {
  const { chunks, edges } = yield* MemoryStore
  const found =
    session !== undefined
      ? (yield* chunks.ofSession(session, limit)).toReversed()
      : yield* kind === undefined ? latestChunks(limit) : chunks.top(kind, "at", limit, true)
  const touching = yield* edges.touching(found.map(({ id }) => id))
  return { items: found.map(headingOf), supersedes: touching.filter(({ relation }) => relation === "supersedes") }
})

export const show = Effect.fnUntraced(function* (id: string) {
  const { chunks, edges } = yield* MemoryStore
  const [chunk] = yield* chunks.get([id])
  const ends = (yield* edges.touching([id]))
    .slice(0, MOST_NEIGHBOURS)
    .map(({ from, relation, to }) => ({ relation, outgoing: from === id, other: from === id ? to : from }))
  const others = yield* chunks.get(ends.map(({ other }) => other))
  const headings = new Map(others.map((other) => [other.id, headingOf(other)]))
  return {
    item: chunk === undefined ? null : itemOf(chunk),
    neighbours: ends.map((end): Neighbour => ({ ...end, heading: headings.get(end.other) }))
  }
})

export const wouldForget = Effect.fnUntraced(function* (what: Erasure) {
  const store = yield* MemoryStore
  const { chunks, turns } = yield* store.wouldErase(what)
  const first = yield* store.chunks.get(chunks.slice(0, FIRST_ERASED))
  return { chunks: chunks.length, turns: turns.length, first: first.map(headingOf) }
})
