/** What the repository's most similar past runs really took, for the estimator to measure against. */
import { Duration, Effect } from "effect"
import type { StoreFailed } from "../../../domain/errors.ts"
import { queryTerms } from "../../../domain/memory/terms.ts"
import type { Repository } from "../../../domain/run/plan.ts"
import type { RunStatus } from "../../../domain/run/status.ts"
import { EventStore } from "../../../services/run/EventStore.ts"
import { Git } from "../../../services/workspace/Git.ts"

const MOST_TERMS = 64
const SHOWN = 8

const NONE = "There are none: Rick has completed no similar change in this repository. Estimate from the code alone."

/** The words that the tasks use most, since each one lengthens the search. */
const termsOf = (tasks: string): ReadonlyArray<string> => {
  const words = tasks
    .split("\n")
    .flatMap(queryTerms)
    .filter((term) => /\p{L}/u.test(term))
  return [...Map.groupBy(words, (word) => word)]
    .toSorted(([, a], [, b]) => b.length - a.length)
    .slice(0, MOST_TERMS)
    .map(([word]) => word)
}

const sizeOf = (numstat: string): string => {
  const files = [...numstat.matchAll(/^(?:(\d+)\t(\d+)|-\t-)\t/gm)]
  const lines = (column: number): number => files.reduce((sum, file) => sum + Number(file[column] ?? 0), 0)
  return `files changed: ${files.length}; lines: +${lines(1)} -${lines(2)}`
}

const describe = Effect.fnUntraced(function* (repo: Repository, run: RunStatus) {
  const git = yield* Git
  const agents = new Set(run.steps.filter(({ usage }) => usage !== null).map(({ id }) => id))
  const timeline = yield* (yield* EventStore).history("timeline", run.workflow_id)
  const millis = timeline.reduce((sum, { duration_ms, persona }) => sum + (agents.has(persona) ? duration_ms : 0), 0)
  const size = yield* git(repo.git_dir, ["diff-tree", "-r", "-M", "--numstat", `${run.base}`, `${run.commit}`]).pipe(
    Effect.map(sizeOf),
    // Git drops a commit some time after its branch is deleted.
    Effect.orElseSucceed(() => "size: unknown")
  )
  const time = Duration.format(Duration.seconds(Math.ceil(millis / 1000)))
  const cost = run.usage.usd === null ? "unknown" : `$${run.usage.usd.toFixed(2)}`
  return `- ${run.title}\n  rounds: ${run.round}; agent time: ${time}; ${size}; cost: ${cost}`
})

/** The most similar, oldest first. Only runs that made a commit count. */
export const similarRuns = Effect.fnUntraced(function* (
  repo: Repository | undefined,
  tasks: string
): Effect.fn.Return<string, StoreFailed, EventStore | Git> {
  if (repo === undefined) return NONE
  const store = yield* EventStore
  const ids = yield* store.similar(repo.path, termsOf(tasks), SHOWN)
  const similar = (yield* Effect.forEach(ids, store.status))
    .flatMap((run) => run ?? [])
    .toSorted((a, b) => a.created_at.localeCompare(b.created_at))
  const lines = yield* Effect.forEach(similar, (run) => describe(repo, run), { concurrency: 2 })
  return lines.join("\n") || NONE
})
