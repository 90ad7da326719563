/** The connection to a PostgreSQL database, whose password nothing here repeats. */
import * as PgClient from "@effect/sql-pg/PgClient"
import { Context, Effect, Layer, Redacted, Schedule, type Scope } from "effect"
import * as Reactivity from "effect/reactivity/Reactivity"
import type { SqlClient } from "effect/sql/SqlClient"
import { isSqlError, type SqlError } from "effect/sql/SqlError"
import { StoreFailed } from "../../domain/errors.ts"
import { type Dialect, inAnyCase } from "./dialect.ts"
import { POSTGRES_MIGRATIONS } from "./postgresMigrations.ts"
import { type Explain, refreshReadModels } from "./sqlStore.ts"

/** A database with Rick's tables in it, up to date. */
export class Postgres extends Context.Service<
  Postgres,
  {
    readonly sql: PgClient.PgClient & SqlClient
    readonly dialect: Dialect
    readonly explain: Explain
    /** A transaction that no other node's overlaps. It starts again if the connection is lost. */
    exclusively<A, E>(work: Effect.Effect<A, E>): Effect.Effect<A, E | SqlError>
  }
>()("rick/Postgres") {}

export interface PostgresOptions {
  readonly url: Redacted.Redacted
  /** For a URL that has none. */
  readonly password?: Redacted.Redacted | undefined
  /** Names this host's home, across restarts. */
  readonly node: string
}

/** It spells "Rick". */
const WRITE_LOCK = 0x5269636b

/** A node that freezes in a transaction holds up the others for this long. */
const FROZEN_TRANSACTION = "3s"

/** About six seconds of tries. In a longer outage the node gives up its runs, and so no step fails for it. */
export const THROUGH_A_BLIP = { times: 6, schedule: Schedule.exponential("100 millis") }

/** The most that PostgreSQL puts in one field. A checkpoint can be large. */
const LARGEST_MESSAGE = 2 ** 30

const dialectOf = (sql: SqlClient): Dialect => ({
  placeholders: (statement) => {
    let count = 0
    return statement.replaceAll("?", () => `$${++count}`)
  },
  longText: (text) => Buffer.from(text),
  plain: (text) => text.replaceAll("\0", " "),
  eventType: "type",
  isOwnEvent: "node = current_setting('rick.node')",
  duration: "duration",
  eventHolds: (text) => sql`event ~ ${text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&").replace(/\p{L}/gu, inAnyCase)}`,
  isTicket: (ticket) => sql`lower(ticket) = lower(${ticket})`,
  matchingTasks: (terms) =>
    sql`SELECT run, -ts_rank(words, query, 1) AS score
      FROM tasks JOIN outcomes ON run = tasks.rowid, websearch_to_tsquery('english', ${terms.join(" OR ")}) AS query
      WHERE words @@ query`
})

const migrate = Effect.fnUntraced(function* (sql: SqlClient, name: string) {
  const tables = yield* sql<{ name: string }>`
    SELECT CAST(tablename AS TEXT) AS name FROM pg_tables WHERE schemaname = current_schema()`
  const isOurs = tables.some((table) => table.name === "rick")
  if (tables.length > 0 && !isOurs)
    return yield* new StoreFailed({ message: `${name} is another program's database. Create an empty one for Rick.` })
  const [{ version } = { version: 0 }] = isOurs ? yield* sql<{ version: number }>`SELECT version FROM rick` : []
  if (version > POSTGRES_MIGRATIONS.length)
    return yield* new StoreFailed({
      message: `${name} was written by a newer version of Rick. Upgrade Rick to open it.`
    })
  for (const statement of POSTGRES_MIGRATIONS.slice(version).flat()) yield* sql.unsafe(statement).unprepared
  yield* sql`UPDATE rick SET version = ${POSTGRES_MIGRATIONS.length}`
})

const make = Effect.fnUntraced(function* ({
  node,
  password,
  url
}: PostgresOptions): Effect.fn.Return<Postgres["Service"], StoreFailed, Scope.Scope | Reactivity.Reactivity> {
  const parsed = URL.parse(Redacted.value(url))
  // An unescaped / ? or # ends the host early, and would put the rest of the password where errors name it.
  if (parsed === null || `${parsed.pathname}${parsed.search}${parsed.hash}`.includes("@"))
    return yield* new StoreFailed({
      message:
        "--db is not a valid URL. Use postgres://USER@HOST:PORT/DATABASE, with the password in PGPASSWORD and any other @ as %40."
    })
  const name = `postgres://${parsed.host}${parsed.pathname}`
  const explain: Explain = (error) => {
    if (error._tag === "StoreFailed") return error
    const cause =
      error._tag === "SqlError" && error.reason.cause instanceof Error ? error.reason.cause.message : error.message
    return new StoreFailed({
      message: `Cannot use the event store ${name}: ${cause}. Check that PostgreSQL is running, and the URL and password.`
    })
  }

  const sql = yield* PgClient.make({
    url,
    password: parsed.password || parsed.searchParams.has("password") ? undefined : password,
    applicationName: "rick",
    maxMessageSize: LARGEST_MESSAGE,
    startupParameters: { idle_in_transaction_session_timeout: FROZEN_TRANSACTION, "rick.node": node }
  }).pipe(Effect.mapError(explain))

  // A wrong URL or password is reported without those tries.
  yield* Effect.mapError(sql`SELECT 1`, explain)

  const exclusively: Postgres["Service"]["exclusively"] = (work) =>
    Effect.andThen(sql`SELECT 1 FROM pg_advisory_xact_lock(${WRITE_LOCK})`, work).pipe(
      sql.withTransaction,
      // A failed COMMIT or ROLLBACK arrives as a defect.
      Effect.catchDefect((defect) => (isSqlError(defect) ? Effect.fail(defect) : Effect.die(defect))),
      Effect.retry({
        while: (error) => isSqlError(error) && error.reason._tag !== "UniqueViolation",
        ...THROUGH_A_BLIP
      })
    )

  const database = { sql, dialect: dialectOf(sql) }
  yield* Effect.mapError(exclusively(Effect.andThen(migrate(sql, name), refreshReadModels(database, explain))), explain)
  return { ...database, explain, exclusively }
})

export const layer = (options: PostgresOptions): Layer.Layer<Postgres, StoreFailed> =>
  Layer.effect(Postgres, make(options)).pipe(Layer.provide(Reactivity.layer))
