/** Forgetting, down to the disk: the rows, what was derived from them, the keyword index, and the write-ahead log. */
import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Fragment } from "effect/sql/Statement"
import { StoreFailed } from "../../domain/errors.ts"
import type { Chunks, Erasure, MemoryStore } from "../../services/memory/MemoryStore.ts"
import { each } from "./chunks.ts"
import type { Database } from "./tables.ts"
import { jsonOf } from "./turns.ts"

export const makeErase = (database: Database, chunks: Chunks): MemoryStore["Service"]["erase"] => {
  const { explained, sql } = database
  const ids = (query: Effect.Effect<ReadonlyArray<{ id: string }>, SqlError>): Effect.Effect<Array<string>, SqlError> =>
    Effect.map(query, (rows) => rows.map(({ id }) => id))

  const turnsHolding = (text: string): Effect.Effect<Array<string>, SqlError> => {
    const needle = JSON.stringify(text).slice(1, -1).toLowerCase()
    return ids(
      Effect.map(sql<{ id: string; body: Uint8Array }>`SELECT id, body FROM turns`, (rows) =>
        rows.filter(({ body }) => jsonOf(body).toLowerCase().includes(needle))
      )
    )
  }

  const eraseRows = Effect.fnUntraced(function* ({ everything = false, ids: named = [], session = "", text }: Erasure) {
    const all = sql.literal(everything ? "1" : "0")
    const holds = (columns: string): Fragment =>
      sql`coalesce(instr(lower(${sql.literal(columns)}), lower(${text ?? null})), 0) > 0`
    // With or without the agent's name before it.
    const isSession = (column: string): Fragment =>
      sql`${session} IN (${sql(column)}, substr(${sql(column)}, instr(${sql(column)}, ':') + 1))`
    const direct =
      yield* ids(sql`SELECT id FROM chunks WHERE ${all} OR id IN ${each(database, named)} OR ${isSession("session")}
      OR ${holds("concat_ws(' ', text, summary, ref, files, branch)")}`)
    // Summaries, learnings and insights quote what they came from.
    const doomed = yield* ids(sql`WITH RECURSIVE doomed (id) AS (
        SELECT value FROM ${each(database, direct)}
        UNION SELECT "from" FROM edges JOIN doomed ON "to" = doomed.id WHERE relation IN ('derived_from', 'evidence'))
      SELECT id FROM doomed`)
    yield* chunks.remove(doomed)
    yield* sql`DELETE FROM edges WHERE ${all} OR ${holds(`"from" || ' ' || "to" || ' ' || relation`)}`

    const turns =
      yield* ids(sql`DELETE FROM turns WHERE ${all} OR ${isSession("session")} OR episode IN ${each(database, doomed)}
      OR id IN ${each(database, text ? yield* turnsHolding(text) : [])} RETURNING id`)
    yield* sql`DELETE FROM sessions WHERE ${all} OR ${isSession("id")}`
    yield* sql`DELETE FROM settings WHERE key IN ('name', 'description') AND (${all} OR ${holds("value")}) OR key LIKE 'imported:%' AND ${all}`
    yield* everything
      ? sql`DELETE FROM gone`
      : sql`INSERT OR IGNORE INTO gone SELECT value FROM ${each(database, turns)}`
    // Until its segments are merged, the index only marks a row as deleted.
    yield* sql`INSERT INTO words (words) VALUES ('optimize')`
    return { chunks: doomed.length, turns: turns.length }
  }, sql.withTransaction)

  return Effect.fnUntraced(function* (what) {
    const erased = yield* eraseRows(what)
    // Rewrites the file, and with it any copy that an index page still holds.
    yield* sql`VACUUM`.unprepared
    const [checkpoint] = yield* sql<{ busy: number }>`PRAGMA wal_checkpoint(TRUNCATE)`
    if (checkpoint?.busy === 0) return erased
    return yield* new StoreFailed({
      message: "It is forgotten, but another process is reading, so copies remain on the disk. Run the command again."
    })
  }, explained)
}
