/** Hybrid search, and `ask`, which follows edges from the best hits. */
import { Effect } from "effect"
import { type Hit, type Item, itemOf } from "../../domain/api/memory.ts"
import { Refused, type StoreFailed } from "../../domain/errors.ts"
import { LIMITS, pastLimit } from "../../domain/limits.ts"
import type { Edge } from "../../domain/memory/chunk.ts"
import { askPrompt } from "../../domain/memory/prompts.ts"
import { ProviderFailed } from "../../domain/memory/provider.ts"
import { rank } from "../../domain/memory/rank.ts"
import { queryTerms } from "../../domain/memory/terms.ts"
import { ChatModel } from "../../services/memory/ChatModel.ts"
import { EmbeddingProvider } from "../../services/memory/EmbeddingProvider.ts"
import type { Memory } from "../../services/memory/Memories.ts"
import { type ChunkFilter, MemoryStore, type StoredChunk } from "../../services/memory/MemoryStore.ts"
import type { Environment } from "../../services/system/Environment.ts"
import { complete, embed } from "./calls.ts"

type Result<A> = Effect.fn.Return<A, Refused | StoreFailed, Memory | Environment>

const within =
  (seconds: number) =>
  <A, E, R>(call: Effect.Effect<A, E, R>): Effect.Effect<A, E | ProviderFailed, R> =>
    Effect.timeoutOrElse(call, {
      duration: seconds * 1000,
      orElse: () => new ProviderFailed({ message: `The model took over ${seconds} s. Try again.` })
    })

interface Found {
  readonly chunks: ReadonlyArray<StoredChunk & { readonly score: number }>
  readonly note?: string | undefined
}

/** Whatever goes wrong with the model, the words still find what they can. */
export const find = Effect.fnUntraced(function* (query: string, filter: ChunkFilter, limit: number): Result<Found> {
  const store = yield* MemoryStore
  const { model, unrelatedBelow } = yield* EmbeddingProvider
  if (query.trim() === "") return yield* new Refused({ message: "The query is empty. Say what to look for." })
  if (query.length > LIMITS.query.most) return yield* new Refused({ message: pastLimit("The query", LIMITS.query) })
  const { note, vector } = (yield* store.index.hasVectors(model))
    ? yield* embed([query.trim()], "query").pipe(
        within(15),
        Effect.map(([first]) => ({ vector: first, note: undefined })),
        Effect.catchTag("ProviderFailed", ({ message }) =>
          Effect.succeed({ vector: undefined, note: `Searched by keyword only. ${message}` })
        )
      )
    : { vector: undefined, note: undefined }
  const ranked = rank(
    yield* store.index.candidates({ terms: queryTerms(query), vector, filter }),
    unrelatedBelow
  ).slice(0, limit)
  const scores = new Map(ranked.map(({ score, seq }) => [seq, Math.round(score * 1000) / 1000]))
  const chunks = yield* store.chunks.get([...scores.keys()])
  return { chunks: chunks.map((chunk) => ({ ...chunk, score: scores.get(chunk.seq) ?? 0 })), note }
})

export const hitOf = (chunk: Found["chunks"][number]): Hit => ({ ...itemOf(chunk), score: chunk.score })

/** Edges that explain, before those that merely associate. */
const LOOSE = ["similar", "same_file", "same_entity", "repeats", "evidence"]

export interface Answer {
  readonly answer: string | null
  readonly evidence: ReadonlyArray<Item>
  readonly links: ReadonlyArray<Edge>
  readonly note?: string | undefined
}

export const ask = Effect.fnUntraced(function* (question: string): Result<Answer> {
  const store = yield* MemoryStore
  const { chat } = yield* ChatModel
  const found = yield* find(question, {}, 12)
  const hits = found.chunks.filter(({ kind }) => kind !== "insight").slice(0, 6)
  // Any one to three words of the question may be the name of a linked concept.
  const words =
    question
      .toLowerCase()
      .match(/(?<![\p{L}\p{N}_./-])[\p{L}\p{N}_./-]*[\p{L}\p{N}]/gu)
      ?.slice(0, 60) ?? []
  const concepts = words.flatMap((_, start) => [1, 2, 3].map((length) => words.slice(start, start + length).join(" ")))
  const edges = yield* store.edges.touching([...hits.slice(0, 4).map(({ id }) => id), ...concepts])
  const links = edges.filter(({ relation }) => !LOOSE.includes(relation)).slice(0, 12)
  const linked = [...links, ...edges.filter(({ relation }) => relation === "similar").slice(0, 2)].flatMap(
    ({ from, to }) => [from, to]
  )
  const chunks = (yield* store.chunks.get([...new Set([...hits.map(({ id }) => id), ...linked])]))
    .filter(({ kind }) => kind !== "insight")
    .slice(0, 10)

  const evidence = { evidence: chunks.map(itemOf), links }
  if (chunks.length + links.length === 0) return { answer: null, ...evidence, note: "Nothing in memory bears on this." }
  const unanswered = (why: string | undefined): Answer => ({
    answer: null,
    ...evidence,
    note: `${why ? `${why} ` : ""}No model has answered. The evidence is in order of relevance: answer from it, and cite its ids.`
  })
  if (chat === undefined || chunks.length === 0) return unanswered(found.note)
  return yield* complete(chat, askPrompt(question, chunks)).pipe(
    within(30),
    Effect.map((answer): Answer => ({ answer: answer.trim(), ...evidence, note: found.note })),
    Effect.catchTag("ProviderFailed", ({ message }) => Effect.succeed(unanswered(message)))
  )
})
