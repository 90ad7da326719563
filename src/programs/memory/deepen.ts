/** The deep normalizer and the edge wirer: the queued work that needs a model. */
import { Array as Arr, Clock, Effect, Option, Stream } from "effect"
import type { StoreFailed } from "../../domain/errors.ts"
import type { Draft, Edge } from "../../domain/memory/chunk.ts"
import { entitiesOf, idOf } from "../../domain/memory/classify.ts"
import { digestPrompt, readDigests } from "../../domain/memory/prompts.ts"
import { ProviderFailed } from "../../domain/memory/provider.ts"
import { headline } from "../../domain/text.ts"
import { type Chat, ChatModel } from "../../services/memory/ChatModel.ts"
import { EmbeddingProvider } from "../../services/memory/EmbeddingProvider.ts"
import type { Memory } from "../../services/memory/Memories.ts"
import { type Backlog, MemoryStore, type Stage, type StoredChunk } from "../../services/memory/MemoryStore.ts"
import { Recorder } from "../../services/memory/Recorder.ts"
import type { Environment } from "../../services/system/Environment.ts"
import { complete, embed, numberSetting } from "./calls.ts"

type Needs = Memory | Environment

const DIGESTS_AT_ONCE = 8

/** As shares of the way from unrelated to identical, which models put at different similarities. */
const SIMILAR = 0.55
const SAME = 0.95

const isRepeat = (a: StoredChunk, b: StoredChunk): boolean =>
  a.kind === b.kind &&
  a.files.join() === b.files.join() &&
  (a.kind === "learning" || (a.kind === "episode" && a.summary === b.summary))

const wire = Effect.fnUntraced(function* (
  chunk: StoredChunk,
  vector: Float32Array
): Effect.fn.Return<void, StoreFailed, Needs> {
  const store = yield* MemoryStore
  const { unrelatedBelow } = yield* EmbeddingProvider
  if (chunk.kind === "insight" || chunk.state !== "active") return
  const edges = new Map<string, Edge>()
  const connect = (other: StoredChunk, relation: string): void => {
    const [from, to] = other.seq < chunk.seq ? [chunk, other] : [other, chunk]
    if (other.seq !== chunk.seq && other.kind !== "insight") edges.set(other.id, { from: from.id, to: to.id, relation })
  }
  for (const entity of entitiesOf(chunk).slice(0, 4)) {
    for (const other of yield* store.chunks.naming(entity, 2))
      connect(other, entity.startsWith("file:") ? "same_file" : "same_entity")
  }

  const closeness = new Map(
    (yield* store.index.nearest(chunk.seq, vector, 4)).map(({ seq, similarity }) => [
      seq,
      (similarity - unrelatedBelow) / (1 - unrelatedBelow)
    ])
  )
  for (const other of yield* store.chunks.get([...closeness.keys()])) {
    const share = other.seq === chunk.seq ? 0 : (closeness.get(other.seq) ?? 0)
    if (share >= SIMILAR) connect(other, "similar")
    if (share < SAME || !isRepeat(chunk, other)) continue
    const [older, newer] = other.seq < chunk.seq ? [other, chunk] : [chunk, other]
    connect(other, "repeats")
    yield* store.chunks.update(older.id, { state: "merged" })
    yield* store.chunks.update(newer.id, { weight: Math.min(1, Math.max(older.weight, newer.weight) + 0.1) })
  }
  yield* store.edges.add([...edges.values()])
})

type Job = Effect.fn.Return<void, ProviderFailed | StoreFailed, Needs>

const embedAll = Effect.fnUntraced(function* (chunks: ReadonlyArray<StoredChunk>): Job {
  const store = yield* MemoryStore
  const { model } = yield* EmbeddingProvider
  const vectors = yield* embed(
    chunks.map(({ text }) => text),
    "document"
  )
  const keep = Effect.forEach(Arr.zip(chunks, vectors), ([chunk, vector]) =>
    Effect.flatMap(store.index.setVector(chunk, model, vector), (isCurrent) =>
      isCurrent ? wire(chunk, vector) : Effect.void
    )
  )
  yield* store.transaction(Effect.andThen(keep, store.jobs.finish("embed", chunks)))
})

