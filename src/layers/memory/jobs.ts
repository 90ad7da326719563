/** The durable queue. A job is claimed in a transaction, and stays in the table until its result is stored. */
import { Effect, Predicate } from "effect"
import type { Chunks, Jobs, Stage, StoredChunk } from "../../services/memory/MemoryStore.ts"
import type { Fragment } from "effect/sql/Statement"
import { type Database, each } from "./tables.ts"

/** A process id can be used again, so a claim also runs out by itself. */
const LEASE_MS = 10 * 60_000
const FIRST_RETRY_MS = 5000
const LONGEST_RETRY_MS = 60 * 60_000

const isGone = (pid: number): boolean => {
  try {
    return !process.kill(pid, 0)
  } catch (error) {
    return Predicate.hasProperty(error, "code") && error.code === "ESRCH"
  }
}

export const makeJobs = (database: Database, chunks: Chunks): Jobs => {
  const { explained, sql } = database
  // A chunk that changed since the claim has a fresh job, with no owner, which must survive.
  const mine = (stage: Stage, some: ReadonlyArray<StoredChunk>): Fragment =>
    sql`stage = ${stage} AND owner = ${process.pid} AND seq IN ${each(
      database,
      some.map(({ seq }) => seq)
    )}`

  return {
    add: (stage, ids) =>
      Effect.asVoid(
        explained(
          sql`INSERT OR IGNORE INTO jobs (stage, seq) SELECT ${stage}, seq FROM chunks WHERE id IN ${each(database, ids)}`
        )
      ),
    claim: Effect.fnUntraced(function* (stage, limit, now) {
      const owners = yield* sql<{ owner: number }>`SELECT DISTINCT owner FROM jobs WHERE owner IS NOT NULL`
      for (const { owner } of owners)
        if (isGone(owner)) yield* sql`UPDATE jobs SET owner = NULL, due = 0 WHERE owner = ${owner}`
      const due = sql`SELECT seq FROM jobs WHERE stage = ${stage} AND due <= ${now} ORDER BY seq DESC LIMIT ${limit}`
      // Looking first keeps an idle process from taking the write lock.
      if ((yield* due).length === 0) return []
      const claimed = yield* sql<{
        seq: number
      }>`UPDATE jobs SET owner = ${process.pid}, due = ${now + LEASE_MS} WHERE stage = ${stage} AND seq IN (${due}) RETURNING seq`
      return yield* chunks.get(claimed.map(({ seq }) => seq))
    }, explained),
    finish: (stage, some) => Effect.asVoid(explained(sql`DELETE FROM jobs WHERE ${mine(stage, some)}`)),
    release: (stage, some, failure) =>
      Effect.asVoid(
        explained(
          failure === undefined
            ? sql`UPDATE jobs SET owner = NULL, due = 0 WHERE ${mine(stage, some)}`
            : sql`UPDATE jobs SET owner = NULL, error = ${failure.error}, failures = failures + 1,
                due = ${failure.now} + min(${LONGEST_RETRY_MS}, ${FIRST_RETRY_MS} << min(failures, 16)) WHERE ${mine(stage, some)}`
        )
      ),
    hurry: Effect.asVoid(explained(sql`UPDATE jobs SET due = 0 WHERE owner IS NULL AND due > 0`)),
    backlog: (stage) =>
      explained(
        sql<{
          waiting: number
          claimed: number
          error: string | null
        }>`SELECT waiting,
          (SELECT count(*) FROM jobs INDEXED BY claimed_jobs WHERE owner IS NOT NULL AND stage = ${stage}) AS claimed,
          (SELECT max(error) FROM jobs WHERE error IS NOT NULL AND stage = ${stage}) AS error
          FROM backlog WHERE stage = ${stage}`
      ).pipe(
        Effect.map(([row]) => ({
          waiting: row?.waiting ?? 0,
          claimed: row?.claimed ?? 0,
          error: row?.error ?? undefined
        }))
      )
  }
}
