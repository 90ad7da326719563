/** Getting what has been deleted out of the store's files. Each returns whether it rewrote them. */
import { Effect } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { StoreFailed } from "../../domain/errors.ts"

/** The server's thread waits for a rewrite, which at this size is too short to notice. */
const SMALL_BYTES = 8_000_000

const PAGES_AT_ONCE = 256

const WITH_TEXT = "events, texts, runs, timeline, tokens, verdicts, findings, tasks, dead_letters, checkpoints"

/**
 * SQLite overwrites a row as it deletes it. But when it moves rows between pages it can leave a copy in a page's unused
 * part, and only a rewrite gets rid of those.
 */
export const compactSqlite = Effect.fnUntraced(function* (
  sql: SqlClient,
  whole: boolean
): Effect.fn.Return<boolean, SqlError | StoreFailed> {
  const [{ bytes, free } = { bytes: 0, free: 0 }] = yield* sql<{ bytes: number; free: number }>`
    SELECT (page_count - freelist_count) * page_size AS bytes, freelist_count AS free
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size`
  for (let left = free; left > 0; left -= PAGES_AT_ONCE) {
    yield* sql.unsafe(`PRAGMA incremental_vacuum(${PAGES_AT_ONCE})`)
    yield* Effect.yieldNow
  }
  const rewrites = whole || bytes <= SMALL_BYTES
  if (rewrites) {
    yield* sql`INSERT INTO tasks (tasks) VALUES ('optimize')`
    // The new copy would otherwise be built in memory.
    yield* sql`PRAGMA temp_store = FILE`.unprepared
    yield* Effect.ensuring(sql`VACUUM`.unprepared, Effect.ignore(sql`PRAGMA temp_store = MEMORY`.unprepared))
  }
  const [checkpoint] = yield* sql<{ busy: number }>`PRAGMA wal_checkpoint(TRUNCATE)`
  if (checkpoint?.busy)
    return yield* new StoreFailed({
      message:
        "Another program is reading the event store, so what was deleted is still in its files. Close it, and run the command again."
    })
  return rewrites
})

/** A full vacuum locks each table, which could cost a node its runs. A plain one frees the space for new rows. */
export const compactPostgres = Effect.fnUntraced(function* (sql: SqlClient): Effect.fn.Return<boolean, SqlError> {
  const rewrites = (yield* sql`SELECT 1 FROM runs WHERE status IN ('queued', 'running') LIMIT 1`).length === 0
  yield* sql.unsafe(`VACUUM (FULL ${rewrites}, ANALYZE) ${WITH_TEXT}`).unprepared
  return rewrites
})
