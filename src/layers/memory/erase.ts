/** Forgetting, down to the disk: the rows, what was derived from them, the keyword index, and the write-ahead log. */
import { Effect, Schedule } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Fragment } from "effect/sql/Statement"
import { StoreFailed } from "../../domain/errors.ts"
import type { Chunks, Erasure, MemoryStore } from "../../services/memory/MemoryStore.ts"
import { PATIENCE } from "./locks.ts"
import { type Database, each } from "./tables.ts"
import { jsonOf } from "./turns.ts"

const TURNS_AT_ONCE = 500

interface Body {
  readonly seq: number
  readonly id: string
  readonly body: Uint8Array
}

interface Conditions {
  readonly all: Fragment
  holds(columns: string): Fragment
  isSession(column: string): Fragment
}

export const makeErase = (database: Database, chunks: Chunks): Pick<MemoryStore["Service"], "erase" | "wouldErase"> => {
  const { explained, sql } = database
  const ids = (query: Effect.Effect<ReadonlyArray<{ id: string }>, SqlError>): Effect.Effect<Array<string>, SqlError> =>
    Effect.map(query, (rows) => rows.map(({ id }) => id))

  const turnsHolding = Effect.fnUntraced(function* (text: string) {
    const needle = JSON.stringify(text).slice(1, -1).toLowerCase()
    const found: Array<string> = []
    for (let after: number | undefined = 0; after !== undefined;) {
      const rows: ReadonlyArray<Body> =
        yield* sql<Body>`SELECT seq, id, body FROM turns WHERE seq > ${after} ORDER BY seq LIMIT ${TURNS_AT_ONCE}`
      for (const { body, id } of rows) if (jsonOf(body).toLowerCase().includes(needle)) found.push(id)
      after = rows.at(-1)?.seq
    }
    return found
  })

  /** What is not asked for is a literal 0, which spares SQLite a scan. */
  const conditionsOf = ({ everything = false, session, text }: Erasure): Conditions => ({
    all: sql.literal(everything ? "1" : "0"),
    holds: (columns: string): Fragment =>
      text === undefined ? sql.literal("0") : sql`instr(lower(${sql.literal(columns)}), lower(${text})) > 0`,
    // With or without the agent's name before it.
    isSession: (column: string): Fragment =>
      session === undefined
        ? sql.literal("0")
        : sql`${session} IN (${sql(column)}, substr(${sql(column)}, instr(${sql(column)}, ':') + 1))`
  })

  const wouldErase = Effect.fnUntraced(function* (what: Erasure) {
    const { ids: named = [], text } = what
    const { all, holds, isSession } = conditionsOf(what)
    const direct =
      yield* ids(sql`SELECT id FROM chunks WHERE ${all} OR id IN ${each(database, named)} OR ${isSession("session")}
      OR ${holds("concat_ws(' ', text, summary, ref, files, branch)")}`)
    // Summaries, learnings and insights quote what they came from.
    const doomed = what.everything
      ? direct
      : yield* ids(sql`WITH RECURSIVE doomed (id) AS (
        SELECT value FROM ${each(database, direct)}
        UNION SELECT "from" FROM edges JOIN doomed ON "to" = doomed.id WHERE relation IN ('derived_from', 'evidence'))
      SELECT id FROM doomed`)
    const turns =
      yield* ids(sql`SELECT id FROM turns WHERE ${all} OR ${isSession("session")} OR episode IN ${each(database, doomed)}
      OR id IN ${each(database, text ? yield* turnsHolding(text) : [])}`)
    return { chunks: doomed, turns }
  })

  const eraseRows = Effect.fnUntraced(function* (what: Erasure) {
    const { all, holds, isSession } = conditionsOf(what)
    const { chunks: doomed, turns } = yield* wouldErase(what)
    yield* sql`DELETE FROM edges WHERE ${all} OR ${holds(`"from" || ' ' || "to" || ' ' || relation`)}`
    yield* chunks.remove(doomed)
    yield* sql`DELETE FROM turns WHERE id IN ${each(database, turns)}`
    yield* sql`DELETE FROM sessions WHERE ${all} OR ${isSession("id")}`
    yield* sql`DELETE FROM settings WHERE key IN ('name', 'description') AND (${all} OR ${holds("value")}) OR key LIKE 'imported:%' AND ${all}`
    yield* what.everything
      ? sql`DELETE FROM gone`
      : sql`INSERT OR IGNORE INTO gone SELECT value FROM ${each(database, turns)}`
    // Until its segments are merged, the index only marks a row as deleted.
    yield* sql`INSERT INTO words (words) VALUES ('optimize')`
    return { chunks: doomed.length, turns: turns.length }
  }, sql.withTransaction)

  const erase = Effect.fnUntraced(function* (what: Erasure) {
    const erased = yield* explained(eraseRows(what))
    // Rewrites the file, and with it any copy that an index page still holds.
    yield* explained(sql`VACUUM`.unprepared)
    const truncate = Effect.map(sql<{ busy: number }>`PRAGMA wal_checkpoint(TRUNCATE)`, ([row]) => row?.busy === 0)
    if (yield* explained(Effect.repeat(truncate, { until: Boolean, schedule: Schedule.passthrough(PATIENCE) })))
      return erased
    return yield* new StoreFailed({
      message: "It is forgotten, but another process is reading, so copies remain on the disk. Run the command again."
    })
  })

  return { erase, wouldErase: (what) => explained(wouldErase(what)) }
}
