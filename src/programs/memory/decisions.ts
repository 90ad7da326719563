/** What people and agents tell memory outright: decisions, and links. */
import { Clock, Effect } from "effect"
import { redact } from "../../domain/capture/redact.ts"
import { Refused, type StoreFailed } from "../../domain/errors.ts"
import { LIMITS, pastLimit } from "../../domain/limits.ts"
import { type Chunk, type Edge, isChunkId } from "../../domain/memory/chunk.ts"
import { idOf } from "../../domain/memory/classify.ts"
import { rank } from "../../domain/memory/rank.ts"
import { queryTerms } from "../../domain/memory/terms.ts"
import type { Memory } from "../../services/memory/Memories.ts"
import { MemoryStore } from "../../services/memory/MemoryStore.ts"
import { Project } from "../../services/memory/Project.ts"
import { Recorder } from "../../services/memory/Recorder.ts"

type Result<A> = Effect.fn.Return<A, Refused | StoreFailed, Memory>

export interface Decision {
  readonly decision: string
  readonly rationale: string
  readonly component?: string | undefined
  readonly alternatives: ReadonlyArray<string>
  /** An earlier decision's id, or a part of its text that no other has. */
  readonly supersedes?: string | undefined
}

const decisionsLike = Effect.fnUntraced(function* (text: string): Result<ReadonlyArray<Chunk>> {
  const store = yield* MemoryStore
  const ranked = rank(yield* store.index.candidates({ terms: queryTerms(text), filter: { kinds: ["decision"] } }), 1)
  return yield* store.chunks.get(ranked.slice(0, 20).map(({ seq }) => seq))
})

const earlierDecision = Effect.fnUntraced(function* (named: string): Result<Chunk> {
  const [byId] = yield* (yield* MemoryStore).chunks.get([named])
  if (byId) return byId
  const similar = yield* decisionsLike(named)
  const [only, other] = similar.filter(({ text }) =>
    text.split("\n", 1)[0]?.toLowerCase().includes(named.toLowerCase())
  )
  if (only && !other) return only
  const choices = similar
    .slice(0, 3)
    .map(({ id, summary }) => `\n${id}: ${summary}`)
    .join("")
  return yield* new Refused({
    message: `\`supersedes\` must name exactly one decision, so nothing was recorded. Give its id${choices ? `:${choices}` : ", which search shows."}`
  })
})

export const decide = Effect.fnUntraced(function* ({
  alternatives,
  component,
  decision,
  rationale,
  supersedes
}: Decision) {
  const store = yield* MemoryStore
  const { branch, commit } = yield* Project
  if (decision.trim() === "" || rationale.trim() === "")
    return yield* new Refused({ message: "A decision needs both its text and its rationale." })
  const statement = `${component?.trim() ? `${component.trim()}: ` : ""}${decision.trim()}`
  const key = `decision:${statement.toLowerCase()}`
  const id = idOf(key)
  const named = supersedes?.trim() ? yield* earlierDecision(supersedes.trim()) : undefined
  const earlier = named?.id === id ? undefined : named
  const at = yield* Clock.currentTimeMillis
  const text = [
    statement,
    `Why: ${rationale.trim()}`,
    ...(alternatives.length > 0 ? [`Rejected: ${alternatives.join("; ")}`] : [])
  ].join("\n")
  if (text.length > LIMITS.memoryText.most)
    return yield* new Refused({ message: pastLimit("The decision", LIMITS.memoryText) })
  const recorder = yield* Recorder

  yield* store.transaction(
    Effect.gen(function* () {
      yield* recorder.remember([
        {
          key,
          kind: "decision",
          text,
          summary: `${statement} | Why: ${rationale.trim()}`,
          at,
          source: "user",
          branch,
          commit,
          weight: 0.9
        }
      ])
      // Making a decision again brings it back into force, in place of whatever had replaced it.
      yield* store.chunks.update(id, { state: "active", at })
      const successors = (yield* store.edges.touching([id])).flatMap(({ from, relation, to }) =>
        relation === "supersedes" && to === id ? [from] : []
      )
      for (const to of [...successors, ...(earlier ? [earlier.id] : [])]) {
        yield* store.chunks.update(to, { state: "superseded" })
        yield* store.edges.add([{ from: id, to, relation: "supersedes" }])
      }
    })
  )
  const related = (yield* decisionsLike(statement)).filter((other) => other.id !== id).slice(0, 3)
  return {
    id,
    superseded: earlier?.id ?? null,
    related: related.map((other) => ({ id: other.id, summary: other.summary }))
  }
})

export const link = Effect.fnUntraced(function* (given: Edge): Result<Edge> {
  const store = yield* MemoryStore
  const tidy = (text: string): string => redact(text).trim().toLowerCase().replace(/\s+/g, " ")
  const edge = { from: tidy(given.from), to: tidy(given.to), relation: tidy(given.relation).replace(/[ -]/g, "_") }
  if (Object.values(edge).some((part) => part === "" || part.length > 200) || edge.from === edge.to) {
    return yield* new Refused({
      message: "A link needs two different ends and a relation, each of at most 200 characters."
    })
  }
  const ids = [edge.from, edge.to].filter(isChunkId)
  const known = (yield* store.chunks.get(ids)).map(({ id }) => id)
  const missing = ids.find((id) => !known.includes(id))
  if (missing)
    return yield* new Refused({
      message: `There is no chunk ${missing}. Search for the right id, or give a concept's name.`
    })
  const supersede = edge.relation === "supersedes" ? store.chunks.update(edge.to, { state: "superseded" }) : Effect.void
  yield* store.transaction(Effect.andThen(store.edges.add([edge]), supersede))
  return edge
})
