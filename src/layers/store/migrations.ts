/** The event store's tables. A released migration never changes; a change is a new entry at the end. */
import { Effect } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { StoreFailed } from "../../domain/errors.ts"

const history = (table: string): string =>
  `CREATE TABLE ${table} (run INTEGER NOT NULL, version INTEGER NOT NULL, entry TEXT NOT NULL, PRIMARY KEY (run, version)) WITHOUT ROWID`

const migrations: ReadonlyArray<ReadonlyArray<string>> = [
  [
    // Other tables name a run by its number. Live runs then share a few pages of each index, which random ids would not.
    "CREATE TABLE streams (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE)",
    `CREATE TABLE events (
      position INTEGER PRIMARY KEY, stream INTEGER NOT NULL, version INTEGER NOT NULL, event TEXT NOT NULL,
      UNIQUE (stream, version))`,
    `CREATE TABLE texts (
      position INTEGER PRIMARY KEY, run INTEGER NOT NULL, step TEXT NOT NULL, round INTEGER NOT NULL,
      attempt INTEGER NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL)`,
    "CREATE INDEX texts_by_run ON texts (run)",
    `CREATE TABLE runs (
      position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, key TEXT, status TEXT NOT NULL, dag TEXT NOT NULL,
      repo TEXT, ticket TEXT COLLATE NOCASE, source TEXT, branch TEXT, commit_id TEXT, view TEXT NOT NULL)`,
    "CREATE UNIQUE INDEX runs_by_key ON runs (key) WHERE key IS NOT NULL",
    ...["status", "dag", "repo", "ticket", "source", "branch", "commit_id"].map(
      (column) => `CREATE INDEX runs_by_${column} ON runs (${column}) WHERE ${column} IS NOT NULL`
    ),
    ...["timeline", "tokens", "verdicts"].map(history),
    "CREATE TABLE read_models (version INTEGER NOT NULL)"
  ]
]

/** "Rick", so that another program's database is never mistaken for an empty store. */
const APPLICATION_ID = 0x5269636b

export const migrate = Effect.fnUntraced(function* (
  sql: SqlClient,
  file: string
): Effect.fn.Return<void, SqlError | StoreFailed> {
  const [state = { version: 0, application: 0, tables: 0 }] = yield* sql<{
    version: number
    application: number
    tables: number
  }>`
    SELECT user_version AS version, application_id AS application, (SELECT count(*) FROM sqlite_schema) AS tables
    FROM pragma_user_version, pragma_application_id`
  if (state.tables > 0 && state.application !== APPLICATION_ID) {
    return yield* new StoreFailed({ message: `${file} is another program's database. Choose another file with --db.` })
  }
  if (state.version > migrations.length) {
    return yield* new StoreFailed({
      message: `${file} was written by a newer version of Rick. Upgrade Rick to open it.`
    })
  }
  if (state.version === migrations.length) return
  const statements = [
    ...migrations.slice(state.version).flat(),
    `PRAGMA application_id = ${APPLICATION_ID}`,
    `PRAGMA user_version = ${migrations.length}`
  ]
  yield* sql.withTransaction(
    Effect.forEach(statements, (statement) => sql.unsafe(statement).unprepared, { discard: true })
  )
})
