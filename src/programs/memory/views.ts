/** Memory seen whole: its status, sessions and graph. */
import { Effect } from "effect"
import { isChunkId, Kind, type Session } from "../../domain/memory/chunk.ts"
import { idOf } from "../../domain/memory/classify.ts"
import { ChatModel } from "../../services/memory/ChatModel.ts"
import { EmbeddingProvider } from "../../services/memory/EmbeddingProvider.ts"
import { MemoryStore } from "../../services/memory/MemoryStore.ts"
import { Project } from "../../services/memory/Project.ts"
import { callsToday } from "./calls.ts"
import { backlog } from "./deepen.ts"

const iso = (millis: number): string => new Date(millis).toISOString()

export const status = Effect.gen(function* () {
  const { error = null, waiting } = yield* backlog
  return {
    project: (yield* Project).root,
    provider: (yield* Project).provider,
    embedding_model: (yield* EmbeddingProvider).model,
    chat_model: (yield* ChatModel).chat?.model ?? null,
    ...(yield* (yield* MemoryStore).counts),
    backlog: waiting,
    error,
    calls_today: yield* callsToday
  }
})

export const sessionView = Effect.fnUntraced(function* (session: Session) {
  const { chunks } = yield* MemoryStore
  const [told] = [...(yield* chunks.get([idOf(`summary:${session.id}`)])), ...(yield* chunks.ofSession(session.id, 1))]
  return {
    ...session,
    started_at: iso(session.started_at),
    last_at: iso(session.last_at),
    summary: told?.summary ?? null
  }
})

export const latestChunks = Effect.fnUntraced(function* (limit: number) {
  const { chunks } = yield* MemoryStore
  const all = yield* Effect.forEach(Kind.literals, (kind) => chunks.top(kind, "at", limit))
  return all
    .flat()
    .toSorted((a, b) => b.at - a.at)
    .slice(0, limit)
})

/** The latest active chunks, their edges, and whatever is at the far end of an edge that was made on purpose. */
export const graph = Effect.fnUntraced(function* (limit: number) {
  const store = yield* MemoryStore
  const latest = yield* latestChunks(limit)
  const shown = new Set(latest.map(({ id }) => id))
  const isConcept = (node: string): boolean => !isChunkId(node)
  const concepts = (yield* store.edges.related(undefined, 10 * limit)).filter(
    ({ from, to }) => isConcept(from) && isConcept(to)
  )
  const edges = [...(yield* store.edges.touching([...shown])), ...concepts].filter(
    ({ from, relation, to }) =>
      (shown.has(from) && shown.has(to)) || !["similar", "same_file", "same_entity"].includes(relation)
  )
  const others = [...new Set(edges.flatMap(({ from, to }) => [from, to]))].filter((node) => !shown.has(node))
  const nodes = [
    ...[...latest, ...(yield* store.chunks.get(others))].map(({ at, id, kind, summary }) => ({
      id,
      kind,
      label: summary,
      at: iso(at)
    })),
    ...others.filter(isConcept).map((id) => ({ id, kind: "concept", label: id, at: null }))
  ]
  const present = new Set(nodes.map(({ id }) => id))
  return { nodes, edges: edges.filter(({ from, to }) => present.has(from) && present.has(to)) }
})
