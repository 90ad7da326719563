import { Context, type Effect } from "effect"
import type { Turn } from "../../domain/capture/turn.ts"
import type { StoreFailed } from "../../domain/errors.ts"
import type { Chunk, Edge, Intent, Kind, Session } from "../../domain/memory/chunk.ts"
import type { Candidate } from "../../domain/memory/rank.ts"

type Io<A = void> = Effect.Effect<A, StoreFailed>

export interface StoredChunk extends Chunk {
  /** Its place in this store. Unlike its id, it means nothing elsewhere. */
  readonly seq: number
}

export interface ChunkFilter {
  readonly kinds?: ReadonlyArray<Kind> | undefined
  readonly intent?: Intent | undefined
  readonly before?: number | undefined
  /** Also those that are superseded, resolved or merged. */
  readonly all?: boolean | undefined
}

export interface Query {
  readonly terms: ReadonlyArray<string>
  readonly vector?: Float32Array | undefined
  readonly filter: ChunkFilter
}

/** Work that a chunk waits for: a vector and its edges, or a chat model's digest. */
export type Stage = "embed" | "digest"

export interface Backlog {
  readonly waiting: number
  /** Of those, the ones that a process is working on. */
  readonly claimed: number
  /** Why a last try failed. */
  readonly error: string | undefined
}

export interface Turns {
  /** Returns how many were new. With `episode` they are already normalised. A turn that was ever stored is not stored again, even after it has expired. */
  add(turns: ReadonlyArray<Turn>, episode?: string): Io<number>
  /** Those not yet normalised, oldest first. */
  pending(limit: number): Io<ReadonlyArray<Turn>>
  /** Marks them normalised, as part of the episode with this chunk id, or with "" of none. */
  assign(ids: ReadonlyArray<string>, episode: string): Io
  /** The chunk ids of the episodes that these turns are part of. */
  episodesOf(ids: ReadonlyArray<string>): Io<ReadonlyArray<string>>
  lastEpisode(session: string): Io<ReadonlyArray<Turn>>
  /** The latest of every session in that time, oldest first. */
  between(from: number, to: number, kinds: ReadonlyArray<Turn["kind"]>): Io<ReadonlyArray<Turn>>
  page(
    after: number,
    limit: number
  ): Io<ReadonlyArray<Turn & { readonly seq: number; readonly episode: string | undefined }>>
  /** Deletes normalised turns. Returns how many. */
  expire(before: number): Io<number>
}

export interface Sessions {
  /** Latest first. */
  list(limit: number, filter?: { readonly open?: boolean; readonly id?: string }): Io<ReadonlyArray<Session>>
  close(id: string): Io
  restore(session: Session): Io
}

export interface Chunks {
  /** Indexes and queues those that are new or whose text or lesson has changed, and returns their ids. */
  put(chunks: ReadonlyArray<Chunk>): Io<ReadonlyArray<string>>
  /** In the order asked for, leaving out those that do not exist. */
  get(ids: ReadonlyArray<string> | ReadonlyArray<number>): Io<ReadonlyArray<StoredChunk>>
  update(id: string, change: Partial<Pick<Chunk, "state" | "summary" | "weight" | "at" | "lesson">>): Io
  /** Active ones or `all`, the latest or the weightiest first. */
  top(kind: Kind, by: "at" | "weight", limit: number, all?: boolean): Io<ReadonlyArray<StoredChunk>>
  /** Oldest first. */
  ofSession(session: string, limit: number): Io<ReadonlyArray<StoredChunk>>
  /** The latest active ones that name an entity. */
  naming(entity: string, limit: number): Io<ReadonlyArray<StoredChunk>>
  idsFrom(source: string): Io<ReadonlyArray<Pick<Chunk, "id" | "kind">>>
  page(after: number, limit: number): Io<ReadonlyArray<StoredChunk>>
  remove(ids: ReadonlyArray<string>): Io
}

export interface Edges {
  add(edges: ReadonlyArray<Edge>): Io
  touching(nodes: ReadonlyArray<string>): Io<ReadonlyArray<Edge>>
  page(after: number, limit: number): Io<ReadonlyArray<Edge & { readonly seq: number }>>
  /** Latest first. */
  related(relations: ReadonlyArray<string> | undefined, limit: number): Io<ReadonlyArray<Edge>>
}

export interface Index {
  /** Makes `model` the one in use. A change of model drops every vector and queues every chunk. */
  useModel(model: string): Io
  hasVectors(model: string): Io<boolean>
  /** Does nothing if the model or the chunk's text has changed in the meantime. */
  setVector(chunk: StoredChunk, model: string, vector: Float32Array): Io<boolean>
  /** The best by words and by vector, with their neighbours in conversation, each scored both ways. */
  candidates(query: Query): Io<ReadonlyArray<Candidate>>
  /** Reads the index for these words once, and gives their candidates among any kinds. */
  lookUp(terms: ReadonlyArray<string>): Io<(kinds: ReadonlyArray<Kind>) => Io<ReadonlyArray<Candidate>>>
  /** Among the several thousand that were stored before and after the chunk at `seq`, so that the time has a bound. */
  nearest(
    seq: number,
    vector: Float32Array,
    limit: number
  ): Io<ReadonlyArray<{ readonly seq: number; readonly similarity: number }>>
}

export interface Jobs {
  add(stage: Stage, ids: ReadonlyArray<string>): Io
  /** Takes the newest that are due, for this process. Those of a process that has died are due again. */
  claim(stage: Stage, limit: number, now: number): Io<ReadonlyArray<StoredChunk>>
  finish(stage: Stage, chunks: ReadonlyArray<StoredChunk>): Io
  /** Gives them back. With an error, they are due again after a wait that grows with each failure. */
  release(
    stage: Stage,
    chunks: ReadonlyArray<StoredChunk>,
    failure?: { readonly error: string; readonly now: number }
  ): Io
  /** Makes those that are waiting after a failure due now. */
  readonly hurry: Io
  backlog(stage: Stage): Io<Backlog>
}

export interface Erasure {
  readonly ids?: ReadonlyArray<string> | undefined
  readonly session?: string | undefined
  /** Everything that holds this text, in any letter case. */
  readonly text?: string | undefined
  readonly everything?: boolean | undefined
}

/** One project's memory. Any number of processes may have it open. */
export class MemoryStore extends Context.Service<
  MemoryStore,
  {
    /** All or nothing, and apart from every other process's. */
    transaction<A, R>(effect: Effect.Effect<A, StoreFailed, R>): Effect.Effect<A, StoreFailed, R>
    readonly turns: Turns
    readonly sessions: Sessions
    readonly chunks: Chunks
    readonly edges: Edges
    readonly index: Index
    readonly jobs: Jobs
    /** The project's own settings and counters. */
    get(key: string): Io<string | undefined>
    set(key: string, value: string): Io
    readonly counts: Io<{
      readonly chunks: number
      readonly turns: number
      readonly sessions: number
      readonly edges: number
      readonly vectors: number
    }>
    /** The ids of what `erase` would erase. */
    wouldErase(what: Erasure): Io<{ readonly chunks: ReadonlyArray<string>; readonly turns: ReadonlyArray<string> }>
    /** Erases chunks and the turns behind them, from the disk itself. Returns how many of each. */
    erase(what: Erasure): Io<{ readonly chunks: number; readonly turns: number }>
  }
>()("rick/MemoryStore") {}
