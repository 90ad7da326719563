/** The outcomes read model, in three tables: `outcomes`, `findings`, and `tasks` for matching by words. */
import { Effect } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import type { Fragment } from "effect/sql/Statement"
import { addUsage, noUsage } from "../../domain/agent/usage.ts"
import type { StoreFailed } from "../../domain/errors.ts"
import type { Decision } from "../../domain/run/decide.ts"
import { isOver } from "../../domain/run/run.ts"
import { outcomeOf } from "../../domain/stats/outcome.ts"
import type { Sighting } from "../../domain/stats/recurring.ts"
import type { Tally } from "../../domain/stats/stats.ts"
import type { EventStore, OutcomeFilter } from "../../services/run/EventStore.ts"

export const OUTCOME_TABLES = ["outcomes", "findings", "tasks"]

/** Comparing wordings takes time that grows with the square of their number. */
const MOST_WORDINGS = 2000

/** The events that take up a run that had ended. */
const REOPENING = new Set(["workflow.retried", "publish.requested"])

/** Follows the timeline's rows, from which it takes the time. */
export const projectOutcomes = Effect.fnUntraced(function* (
  sql: SqlClient,
  decisions: ReadonlyArray<Decision>
): Effect.fn.Return<void, SqlError> {
  for (const { events, run } of decisions) {
    if (!isOver(run) && !events.some(({ type }) => REOPENING.has(type))) continue
    const number = sql`(SELECT number FROM streams WHERE id = ${run.id})`
    const earlier = yield* sql`DELETE FROM outcomes WHERE run = ${number} RETURNING run`
    if (earlier.length > 0) {
      yield* sql`DELETE FROM findings WHERE run = ${number}`
      yield* sql`DELETE FROM tasks WHERE rowid = ${number}`
    }
    const outcome = outcomeOf(run)
    if (outcome === undefined) continue
    const { backend, findings, firstRoundPass, task } = outcome
    const repo = run.plan.repo?.path ?? null
    const started = Date.parse(run.created_at)
    const { usd } = run.steps.reduce((sum, step) => addUsage(sum, step.usage), noUsage)
    yield* sql`INSERT INTO outcomes VALUES (
      date(${run.created_at}, '-6 days', 'weekday 1'), ${run.plan.workflow.id}, ${backend}, ${number}, ${repo}, ${started},
      ${Number(run.status === "completed")}, ${firstRoundPass === null ? null : Number(firstRoundPass)}, ${run.round},
      (SELECT total(entry ->> 'duration_ms') FROM timeline WHERE run = ${number}), ${usd})`
    for (const { persona, text, wording } of findings)
      yield* sql`INSERT OR IGNORE INTO findings VALUES (${wording}, ${number}, ${repo}, ${started}, ${persona}, ${text})`
    if (task) yield* sql`INSERT INTO tasks (rowid, title, detail) VALUES (${number}, ${task.title}, ${task.detail})`
  }
})

export const outcomeQueries = (
  sql: SqlClient,
  explain: (error: SqlError) => StoreFailed
): Pick<EventStore["Service"], "tallies" | "sightings" | "similar"> => {
  const matching = ({ repo, since }: OutcomeFilter): Fragment =>
    sql.and([sql`started >= ${since}`, ...(repo === undefined ? [] : [sql`repo = ${repo}`])])
  return {
    tallies: (filter) =>
      sql<Tally>`SELECT week, dag, backend, count(*) AS runs, total(completed) AS completed, count(passed) AS judged,
          total(passed) AS passes, total(rounds) AS rounds, total(millis) AS millis, count(usd) AS priced, total(usd) AS usd
        FROM outcomes WHERE ${matching(filter)} GROUP BY week, dag, backend`.pipe(Effect.mapError(explain)),

    sightings: (filter) =>
      sql<Omit<Sighting, "runs"> & { runs: string }>`SELECT wording, persona, text, runs FROM (
          SELECT wording, max(run) AS run, count(*) AS seen, group_concat(run) AS runs
          FROM findings WHERE ${matching(filter)} GROUP BY wording ORDER BY seen DESC, 2 DESC LIMIT ${MOST_WORDINGS}
        ) JOIN findings USING (wording, run) ORDER BY seen DESC, run DESC`.pipe(
        Effect.mapBoth({
          onSuccess: (rows) => rows.map((row) => ({ ...row, runs: row.runs.split(",").map(Number) })),
          onFailure: explain
        })
      ),

    similar: (repo, terms, limit) =>
      terms.length === 0
        ? Effect.succeed([])
        : sql<{ id: string }>`SELECT id FROM (
              SELECT run, bm25(tasks, 3, 1) AS score FROM tasks CROSS JOIN outcomes ON run = tasks.rowid
              WHERE tasks MATCH ${terms.join(" OR ")} AND repo = ${repo} ORDER BY score, run DESC LIMIT ${limit}
            ) JOIN streams ON number = run ORDER BY score, run DESC`.pipe(
            Effect.mapBoth({ onSuccess: (rows) => rows.map(({ id }) => id), onFailure: explain })
          )
  }
}
