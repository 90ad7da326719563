/** The event store in one SQLite file, held by one process at a time. */
import * as SqliteClient from "@effect/sql-sqlite-node/SqliteClient"
import { Effect, FileSystem, identity, Layer, type Schema } from "effect"
import * as Reactivity from "effect/reactivity/Reactivity"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { dirname } from "node:path"
import { StoreFailed } from "../../domain/errors.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { type Dialect, inAnyCase } from "./dialect.ts"
import { holdLock } from "./fileLock.ts"
import { migrate } from "./migrate.ts"
import { EVENT_STORE } from "./migrations.ts"
import { refreshReadModels, sqlStore } from "./sqlStore.ts"
import { write } from "./writes.ts"

export const IN_MEMORY = ":memory:"

const explainFor =
  (file: string) =>
  (error: SqlError | Schema.SchemaError | StoreFailed): StoreFailed => {
    if (error._tag === "StoreFailed") return error
    const cause =
      error._tag === "SqlError" && error.reason.cause instanceof Error ? error.reason.cause.message : error.message
    return new StoreFailed({
      message: `Cannot use the event store ${file}: ${cause}. Check the free disk space and that no other program has it open.`
    })
  }

const dialectOf = (sql: SqlClient): Dialect => ({
  placeholders: identity,
  longText: identity,
  plain: identity,
  eventType: "event ->> 'type'",
  isOwnEvent: "true",
  duration: "entry ->> 'duration_ms'",
  eventHolds: (text) => sql`event GLOB ${`*${text.replace(/[\p{L}*?[]/gu, inAnyCase)}*`}`,
  isTicket: (ticket) => sql`ticket = ${ticket}`,
  matchingTasks: (terms) =>
    sql`SELECT run, bm25(tasks, 3, 1) AS score FROM tasks CROSS JOIN outcomes ON run = tasks.rowid
      WHERE tasks MATCH ${terms.join(" OR ")}`
})

/** SQLite gives its side files the permissions of the database, so it is made private before SQLite sees it. */
const claim = Effect.fnUntraced(function* (file: string) {
  const fs = yield* FileSystem.FileSystem
  const realFile = yield* fs.makeDirectory(dirname(file), { recursive: true, mode: 0o700 }).pipe(
    Effect.andThen(fs.exists(file)),
    Effect.flatMap((exists) => (exists ? Effect.void : fs.writeFileString(file, "", { flag: "a", mode: 0o600 }))),
    Effect.andThen(fs.realPath(file)),
    Effect.mapError(
      ({ message }) => new StoreFailed({ message: `Cannot create ${file} (${message}). Choose a writable place.` })
    )
  )
  yield* holdLock(`${realFile}.lock`, `Another Rick process has ${file} open. Stop it first, or use another database.`)
})

const make = Effect.fnUntraced(function* (file: string) {
  const explain = explainFor(file)
  if (file !== IN_MEMORY) yield* claim(file)
  const options = { filename: file, busyTimeout: "2 seconds", disableWAL: true } as const
  const sql = yield* Effect.mapError(SqliteClient.make(options), explain)
  const database = { sql, dialect: dialectOf(sql) }

  yield* Effect.gen(function* () {
    // It lets free pages be given back a few at a time, and can be chosen only before the first page is written.
    const [size] = yield* sql<{ page_count: number }>`PRAGMA page_count`
    if (size?.page_count === 0) yield* sql`PRAGMA auto_vacuum = INCREMENTAL`
    yield* sql`PRAGMA journal_mode = WAL`
    yield* sql`PRAGMA secure_delete = ON`
    yield* sql`PRAGMA synchronous = FULL`
    // On macOS a plain fsync leaves the data in the drive's cache.
    yield* sql`PRAGMA fullfsync = ON`
    // An insert of many rows keeps an undo journal, which would otherwise spill into a temporary file.
    yield* sql`PRAGMA temp_store = MEMORY`
    // With 16 MB of log between checkpoints, a page that many commits change is copied to the database once.
    yield* sql`PRAGMA wal_autocheckpoint = 4000`
    yield* migrate(sql, file, EVENT_STORE)
    yield* sql.withTransaction(refreshReadModels(database, explain))
  }).pipe(Effect.mapError(explain))

  return yield* sqlStore(database, explain, (writes) => sql.withTransaction(write(database, writes)))
})

export const layer = (file: string): Layer.Layer<EventStore, StoreFailed, FileSystem.FileSystem> =>
  Layer.effect(EventStore, make(file)).pipe(Layer.provide(Reactivity.layer))
