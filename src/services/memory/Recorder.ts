import { Context, type Effect } from "effect"
import type { Turn } from "../../domain/capture/turn.ts"
import type { StoreFailed } from "../../domain/errors.ts"
import type { Chunk, Draft } from "../../domain/memory/chunk.ts"

/** The way into memory. Whatever passes through it is redacted first, and is on disk when it returns. */
export class Recorder extends Context.Service<
  Recorder,
  {
    /** Stores raw turns, to be normalised later. Returns how many were new. */
    record(turns: ReadonlyArray<Turn>): Effect.Effect<number, StoreFailed>
    /** Takes in what hooks have spooled. Each turn arrives once, whoever else does this or dies doing it. */
    readonly takeSpool: Effect.Effect<number, StoreFailed>
    /** Stores chunks, searchable by keyword at once. Returns those that are new or changed. */
    remember(drafts: ReadonlyArray<Draft>): Effect.Effect<ReadonlyArray<Chunk>, StoreFailed>
  }
>()("rick/Recorder") {}
