/** Starts `ci-fix` when the checks fail on a pull request that Rick opened. */
import { Effect } from "effect"
import type { Caller } from "../../../domain/api/runs.ts"
import type { Run } from "../../../domain/run/run.ts"
import type { RunStatus } from "../../../domain/run/status.ts"
import type { Pull } from "../../../domain/tracker/github.ts"
import { readReference, shortForm } from "../../../domain/tracker/reference.ts"
import { EventStore } from "../../../services/run/EventStore.ts"
import { Workflows } from "../../../services/run/Workflows.ts"
import { GitHub } from "../../../services/tracker/GitHub.ts"
import { liveRuns, roomFor, type Round } from "./poller.ts"

const DAG = "ci-fix"
const MOST_FIXES = 2
const RECENT_RUNS = 500

const isAtWorkOn = ({ head, url }: Pull, { plan, published }: Run): boolean =>
  plan.subject?.url === url || published?.pr_url === url || plan.destination?.branch === head.ref

/** `settled` holds the runs that need no further look: their pull requests are merged, gone or someone else's. */
export const fixFailingPulls = Effect.fnUntraced(function* (
  caller: Caller,
  settled: Set<string>,
  { attempt, triggers }: Round
) {
  const store = yield* EventStore
  const workflows = yield* Workflows
  const github = yield* GitHub

  const ownPull = Effect.fnUntraced(function* ({ pr_url, workflow_id }: RunStatus) {
    const named = readReference(pr_url ?? "")
    if (named?.kind !== "github" || named.host !== (yield* github.host)) return undefined
    const { plan } = yield* workflows.get(workflow_id)
    if (plan.subject?.kind === "pull") return undefined
    return yield* Effect.catchIf(
      github.pull(named),
      ({ kind }) => kind === "missing",
      () => Effect.undefined
    )
  })

  const { items } = yield* store.list({ status: "completed" }, { limit: RECENT_RUNS })
  const seen = new Set<string>()
  for (const run of items) {
    if (run.pr_url === null || settled.has(run.workflow_id) || seen.has(run.pr_url)) continue
    if ((yield* roomFor(DAG, triggers)) <= 0) return
    const pull = yield* ownPull(run)
    if (pull === undefined || pull.state === "merged") settled.add(run.workflow_id)
    else seen.add(run.pr_url)
    if (pull?.state !== "open") continue

    const source = `gh:${shortForm(pull)}`
    const key = `${DAG}:${source}:${pull.head.sha}`
    const fixes = (yield* store.list({ dag: DAG, source }, { limit: MOST_FIXES })).items
    if (fixes.length === MOST_FIXES || fixes.some(({ base }) => base === pull.head.sha)) continue
    if ((yield* store.runWithKey(key)) !== undefined) continue
    const states = (yield* github.checks(pull.repo, pull.head.sha)).map(({ state }) => state)
    if (states.includes("pending") || !states.includes("failed")) continue
    if ((yield* liveRuns).some((live) => isAtWorkOn(pull, live))) continue
    const started = workflows.start({ ...caller, prompt: "", dag: DAG, repo: run.repo ?? undefined, source, key })
    yield* attempt(
      `${DAG} for ${shortForm(pull)} at ${pull.head.sha.slice(0, 8)}`,
      Effect.map(started, ({ workflow_id }) => workflow_id)
    )
  }
})
