/** The outcomes read model, in three tables: `outcomes`, `findings`, and `tasks` for matching by words. */
import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Fragment } from "effect/sql/Statement"
import { totalUsage } from "../../domain/agent/usage.ts"
import type { StoreFailed } from "../../domain/errors.ts"
import type { Decision } from "../../domain/run/decide.ts"
import { isOver } from "../../domain/run/run.ts"
import { outcomeOf } from "../../domain/stats/outcome.ts"
import type { Sighting } from "../../domain/stats/recurring.ts"
import type { Tally } from "../../domain/stats/stats.ts"
import type { EventStore, OutcomeFilter } from "../../services/run/EventStore.ts"
import type { Database } from "./dialect.ts"

export const OUTCOME_TABLES = ["outcomes", "findings", "tasks"]

/** Comparing wordings takes time that grows with the square of their number. */
const MOST_WORDINGS = 2000

/** Every task that shares a word with the query is scored, so only a repository's latest runs are searched. */
const MOST_TASKS = 2000

/** The events that take up a run that had ended. */
const REOPENING = new Set(["workflow.retried", "publish.requested"])

const DAY_MS = 86_400_000

/** The date of the Monday, in UTC. */
const weekOf = (millis: number): string =>
  new Date(millis - ((new Date(millis).getUTCDay() + 6) % 7) * DAY_MS).toISOString().slice(0, 10)

const total = (of: string): string => `CAST(coalesce(sum(${of}), 0) AS DOUBLE PRECISION)`
const count = (of: string): string => `CAST(count(${of}) AS INTEGER)`

const TALLY = `week, dag, backend, ${count("*")} AS runs, ${total("completed")} AS completed, ${count("passed")} AS judged,
  ${total("passed")} AS passes, ${total("rounds")} AS rounds, ${total("millis")} AS millis, ${count("usd")} AS priced,
  ${total("usd")} AS usd`

/** Follows the timeline's rows, from which it takes the time. */
export const projectOutcomes = Effect.fnUntraced(function* (
  { dialect, sql }: Database,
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
    const { usd } = totalUsage(run.steps)
    yield* sql`INSERT INTO outcomes VALUES (
      ${weekOf(started)}, ${run.plan.workflow.id}, ${backend}, ${number}, ${repo}, ${started},
      ${Number(run.status === "completed")}, ${firstRoundPass === null ? null : Number(firstRoundPass)}, ${run.round},
      (SELECT ${sql.literal(total(dialect.duration))} FROM timeline WHERE run = ${number}), ${usd})`
    for (const { persona, text, wording } of findings)
      yield* sql`INSERT INTO findings
        VALUES (${dialect.plain(wording)}, ${number}, ${repo}, ${started}, ${persona}, ${dialect.plain(text)})
        ON CONFLICT DO NOTHING`
    if (task)
      yield* sql`INSERT INTO tasks (rowid, title, detail)
        VALUES (${number}, ${dialect.plain(task.title)}, ${dialect.plain(task.detail)})`
  }
})

export const outcomeQueries = (
  { dialect, sql }: Database,
  explain: (error: SqlError) => StoreFailed
): Pick<EventStore["Service"], "tallies" | "sightings" | "similar"> => {
  const matching = ({ repo, since }: OutcomeFilter): Fragment =>
    sql.and([sql`started >= ${since}`, ...(repo === undefined ? [] : [sql`repo = ${repo}`])])
  return {
    tallies: (filter) =>
      sql<Tally>`SELECT ${sql.literal(TALLY)}
        FROM outcomes WHERE ${matching(filter)} GROUP BY week, dag, backend`.pipe(Effect.mapError(explain)),

    sightings: (filter) =>
      sql<Omit<Sighting, "runs"> & { runs: string }>`SELECT wording, persona, text, runs FROM (
          SELECT wording, max(run) AS run, count(*) AS seen, string_agg(CAST(run AS TEXT), ',') AS runs
          FROM findings WHERE ${matching(filter)} AND wording IN (
            SELECT wording FROM findings WHERE ${matching(filter)}
            GROUP BY wording ORDER BY count(*) DESC, max(run) DESC LIMIT ${MOST_WORDINGS}
          ) GROUP BY wording
        ) AS common JOIN findings USING (wording, run) ORDER BY seen DESC, run DESC`.pipe(
        Effect.mapBoth({
          onSuccess: (rows) => rows.map((row) => ({ ...row, runs: row.runs.split(",").map(Number) })),
          onFailure: explain
        })
      ),

    similar: (repo, terms, limit) =>
      terms.length === 0
        ? Effect.succeed([])
        : sql<{ id: string }>`SELECT id FROM (
              ${dialect.matchingTasks(terms)} AND repo = ${repo} AND tasks.rowid >= (
                SELECT min(number) FROM streams WHERE id IN (
                  SELECT id FROM runs WHERE repo = ${repo} ORDER BY position DESC LIMIT ${MOST_TASKS})
              ) ORDER BY score, run DESC LIMIT ${limit}
            ) AS best JOIN streams ON number = run ORDER BY score, run DESC`.pipe(
            Effect.mapBoth({ onSuccess: (rows) => rows.map(({ id }) => id), onFailure: explain })
          )
  }
}
