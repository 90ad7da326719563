/** A lock that the operating system frees when its holder dies, however it dies. */
import { Effect, Predicate, type Scope } from "effect"
import { DatabaseSync } from "node:sqlite"
import { StoreFailed } from "../../domain/errors.ts"

const SQLITE_BUSY = 5

/** Holds `file` until the scope closes. Nothing else in this process may open it, because that would release the lock. */
export const holdLock = (file: string, whenHeld: string): Effect.Effect<void, StoreFailed, Scope.Scope> => {
  const attempt = <A>(action: () => A): Effect.Effect<A, StoreFailed> =>
    Effect.try({
      try: action,
      catch: (cause) =>
        new StoreFailed({
          message:
            Predicate.hasProperty(cause, "errcode") && cause.errcode === SQLITE_BUSY
              ? whenHeld
              : `Cannot lock ${file} (${cause}). Check that its directory exists and is writable.`
        })
    })
  return Effect.acquireRelease(
    attempt(() => new DatabaseSync(file)),
    (database) => Effect.sync(() => database.close())
  ).pipe(
    // Two that start together each hold a shared lock for a moment. The wait lets one of them through.
    Effect.flatMap((database) => attempt(() => database.exec("PRAGMA busy_timeout = 200; BEGIN EXCLUSIVE")))
  )
}
