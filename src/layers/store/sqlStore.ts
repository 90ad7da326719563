/** The event store on any SQL database. Each database supplies its dialect, and how a batch of writes commits. */
import { Effect, type Schema, type Scope } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { StoreFailed } from "../../domain/errors.ts"
import { replay } from "../../domain/run/evolve.ts"
import { Conflict, EventStore } from "../../services/run/EventStore.ts"
import { makeDeliveries } from "./deliveries.ts"
import type { Database } from "./dialect.ts"
import { groupCommit } from "./groupCommit.ts"
import { OUTCOME_TABLES } from "./outcomes.ts"
import { makeQueries } from "./queries.ts"
import { makeUpkeep } from "./upkeep.ts"
import { project, READ_MODELS_VERSION, type Write } from "./writes.ts"

export type Explain = (error: SqlError | Schema.SchemaError | StoreFailed) => StoreFailed

/** Builds the read models again from the log, if another version made them. The caller holds a transaction. */
export const refreshReadModels = Effect.fnUntraced(function* (
  database: Database,
  explain: Explain
): Effect.fn.Return<void, SqlError | StoreFailed> {
  const { sql } = database
  const [built] = yield* sql<{ version: number }>`SELECT version FROM read_models`
  if (built?.version === READ_MODELS_VERSION) return
  const { stream } = makeQueries(database, explain)
  for (const table of ["runs", "timeline", "tokens", "verdicts", ...OUTCOME_TABLES, "read_models"])
    yield* sql`DELETE FROM ${sql(table)}`
  for (const { id } of yield* sql<{ id: string }>`SELECT id FROM streams ORDER BY number`) {
    const events = yield* stream(id)
    const run = replay(events)
    if (run) yield* project(database, [{ run, events }])
  }
  yield* sql`INSERT INTO read_models VALUES (${READ_MODELS_VERSION})`
})

export const sqlStore = Effect.fnUntraced(function* (
  database: Database,
  explain: Explain,
  commit: (writes: ReadonlyArray<Write>) => Effect.Effect<void, SqlError | Conflict>
): Effect.fn.Return<EventStore["Service"], never, Scope.Scope> {
  const store = yield* Effect.withTracerEnabled(groupCommit(commit), false)
  const queries = makeQueries(database, explain)
  return EventStore.of({
    ...queries,
    upkeep: makeUpkeep(database, explain, queries.stream),
    deliveries: makeDeliveries(database, explain),
    append: (decision, texts = []) =>
      Effect.mapError(store({ run: decision.run.id, decision, texts }), (error) =>
        error._tag === "Conflict" || error.reason._tag === "UniqueViolation"
          ? new Conflict({ run: decision.run.id })
          : explain(error)
      ),
    // Only events can conflict.
    appendTexts: (run, texts) =>
      store({ run, texts }).pipe(Effect.catchTag("Conflict", Effect.die), Effect.mapError(explain))
  })
})
