/** Waiting for another process's lock. SQLite's own way of waiting would block the thread, which other projects share. */
import { Effect, Schedule } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { StoreFailed } from "../../domain/errors.ts"

/** Often, because a process that imports lets go of the lock only for moments. */
export const PATIENCE = Schedule.spaced("10 millis").pipe(Schedule.jittered, Schedule.upTo({ duration: "30 seconds" }))

const isLocked = (error: SqlError | StoreFailed): boolean =>
  error._tag === "SqlError" && error.reason._tag === "LockTimeoutError"

/** The effect must be safe to repeat. A transaction is, since it takes the lock before it does anything. */
export const whenUnlocked = <A, R>(
  effect: Effect.Effect<A, SqlError | StoreFailed, R>
): Effect.Effect<A, SqlError | StoreFailed, R> =>
  Effect.catchIf(effect, isLocked, () => Effect.retry(effect, { while: isLocked, schedule: PATIENCE }))
