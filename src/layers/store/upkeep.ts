/** Counting what the store holds, and taking text out of it for good. */
import { Array as Arr, Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Fragment } from "effect/sql/Statement"
import { StoreFailed } from "../../domain/errors.ts"
import { withoutText } from "../../domain/run/erase.ts"
import { replay } from "../../domain/run/evolve.ts"
import { StatusName } from "../../domain/run/status.ts"
import type { Census, EventStore, Holding, Upkeep } from "../../services/run/EventStore.ts"
import type { Database } from "./dialect.ts"
import type { Explain } from "./sqlStore.ts"
import { project } from "./writes.ts"

/** Outputs are a run's results and its later steps' inputs, and a step that is retried reads its briefing again. */
const IS_TRANSCRIPT = "kind IN ('prompt', 'log')"

const HAS_ENDED = "status IN ('completed', 'failed', 'cancelled')"

const HISTORIES = ["timeline", "tokens", "verdicts"]
const WITH_TEXT = ["events", "texts", "runs", ...HISTORIES, "findings", "tasks", "dead_letters", "checkpoints"]

const RUNS_PER_STATEMENT = 200

export const makeUpkeep = (database: Database, explain: Explain, stream: EventStore["Service"]["stream"]): Upkeep => {
  const { dialect, sql } = database
  const explained = Effect.mapError(explain)
  const isShared = sql.onDialectOrElse({ pg: () => true, orElse: () => false })
  const numberOf = (run: string): Fragment => sql`(SELECT number FROM streams WHERE id = ${run})`

  const census = Effect.gen(function* () {
    // Without the condition, SQLite reads every row in place of the index.
    const runs = yield* sql<Census["runs"][number]>`
      SELECT status, CAST(count(*) AS INTEGER) AS count FROM runs
      WHERE status IN ${sql.in(StatusName.literals)} GROUP BY status`
    const [letters] = yield* sql<{ count: number }>`SELECT CAST(count(*) AS INTEGER) AS count FROM dead_letters`
    return { runs, deadLetters: letters?.count ?? 0 }
  })

  const sized = (column: string): Fragment => sql`CAST(sum(octet_length(${sql(column)})) AS DOUBLE PRECISION) AS bytes`

  /** A briefing gives each lesson one line, which ends with its id, and a prompt holds the briefing. */
  const unquote = Effect.fnUntraced(function* (lesson: string) {
    const rows = yield* sql<{ position: number; text: string | Uint8Array }>`
      SELECT position, text FROM texts WHERE kind IN ('prompt', 'briefing')
        AND run IN (SELECT stream FROM events WHERE ${dialect.eventHolds(lesson)})`
    for (const { position, text } of rows) {
      const lines = Buffer.from(text).toString().split("\n")
      const kept = lines.filter((line) => !line.includes(`[${lesson}`))
      if (kept.length < lines.length)
        yield* sql`UPDATE texts SET text = ${dialect.longText(kept.join("\n"))} WHERE position = ${position}`
    }
  })

  const erase = Effect.fnUntraced(function* (id: string) {
    const events = yield* Effect.forEach(yield* stream(id), withoutText)
    const run = replay(events)
    if (run === undefined) return
    for (const event of events)
      yield* sql`UPDATE events SET event = ${JSON.stringify(event)}
        WHERE stream = ${numberOf(id)} AND version = ${event.version}`
    for (const table of ["texts", ...HISTORIES]) yield* sql`DELETE FROM ${sql(table)} WHERE run = ${numberOf(id)}`
    yield* sql`DELETE FROM dead_letters WHERE workflow_id = ${id}`
    yield* project(database, [{ run, events }])
  }, sql.withTransaction)

  const compactSqlite = Effect.gen(function* () {
    // Until its segments are merged, the index only marks a row as deleted.
    yield* sql`INSERT INTO tasks (tasks) VALUES ('optimize')`
    // The new copy would otherwise be built in memory.
    yield* sql`PRAGMA temp_store = FILE`.unprepared
    yield* Effect.ensuring(sql`VACUUM`.unprepared, Effect.ignore(sql`PRAGMA temp_store = MEMORY`.unprepared))
    const [checkpoint] = yield* sql<{ busy: number }>`PRAGMA wal_checkpoint(TRUNCATE)`
    if (checkpoint?.busy)
      return yield* new StoreFailed({
        message:
          "Another program is reading the event store, so what was deleted is still in its files. Close it, and run the command again."
      })
  })

  /** A full vacuum locks each table, which could cost a node its runs. A plain one frees the space for new rows. */
  const compactPostgres = Effect.gen(function* () {
    const active = yield* sql`SELECT 1 FROM runs WHERE status IN ('queued', 'running') LIMIT 1`
    yield* sql.unsafe(`VACUUM (FULL ${active.length === 0}, ANALYZE) ${WITH_TEXT.join()}`).unprepared
  })

  const none: Effect.Effect<ReadonlyArray<Holding>, SqlError> = Effect.succeed([])

  return {
    census: explained(census),
    transcripts: explained(sql<Holding>`SELECT id AS run, bytes FROM (
        SELECT run, ${sized("text")} FROM texts WHERE ${sql.literal(IS_TRANSCRIPT)} GROUP BY run
      ) AS held JOIN streams ON number = held.run`),
    bundles: explained(isShared ? sql<Holding>`SELECT run, ${sized("bundle")} FROM checkpoints GROUP BY run` : none),
    dropTranscripts: (runs) =>
      Effect.forEach(
        Arr.chunksOf(runs, RUNS_PER_STATEMENT),
        (some) =>
          sql`DELETE FROM texts WHERE ${sql.literal(IS_TRANSCRIPT)} AND run IN (
            SELECT number FROM streams JOIN runs USING (id) WHERE id IN ${sql.in(some)} AND ${sql.literal(HAS_ENDED)})`.pipe(
            Effect.andThen(Effect.yieldNow)
          ),
        { discard: true }
      ).pipe(explained),
    dropBundles: (run) =>
      sql`DELETE FROM checkpoints WHERE run IN (SELECT id FROM runs WHERE id = ${run} AND ${sql.literal(HAS_ENDED)})`.pipe(
        Effect.when(Effect.succeed(isShared)),
        Effect.asVoid,
        explained
      ),
    erase: (run, lessons) => explained(Effect.andThen(erase(run), Effect.forEach(lessons, unquote, { discard: true }))),
    compact: isShared ? explained(compactPostgres) : explained(compactSqlite)
  }
}
