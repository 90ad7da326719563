/** The rows that appends write: the log, the texts beside it, and the read models. */
import { Array as Arr, Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Decision } from "../../domain/run/decide.ts"
import { type History, historyEntry } from "../../domain/run/history.ts"
import type { LogText } from "../../domain/run/logText.ts"
import { statusOf } from "../../domain/run/status.ts"
import type { Database, Dialect } from "./dialect.ts"
import { projectOutcomes } from "./outcomes.ts"

/** Raise this when a read model's content changes, and stores rebuild theirs from the log when they next open. */
export const READ_MODELS_VERSION = 2

export interface Write {
  readonly run: string
  readonly decision?: Decision | undefined
  readonly texts: ReadonlyArray<LogText>
}

type Row = ReadonlyArray<string | number | Uint8Array | null>

/** Few enough shapes of statement that each stays prepared. */
const ROWS_PER_STATEMENT = 16

type Insert = (database: Database, rows: ReadonlyArray<Row>) => Effect.Effect<void, SqlError>

/** `row` is the SQL for one row of values. Each statement's text is built once, so finding it prepared is quick. */
const insertInto = (table: string, row: string, tail = ""): Insert => {
  const statements: Array<string> = []
  const statementFor = (count: number): string =>
    (statements[count] ??= `INSERT INTO ${table} VALUES ${Arr.replicate(`(${row})`, count).join()} ${tail}`)
  return ({ dialect, sql }, rows) =>
    Effect.forEach(
      Arr.chunksOf(rows, ROWS_PER_STATEMENT),
      (chunk) => sql.unsafe(dialect.placeholders(statementFor(chunk.length)), Arr.flatten(chunk)),
      {
        discard: true
      }
    )
}

const RUN = "(SELECT number FROM streams WHERE id = ?)"

const insertHistory = (model: keyof History): Insert => insertInto(`${model} (run, version, entry)`, `${RUN}, ?, ?`)

const insert = {
  streams: insertInto("streams (id)", "?", "ON CONFLICT DO NOTHING"),
  events: insertInto("events (stream, version, event)", `${RUN}, ?, ?`),
  texts: insertInto("texts (run, step, round, attempt, kind, text)", `${RUN}, ?, ?, ?, ?, ?`),
  runs: insertInto(
    "runs (id, key, status, dag, repo, ticket, source, branch, commit_id, view)",
    "?, ?, ?, ?, ?, ?, ?, ?, ?, ?",
    `ON CONFLICT (id) DO UPDATE SET
      status = excluded.status, branch = excluded.branch, commit_id = excluded.commit_id, view = excluded.view`
  ),
  timeline: insertHistory("timeline"),
  tokens: insertHistory("tokens"),
  verdicts: insertHistory("verdicts")
}

const runRow = ({ plain }: Dialect, { run }: Decision): Row => {
  const view = statusOf(run)
  const { branch, commit, dag, repo, source, status, ticket } = view
  const given = [run.plan.key ?? null, status, dag, repo, ticket, source, branch].map((text) => text && plain(text))
  return [run.id, ...given, commit, JSON.stringify(view)]
}

export const project = Effect.fnUntraced(function* (
  database: Database,
  decisions: ReadonlyArray<Decision>
): Effect.fn.Return<void, SqlError> {
  yield* insert.runs(
    database,
    decisions.map((decision) => runRow(database.dialect, decision))
  )
  const entries = decisions.flatMap(({ events }) =>
    events.flatMap((event) => {
      const found = historyEntry(event)
      return found
        ? [{ model: found.model, row: [event.correlation_id, event.version, JSON.stringify(found.entry)] }]
        : []
    })
  )
  for (const [model, some] of Map.groupBy(entries, (entry) => entry.model)) {
    yield* insert[model](
      database,
      some.map((entry) => entry.row)
    )
  }
  yield* projectOutcomes(database, decisions)
})

export const write = Effect.fnUntraced(function* (
  database: Database,
  writes: ReadonlyArray<Write>
): Effect.fn.Return<void, SqlError> {
  const decisions = writes.flatMap(({ decision }) => decision ?? [])
  const events = decisions.flatMap((decision) => decision.events)
  const texts = writes.flatMap(({ run, texts: some }) =>
    some.map(({ attempt, kind, round, step, text }) => [
      run,
      step,
      round,
      attempt,
      kind,
      database.dialect.longText(text)
    ])
  )
  // A run whose first event is stored has its number already.
  const unnumbered = writes.filter(({ decision }) => (decision?.events[0]?.version ?? 1) === 1)
  yield* insert.streams(
    database,
    unnumbered.map(({ run }) => [run])
  )
  yield* insert.events(
    database,
    events.map((event) => [event.correlation_id, event.version, JSON.stringify(event)])
  )
  yield* insert.texts(database, texts)
  yield* project(database, decisions)
})
