/** The rows that appends write: the log, the texts beside it, and the four read models. */
import { Array as Arr, Effect } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import type { Decision } from "../../domain/run/decide.ts"
import { historyEntry } from "../../domain/run/history.ts"
import type { LogText } from "../../domain/run/logText.ts"
import { statusOf } from "../../domain/run/status.ts"

/** Raise this when a read model's content changes, and stores rebuild theirs from the log when they next open. */
export const READ_MODELS_VERSION = 1

export interface Write {
  readonly run: string
  readonly decision?: Decision | undefined
  readonly texts: ReadonlyArray<LogText>
}

type Row = ReadonlyArray<string | number | null>

/** Few enough shapes of statement that each stays prepared. */
const ROWS_PER_STATEMENT = 16

const insert = (sql: SqlClient, into: string, rows: ReadonlyArray<Row>, tail = ""): Effect.Effect<void, SqlError> =>
  Effect.forEach(
    Arr.chunksOf(rows, ROWS_PER_STATEMENT),
    (chunk) => {
      const values = Arr.replicate(`(${"?,".repeat(chunk[0].length - 1)}?)`, chunk.length).join()
      return sql.unsafe(`INSERT INTO ${into} VALUES ${values} ${tail}`, chunk.flat())
    },
    { discard: true }
  )

const runRow = ({ run }: Decision): Row => {
  const view = statusOf(run)
  const { branch, commit, dag, repo, source, status, ticket } = view
  return [run.id, run.plan.key ?? null, status, dag, repo, ticket, source, branch, commit, JSON.stringify(view)]
}

export const project = Effect.fnUntraced(function* (
  sql: SqlClient,
  decisions: ReadonlyArray<Decision>
): Effect.fn.Return<void, SqlError> {
  yield* insert(
    sql,
    "runs (id, key, status, dag, repo, ticket, source, branch, commit_id, view)",
    decisions.map(runRow),
    `ON CONFLICT (id) DO UPDATE SET
      status = excluded.status, branch = excluded.branch, commit_id = excluded.commit_id, view = excluded.view`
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
    yield* insert(
      sql,
      `${model} (run, version, entry)`,
      some.map((entry) => entry.row)
    )
  }
})

export const write = Effect.fnUntraced(function* (
  sql: SqlClient,
  writes: ReadonlyArray<Write>
): Effect.fn.Return<void, SqlError> {
  const decisions = writes.flatMap(({ decision }) => decision ?? [])
  const events = decisions.flatMap((decision) => decision.events)
  const texts = writes.flatMap(({ run, texts: some }) =>
    some.map(({ attempt, kind, round, step, text }) => [run, step, round, attempt, kind, text])
  )
  yield* insert(
    sql,
    "events (stream, version, event)",
    events.map((event) => [event.correlation_id, event.version, JSON.stringify(event)])
  )
  yield* insert(sql, "texts (run, step, round, attempt, kind, text)", texts)
  yield* project(sql, decisions)
})
