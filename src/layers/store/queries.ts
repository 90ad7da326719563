/** The reading half of the event store. */
import { Effect, Schema } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Fragment } from "effect/sql/Statement"
import type { StoreFailed } from "../../domain/errors.ts"
import { RunEvent } from "../../domain/run/events.ts"
import { historySchemas } from "../../domain/run/history.ts"
import type { StoredText } from "../../domain/run/logText.ts"
import { isOver } from "../../domain/run/run.ts"
import { RunStatus } from "../../domain/run/status.ts"
import type { EventStore, Page } from "../../services/run/EventStore.ts"
import type { Database } from "./dialect.ts"
import { outcomeQueries } from "./outcomes.ts"

interface JsonRow {
  readonly position: number
  readonly json: string
}

type TextRow = Omit<StoredText, "text"> & { readonly text: string | Uint8Array }

const storedText = ({ text, ...rest }: TextRow): StoredText => ({
  ...rest,
  text: typeof text === "string" ? text : Buffer.from(text).toString()
})

type Queries = Omit<EventStore["Service"], "append" | "appendTexts" | "deliveries" | "upkeep">

/** Sorts after every character of an id or hash, so that a prefix becomes a range that an index can serve. */
const HIGHEST = "\u{10ffff}"

/** A page of texts ends once it holds this many bytes. */
const PAGE_BYTES = 1_000_000

export const makeQueries = (
  database: Database,
  explain: (error: SqlError | Schema.SchemaError) => StoreFailed
): Queries => {
  const { dialect, sql } = database
  const pageOf = <A>(
    schema: Schema.Codec<A, unknown>
  ): ((
    query: Effect.Effect<ReadonlyArray<JsonRow>, SqlError>,
    from?: number
  ) => Effect.Effect<Page<A>, StoreFailed>) => {
    const decode = Schema.decodeEffect(Schema.Array(Schema.fromJsonString(schema)))
    return (query, from = 0) =>
      Effect.flatMap(query, (rows) =>
        Effect.map(decode(rows.map((row) => row.json)), (items) => ({ items, cursor: rows.at(-1)?.position ?? from }))
      ).pipe(Effect.mapError(explain))
  }
  const events = pageOf(RunEvent)
  const statuses = pageOf(RunStatus)

  const ids = (
    query: Effect.Effect<ReadonlyArray<{ id: string }>, SqlError>
  ): Effect.Effect<Array<string>, StoreFailed> =>
    Effect.mapBoth(query, { onSuccess: (rows) => rows.map((row) => row.id), onFailure: explain })

  const numberOf = (run: string): Fragment => sql`(SELECT number FROM streams WHERE id = ${run})`

  /** SQLite may prefer an index that fits most rows to one that fits few, unless `||` hides the column from it. */
  const equalTo = (columns: Record<string, string | number | Fragment | undefined>, byIndex = true): Array<Fragment> =>
    Object.entries(columns).flatMap(([column, value]) =>
      value === undefined ? [] : [sql`${sql(column)}${sql.literal(byIndex ? "" : " || ''")} = ${value}`]
    )

  // PostgreSQL has no empty list.
  const isOneOf = (types: ReadonlyArray<string>): Fragment =>
    types.length === 0 ? sql`1 = 0` : sql`${sql.literal(dialect.eventType)} IN ${sql.in(types)}`

  return {
    ...outcomeQueries(database, explain),

    stream: (run, after = 0) =>
      events(
        sql`SELECT position, event AS json FROM events WHERE stream = ${numberOf(run)} AND version > ${after} ORDER BY version`
      ).pipe(Effect.map((page) => page.items)),

    events: (run, { cursor = 0, limit, own, text, types, until = Number.MAX_SAFE_INTEGER }) => {
      const conditions = [
        sql`position > ${cursor} AND position <= ${until}`,
        ...equalTo({ stream: run === undefined ? undefined : numberOf(run) }),
        ...(types ? [isOneOf(types)] : []),
        ...(text ? [dialect.eventHolds(JSON.stringify(text).slice(1, -1))] : []),
        ...(own ? [dialect.isOwnEvent] : [])
      ]
      return events(
        sql`SELECT position, event AS json FROM events WHERE ${sql.and(conditions)}
          ORDER BY ${sql(run === undefined ? "position" : "version")} LIMIT ${limit}`,
        cursor
      )
    },

    lastPosition: sql<{ last: number | null }>`SELECT max(position) AS last FROM events`.pipe(
      Effect.mapBoth({ onSuccess: (rows) => rows[0]?.last ?? 0, onFailure: explain })
    ),

    texts: (run, { attempt, kind, step }, { cursor = 0, limit }) =>
      sql<TextRow>`SELECT position, step, round, attempt, kind, text FROM texts WHERE position IN (
          SELECT position FROM (
            SELECT position, sum(bytes) OVER (ORDER BY position) - bytes AS before FROM (
              SELECT position, octet_length(text) AS bytes FROM texts
              WHERE ${sql.and([sql`position > ${cursor}`, ...equalTo({ run: numberOf(run), step, kind, attempt })])}
              ORDER BY position LIMIT ${limit}) AS sized) AS summed
          WHERE before < ${PAGE_BYTES})
        ORDER BY position`.pipe(
        Effect.mapBoth({
          onSuccess: (rows) => ({ items: rows.map(storedText), cursor: rows.at(-1)?.position ?? cursor }),
          onFailure: explain
        })
      ),

    liveRuns: ids(sql`SELECT id FROM runs WHERE status IN ('queued', 'running', 'paused') ORDER BY position`),

    idsStartingWith: (prefix) =>
      ids(sql`SELECT id FROM runs WHERE id >= ${prefix} AND id < ${prefix + HIGHEST} LIMIT 5`),

    runWithKey: (key) => Effect.map(ids(sql`SELECT id FROM runs WHERE key = ${key}`), (found) => found[0]),

    status: (run) =>
      Effect.map(statuses(sql`SELECT position, view AS json FROM runs WHERE id = ${run}`), (page) => page.items[0]),

    list: ({ branch, commit, dag, repo, source, status, ticket }, { cursor = Number.MAX_SAFE_INTEGER, limit }) => {
      const isLive = status !== undefined && !isOver({ status })
      const isNarrow = isLive || (branch ?? commit ?? source ?? ticket) !== undefined
      const conditions = [
        sql`position < ${cursor}`,
        ...equalTo({ branch, source }),
        ...equalTo({ status }, isLive || !isNarrow),
        ...equalTo({ dag, repo }, !isNarrow),
        ...(ticket === undefined ? [] : [dialect.isTicket(ticket)]),
        ...(commit === undefined ? [] : [sql`commit_id >= ${commit} AND commit_id < ${commit + HIGHEST}`])
      ]
      return statuses(
        sql`SELECT position, view AS json FROM runs WHERE ${sql.and(conditions)} ORDER BY position DESC LIMIT ${limit}`
      )
    },

    history: (model, run) =>
      pageOf(historySchemas[model])(
        sql`SELECT version AS position, entry AS json FROM ${sql(model)} WHERE run = ${numberOf(run)} ORDER BY version`
      ).pipe(Effect.map((page) => page.items))
  }
}
