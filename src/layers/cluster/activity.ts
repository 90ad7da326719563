/** What running steps are doing is not in the log, so nodes swap it through a table. */
import { Effect, Latch, Schema, type Scope } from "effect"
import { Usage } from "../../domain/agent/usage.ts"
import type { Activity, Dispatcher } from "../../services/run/Dispatcher.ts"
import type { Supervisor } from "../run/FiberDispatcher.ts"
import { Postgres } from "../store/postgres.ts"

const Report = Schema.fromJsonString(
  Schema.Array(
    Schema.Struct({
      run: Schema.String,
      step: Schema.String,
      activity: Schema.Struct({
        at: Schema.optional(Schema.Finite),
        doing: Schema.optional(Schema.String),
        waits: Schema.optional(Schema.Boolean),
        usage: Schema.optional(Usage)
      })
    })
  )
)
const decodeReports = Schema.decodeEffect(Schema.Array(Report))

/** Gives the parts of the dispatcher that know of steps on any node. */
export const shareActivity = Effect.fnUntraced(function* (
  node: string,
  { activities, dispatcher }: Supervisor
): Effect.fn.Return<Pick<Dispatcher["Service"], "activity" | "whenStopped">, never, Postgres | Scope.Scope> {
  const { sql } = yield* Postgres
  let elsewhere = new Map<string, Activity>()
  const swapped = yield* Latch.make()

  const swap = Effect.gen(function* () {
    const rows = yield* sql<{ report: string }>`WITH mine AS (
        INSERT INTO activity VALUES (${node}, now(), ${JSON.stringify(activities())})
        ON CONFLICT (node) DO UPDATE SET at = excluded.at, report = excluded.report)
      SELECT report FROM activity WHERE node <> ${node} AND at > now() - interval '5 seconds'`
    const reports = yield* decodeReports(rows.map(({ report }) => report))
    elsewhere = new Map(reports.flat().map(({ activity, run, step }) => [`${run}/${step}`, activity]))
    yield* swapped.release
  })
  yield* swap.pipe(Effect.catch(Effect.logDebug), Effect.delay("500 millis"), Effect.forever, Effect.forkScoped)

  return {
    activity: (run, step) => dispatcher.activity(run, step) ?? elsewhere.get(`${run}/${step}`),
    whenStopped: Effect.fnUntraced(function* (run) {
      yield* dispatcher.whenStopped(run)
      while (elsewhere.keys().some((key) => key.startsWith(`${run}/`))) yield* swapped.await
    })
  }
})
