/** Brings a SQLite file up to date, or refuses it. Any number of processes may try at once. */
import { Effect } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { StoreFailed } from "../../domain/errors.ts"

export interface Format {
  /** Marks the file, so that another program's database is never mistaken for an empty one of ours. */
  readonly applicationId: number
  /** A released migration never changes; a change is a new entry at the end. */
  readonly migrations: ReadonlyArray<ReadonlyArray<string>>
}

/** The statements that the file lacks. It only reads. */
export const outstandingIn = (
  sql: SqlClient,
  file: string,
  { applicationId, migrations }: Format
): Effect.Effect<ReadonlyArray<string>, SqlError | StoreFailed> =>
  Effect.gen(function* () {
    const [state = { version: 0, application: 0, tables: 0 }] = yield* sql<{
      version: number
      application: number
      tables: number
    }>`
      SELECT user_version AS version, application_id AS application, (SELECT count(*) FROM sqlite_schema) AS tables
      FROM pragma_user_version, pragma_application_id`
    if (state.tables > 0 && state.application !== applicationId) {
      return yield* new StoreFailed({
        message: `${file} is another program's database. Move it, or choose another file.`
      })
    }
    if (state.version > migrations.length) {
      return yield* new StoreFailed({
        message: `${file} was written by a newer version of Rick. Upgrade Rick to open it.`
      })
    }
    return migrations.slice(state.version).flat()
  })

export const migrate = (sql: SqlClient, file: string, format: Format): Effect.Effect<void, SqlError | StoreFailed> => {
  const { applicationId, migrations } = format
  const outstanding = outstandingIn(sql, file, format)
  const stamp = [`PRAGMA application_id = ${applicationId}`, `PRAGMA user_version = ${migrations.length}`]
  // Asked again under the write lock, since another process may have got there first.
  const apply = Effect.flatMap(outstanding, (statements) =>
    Effect.forEach([...statements, ...stamp], (statement) => sql.unsafe(statement).unprepared, { discard: true })
  )
  return Effect.flatMap(outstanding, (statements) =>
    statements.length === 0 ? Effect.void : sql.withTransaction(apply)
  )
}
