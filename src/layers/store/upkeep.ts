/** Counting what the store holds, and taking text out of it for good. */
import { Array as Arr, Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Fragment } from "effect/sql/Statement"
import { withoutText } from "../../domain/run/erase.ts"
import { replay } from "../../domain/run/evolve.ts"
import { StatusName } from "../../domain/run/status.ts"
import type { Census, EventStore, Holding, Upkeep } from "../../services/run/EventStore.ts"
import { compactPostgres, compactSqlite } from "./compact.ts"
import type { Database } from "./dialect.ts"
import type { Explain } from "./sqlStore.ts"
import { project } from "./writes.ts"

/** Outputs are a run's results and its later steps' inputs, and a step that is retried reads its briefing again. */
const IS_TRANSCRIPT = "kind IN ('prompt', 'log')"

const HAS_ENDED = "status IN ('completed', 'failed', 'cancelled')"

const HISTORIES = ["timeline", "tokens", "verdicts"]

/** SQLite works on the server's thread, so no statement takes on more than this. */
const RUNS_PER_STATEMENT = 20
const ROWS_PER_STATEMENT = 1000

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

  /** Reads a table a stretch at a time, and gives other work a turn in between. */
  const scan = Effect.fnUntraced(function* <A>(
    table: "events" | "texts",
    from: number,
    read: (stretch: Fragment) => Effect.Effect<ReadonlyArray<A>, SqlError>
  ) {
    const [end] = yield* sql<{ last: number | null }>`SELECT max(position) AS last FROM ${sql(table)}`
    const found: Array<A> = []
    for (let at = from; at <= (end?.last ?? 0); at += ROWS_PER_STATEMENT) {
      found.push(...(yield* read(sql`position >= ${at} AND position < ${at + ROWS_PER_STATEMENT}`)))
      yield* Effect.yieldNow
    }
    return found
  })

  const transcripts = Effect.gen(function* () {
    const parts = yield* scan(
      "texts",
      0,
      (stretch) => sql<Holding>`SELECT id AS run, bytes FROM (
        SELECT run, ${sized("text")} FROM texts WHERE ${stretch} AND ${sql.literal(IS_TRANSCRIPT)} GROUP BY run
      ) AS held JOIN streams ON number = held.run`
    )
    const totals = new Map<string, number>()
    for (const { bytes, run } of parts) totals.set(run, (totals.get(run) ?? 0) + bytes)
    return Array.from(totals, ([run, bytes]) => ({ run, bytes }))
  })

  const followUps = Effect.fnUntraced(function* (id: string) {
    const [first] = yield* sql<{ position: number }>`
      SELECT position FROM events WHERE stream = ${numberOf(id)} AND version = 1`
    const found = yield* scan(
      "events",
      first?.position ?? Infinity,
      (stretch) => sql<{ id: string }>`SELECT id FROM streams WHERE number IN (
        SELECT stream FROM events WHERE ${stretch} AND version = 1 AND ${dialect.eventHolds(`"follows":"${id}"`)})`
    )
    return found.map((row) => row.id)
  })

  /** A briefing gives each lesson one line, which ends with its id, and a prompt holds the briefing. */
  const unquote = Effect.fnUntraced(function* (lessons: ReadonlyArray<string>) {
    if (lessons.length === 0) return
    const namesOne = sql.or(lessons.map((lesson) => sql`event LIKE ${`%${lesson}%`}`))
    const briefed = yield* scan(
      "events",
      0,
      (stretch) => sql<{ stream: number }>`SELECT stream FROM events WHERE ${stretch} AND ${namesOne}`
    )
    for (const run of new Set(briefed.map((row) => row.stream))) {
      const rows = yield* sql<{ position: number; text: string | Uint8Array }>`
        SELECT position, text FROM texts WHERE kind IN ('prompt', 'briefing') AND run = ${run}`
      for (const { position, text } of rows) {
        const lines = Buffer.from(text).toString().split("\n")
        const kept = lines.filter((line) => !lessons.some((lesson) => line.includes(`[${lesson}`)))
        if (kept.length < lines.length)
          yield* sql`UPDATE texts SET text = ${dialect.longText(kept.join("\n"))} WHERE position = ${position}`
      }
      yield* Effect.yieldNow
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

  const none: Effect.Effect<ReadonlyArray<Holding>, SqlError> = Effect.succeed([])

  return {
    census: explained(census),
    transcripts: explained(transcripts),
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
    erase: (run, lessons) => explained(Effect.andThen(erase(run), unquote(lessons))),
    followUps: (run) => explained(followUps(run)),
    compact: (whole) => explained(isShared ? compactPostgres(sql) : compactSqlite(sql, whole))
  }
}
