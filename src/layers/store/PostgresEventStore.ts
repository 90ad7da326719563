/**
 * The event store in a PostgreSQL database that several nodes share.
 *
 * Their writes take turns, because positions come from a sequence: if a later one could commit first, a reader would
 * move past the earlier one and never see it.
 */
import { Effect, Layer, type Scope } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Decision } from "../../domain/run/decide.ts"
import { type Conflict, EventStore } from "../../services/run/EventStore.ts"
import { Postgres } from "./postgres.ts"
import { sqlStore } from "./sqlStore.ts"
import { type Write, write } from "./writes.ts"

/** Every commit of events is announced on it. */
export const EVENTS_CHANNEL = "rick_events"

/** Runs in the transaction, and refuses what this node has no right to store. */
export type Fence = (decisions: ReadonlyArray<Decision>) => Effect.Effect<void, Conflict | SqlError>

export const make = Effect.fnUntraced(function* (
  fence: Fence
): Effect.fn.Return<EventStore["Service"], never, Postgres | Scope.Scope> {
  const postgres = yield* Postgres
  const { exclusively, explain, sql } = postgres

  const commit = (writes: ReadonlyArray<Write>): Effect.Effect<void, Conflict | SqlError> => {
    const decisions = writes.flatMap(({ decision }) => decision ?? [])
    let earlier: string | undefined
    return exclusively(
      Effect.gen(function* () {
        // The connection may have been lost after the commit, and before its answer.
        if (earlier !== undefined) {
          const found = yield* sql`SELECT 1 WHERE pg_xact_status(CAST(${earlier} AS xid8)) = 'committed'`
          if (found.length > 0) return
        }
        yield* fence(decisions)
        yield* write(postgres, writes)
        const announcement = decisions.length > 0 ? sql`FROM pg_notify(${EVENTS_CHANNEL}, '')` : sql``
        earlier = (yield* sql<{ id: string }>`SELECT CAST(pg_current_xact_id() AS TEXT) AS id ${announcement}`)[0]?.id
      })
    )
  }
  return yield* sqlStore(postgres, explain, commit)
})

/** With no fence: versions alone keep two writers apart. */
export const layer: Layer.Layer<EventStore, never, Postgres> = Layer.effect(
  EventStore,
  make(() => Effect.void)
)
