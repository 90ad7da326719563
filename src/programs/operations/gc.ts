/** Gives back the disk space of runs that ended long ago, and keeps whatever a retry or a person still needs. */
import { Clock, Effect, Number as Num } from "effect"
import type { Collected, Collection } from "../../domain/api/upkeep.ts"
import { Refused, type StoreFailed } from "../../domain/errors.ts"
import { isOver } from "../../domain/run/run.ts"
import type { RunStatus } from "../../domain/run/status.ts"
import { headline } from "../../domain/text.ts"
import { parseSince } from "../../domain/time.ts"
import { WORKSPACE_DAG } from "../../domain/workflow/jobs.ts"
import { EventStore, type Holding } from "../../services/run/EventStore.ts"
import { Placement } from "../../services/run/Placement.ts"
import { Workflows } from "../../services/run/Workflows.ts"
import { cleanUp, type CleanUpServices, UNNAMED } from "../background/cleanUp.ts"

const orWhyNot = <R>(
  attempt: Effect.Effect<string | undefined, Refused | StoreFailed, R>
): Effect.Effect<string | undefined, StoreFailed, R> =>
  Effect.catchTag(attempt, "Refused", ({ message }) => Effect.succeed(message))

/** A cluster's bundles of a run go only once this node's clone has all that is in them. Returns why they stay, if they do. */
export const releaseBundles = Effect.fnUntraced(function* (id: string, dryRun: boolean) {
  const { liveRuns, upkeep } = yield* EventStore
  const workflows = yield* Workflows
  const run = yield* workflows.get(id)
  for (const live of yield* liveRuns) {
    let { plan } = yield* workflows.get(live)
    while (plan.follows !== undefined && plan.follows !== id) plan = (yield* workflows.get(plan.follows)).plan
    if (plan.follows === id || (run.commit && plan.repo?.base === run.commit.commit)) return "A live run builds on it."
  }
  yield* (yield* Placement).bring(run)
  if (!dryRun) yield* upkeep.dropBundles(id)
  return undefined
}, orWhyNot)

const sum = (held: ReadonlyArray<Holding>): Collected["bundles"] => ({
  runs: held.length,
  bytes: Num.sumAll(held.map(({ bytes }) => bytes))
})

export const gc = Effect.fnUntraced(function* (
  onDisk: ReadonlyArray<RunStatus>,
  { dry_run: dryRun, older_than: olderThan, rewrite = false }: Collection
): Effect.fn.Return<Collected, Refused | StoreFailed, CleanUpServices> {
  const { status, upkeep } = yield* EventStore
  const now = yield* Clock.currentTimeMillis
  const limit = new Date((olderThan.trim() === "0" ? now : parseSince(olderThan, now)) ?? NaN)
  if (Number.isNaN(limit.getTime()) || limit.getTime() > now)
    return yield* new Refused({
      message: `"${headline(olderThan, 40)}" is not an age. Give one such as 12h, 30d or 8w, a past date, or 0 for every run that has ended.`
    })
  const isOld = (run: RunStatus | undefined): boolean =>
    run !== undefined && isOver(run) && Date.parse(run.updated_at) <= limit.getTime()

  // Chosen first, because removing its workspace counts as a change to a run.
  const transcripts = yield* Effect.filter(yield* upkeep.transcripts, ({ run }) => Effect.map(status(run), isOld))
  // A run that can be retried may be given to any node, which then needs its bundles.
  const spare = yield* Effect.filter(yield* upkeep.bundles, ({ run }) =>
    Effect.map(status(run), (found) => isOld(found) && found?.status === "completed")
  )

  const kept: Array<Collected["kept"][number]> = []
  const workspaces: Array<string> = []
  for (const { dag, workflow_id } of onDisk.filter(isOld)) {
    const reason = dag === WORKSPACE_DAG ? UNNAMED : yield* orWhyNot(cleanUp(workflow_id, { checkpoint: true, dryRun }))
    if (reason === undefined) workspaces.push(workflow_id)
    else kept.push({ workflow_id, what: "workspace", reason })
  }
  const bundles: Array<Holding> = []
  for (const held of spare) {
    const reason = yield* releaseBundles(held.run, dryRun)
    if (reason === undefined) bundles.push(held)
    else kept.push({ workflow_id: held.run, what: "bundles", reason })
  }
  if (!dryRun && (rewrite || transcripts.length + bundles.length > 0)) {
    yield* upkeep.dropTranscripts(transcripts.map(({ run }) => run))
    if (!(yield* upkeep.compact(rewrite)) && rewrite)
      return yield* new Refused({
        message: "PostgreSQL's tables are not rewritten while a run is queued or running. Try again when none is."
      })
  }
  const before = limit.toISOString()
  return { dry_run: dryRun, before, workspaces, transcripts: sum(transcripts), bundles: sum(bundles), kept }
})