const digestAll = Effect.fnUntraced(function* (chat: Chat, chunks: ReadonlyArray<StoredChunk>): Job {
  const store = yield* MemoryStore
  const recorder = yield* Recorder
  const digests = readDigests(yield* complete(chat, digestPrompt(chunks)))
  if (digests === undefined)
    return yield* new ProviderFailed({
      message: `${chat.model} did not answer in the JSON that was asked for. If this goes on, choose another chat model.`
    })

  const keep = Effect.fnUntraced(function* (chunk: StoredChunk) {
    const digest = digests.find(({ id }) => id === chunk.id)
    // It may have been forgotten, or have grown, while the model worked.
    if (digest === undefined || (yield* store.chunks.get([chunk.id]))[0]?.text !== chunk.text) return
    yield* store.chunks.update(chunk.id, {
      summary: headline(digest.summary.replace(/\s+/g, " "), 500) || chunk.summary
    })
    const { at, branch, commit, files, source } = chunk
    const learning = (text: string): Draft => ({
      key: `learning:${text}`,
      kind: "learning",
      text,
      at,
      source,
      branch,
      commit,
      files
    })
    const cause = digest.cause?.trim() ? [learning(`Root cause: ${digest.cause}`)] : []
    const drafts = [
      ...cause,
      ...(digest.learnings ?? [])
        .filter((text) => text.trim() !== "")
        .slice(0, 3)
        .map(learning)
    ]
    yield* recorder.remember(drafts)
    yield* store.edges.add([
      ...drafts.map(({ key }) => ({ from: idOf(key), to: chunk.id, relation: "derived_from" })),
      ...cause.map(({ key }) => ({ from: chunk.id, to: idOf(key), relation: "caused_by" }))
    ])
  })
  yield* store.transaction(Effect.andThen(Effect.forEach(chunks, keep), store.jobs.finish("digest", chunks)))
})

/** Returns how many jobs it finished. Those that fail go back in the queue, so nothing is lost. */
const workAt = Effect.fnUntraced(function* (
  stage: Stage,
  limit: number,
  job: (chunks: ReadonlyArray<StoredChunk>) => Effect.Effect<void, ProviderFailed | StoreFailed, Needs>
) {
  const { jobs } = yield* MemoryStore
  const chunks = yield* jobs.claim(stage, limit, yield* Clock.currentTimeMillis)
  if (chunks.length === 0) return 0
  return yield* job(chunks).pipe(
    Effect.as(chunks.length),
    Effect.catchTag("ProviderFailed", ({ message }) =>
      Effect.flatMap(Clock.currentTimeMillis, (now) =>
        Effect.as(jobs.release(stage, chunks, { error: message, now }), 0)
      )
    ),
    Effect.onError(() => Effect.catch(jobs.release(stage, chunks), Effect.logWarning))
  )
})

export const backlog: Effect.Effect<Backlog, StoreFailed, Needs> = Effect.gen(function* () {
  const store = yield* MemoryStore
  yield* store.index.useModel((yield* EmbeddingProvider).model)
  const vectors = yield* store.jobs.backlog("embed")
  const digests = (yield* ChatModel).chat
    ? yield* store.jobs.backlog("digest")
    : { waiting: 0, claimed: 0, error: undefined }
  return {
    waiting: vectors.waiting + digests.waiting,
    claimed: vectors.claimed + digests.claimed,
    error: vectors.error ?? digests.error
  }
})

/** One batch of each kind, newest first. Returns how many jobs were finished. */
export const deepen: Effect.Effect<number, StoreFailed, Needs> = Effect.gen(function* () {
  const provider = yield* EmbeddingProvider
  const { chat } = yield* ChatModel
  yield* (yield* MemoryStore).index.useModel(provider.model)
  const embedded = yield* workAt("embed", provider.batch, embedAll)
  const digested = chat ? yield* workAt("digest", DIGESTS_AT_ONCE, (chunks) => digestAll(chat, chunks)) : 0
  const calledOut = digested > 0 || (provider.hosted && embedded > 0)
  if (calledOut && (yield* backlog).waiting > 0)
    yield* Effect.sleep(yield* numberSetting("SIMPLE_RICK_QUEUE_THROTTLE_MS", 2000))
  return embedded + digested
})

/** Works until the queue is empty or what is left has just failed, waiting for what other processes have claimed. */
export const drain: Stream.Stream<{ readonly done: number; readonly total: number }, StoreFailed, Needs> =
  Stream.unwrap(
    Effect.gen(function* () {
      yield* (yield* MemoryStore).jobs.hurry
      const { waiting } = yield* backlog
      const next = Effect.fnUntraced(function* (known: number) {
        const finished = yield* deepen
        const left = yield* backlog
        if (finished === 0 && left.claimed > 0) yield* Effect.sleep("200 millis")
        const total = Math.max(known, left.waiting)
        return [
          [{ done: total - left.waiting, total }],
          finished + left.claimed > 0 ? Option.some(total) : Option.none()
        ] as const
      })
      return Stream.paginate(waiting, next)
    })
  )
