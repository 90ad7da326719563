/** A project's memory in one SQLite file, with FTS5 for words and sqlite-vec for vectors. */
import * as SqliteClient from "@effect/sql-sqlite-node/SqliteClient"
import { Effect, Layer, Option } from "effect"
import * as Reactivity from "effect/reactivity/Reactivity"
import type { SqlError } from "effect/sql/SqlError"
import { getLoadablePath } from "sqlite-vec"
import { StoreFailed } from "../../domain/errors.ts"
import { MemoryStore } from "../../services/memory/MemoryStore.ts"
import { migrate } from "../store/migrate.ts"
import { makeChunks, makeEdges } from "./chunks.ts"
import { makeErase } from "./erase.ts"
import { makeJobs } from "./jobs.ts"
import { whenUnlocked } from "./locks.ts"
import { makeIndex } from "./searchIndex.ts"
import { type Database, MEMORY } from "./tables.ts"
import { makeSessions, makeTurns } from "./turns.ts"
import { countVectors } from "./vectors.ts"

const make = Effect.fnUntraced(function* (file: string) {
  const explain = ({ message, reason }: SqlError): StoreFailed =>
    new StoreFailed({
      message: `Cannot use the memory in ${file}: ${reason.cause instanceof Error ? reason.cause.message : message}. Check the free disk space; if the file is damaged, move it away and run \`rick init\`.`
    })
  const explained: Database["explained"] = (effect) =>
    Effect.withTracerEnabled(Effect.catchTag(whenUnlocked(effect), "SqlError", explain), false)

  const sql = yield* explained(SqliteClient.make({ filename: file, busyTimeout: 0, disableWAL: true }))
  const extension = yield* Effect.try({
    try: getLoadablePath,
    catch: (cause) => new StoreFailed({ message: `sqlite-vec does not load here: ${cause}` })
  })
  yield* explained(sql.loadExtension(extension))
  yield* explained(
    Effect.all([
      sql`PRAGMA journal_mode = WAL`,
      // A spool file is deleted once its turns are stored, so they must really be on the disk by then.
      sql`PRAGMA synchronous = FULL`,
      sql`PRAGMA secure_delete = ON`,
      sql`PRAGMA temp_store = MEMORY`,
      sql`PRAGMA cache_size = -32000`,
      migrate(sql, file, MEMORY)
    ])
  )
  // A repository can bring a database, and a view or trigger in it could keep this thread busy for ever.
  const code = yield* explained(sql<{ sql: string }>`SELECT sql FROM sqlite_schema WHERE type IN ('view', 'trigger')`)
  if (code.some((each) => !MEMORY.migrations.flat().includes(each.sql))) {
    const message = `${file} has a view or trigger that Rick did not make. Drop it, or move the file away and run \`rick init\`.`
    return yield* new StoreFailed({ message })
  }

  const atomically: Database["atomically"] = (effect) =>
    Effect.flatMap(Effect.serviceOption(sql.transactionService), (open) =>
      Option.isSome(open) ? effect : sql.withTransaction(effect)
    )
  const database: Database = { sql, explained, atomically }
  const chunks = makeChunks(database)
  const count = (table: string): Effect.Effect<number, StoreFailed> =>
    explained(
      Effect.map(sql<{ count: number }>`SELECT count(*) AS count FROM ${sql(table)}`, ([row]) => row?.count ?? 0)
    )

  return MemoryStore.of({
    transaction: (effect) => explained(sql.withTransaction(effect)),
    turns: makeTurns(database),
    sessions: makeSessions(database),
    chunks,
    edges: makeEdges(database),
    index: makeIndex(database),
    jobs: makeJobs(database, chunks),
    get: (key) =>
      explained(
        Effect.map(sql<{ value: string }>`SELECT value FROM settings WHERE key = ${key}`, ([row]) => row?.value)
      ),
    set: (key, value) => Effect.asVoid(explained(sql`INSERT OR REPLACE INTO settings VALUES (${key}, ${value})`)),
    counts: Effect.all({
      chunks: count("chunks"),
      turns: count("turns"),
      sessions: count("sessions"),
      edges: count("edges"),
      vectors: explained(countVectors(database))
    }),
    ...makeErase(database, chunks)
  })
})

export const layer = (file: string): Layer.Layer<MemoryStore, StoreFailed> =>
  Layer.effect(MemoryStore, make(file)).pipe(Layer.provide(Reactivity.layer))
