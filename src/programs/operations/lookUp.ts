/** Finds the run that a user means, and shows it with what its steps are doing. */
import { Clock, Effect } from "effect"
import { addUsage, tokensOf } from "../../domain/agent/usage.ts"
import { Refused, type StoreFailed, unknownRun } from "../../domain/errors.ts"
import type { RunStatus, StepView } from "../../domain/run/status.ts"
import { shortId } from "../../domain/text.ts"
import { Dispatcher } from "../../services/run/Dispatcher.ts"
import { EventStore } from "../../services/run/EventStore.ts"

/** What a running step prints and does is not an event, so whoever follows it looks this often. */
export const ACTIVITY_INTERVAL = "250 millis"

/** The one run whose id starts with what was typed. */
export const resolveRun = Effect.fnUntraced(function* (
  store: EventStore["Service"],
  prefix: string
): Effect.fn.Return<string, Refused | StoreFailed> {
  const typed = prefix.trim().toLowerCase()
  const [id, ...others] = typed === "" ? [] : yield* store.idsStartingWith(typed)
  if (id === undefined) return yield* unknownRun(prefix)
  if (others.length === 0) return id
  return yield* new Refused({
    message: `"${prefix}" starts several runs: ${[id, ...others].map(shortId).join(", ")}. Type more of it.`
  })
})

export interface Statuses {
  withActivity(status: RunStatus): RunStatus
  status(prefix: string): Effect.Effect<RunStatus, Refused | StoreFailed>
}

export const statuses: Effect.Effect<Statuses, never, EventStore | Dispatcher> = Effect.gen(function* () {
  const store = yield* EventStore
  const dispatcher = yield* Dispatcher
  const clock = yield* Clock.Clock

  const withActivity = (status: RunStatus): RunStatus => {
    const show = (step: StepView): StepView => {
      const { doing = null, usage } =
        (step.status === "running" && dispatcher.activity(status.workflow_id, step.id)) || {}
      const spent = usage && step.usage && tokensOf(usage) > 0 ? addUsage(step.usage, usage) : step.usage
      return { ...step, summary: doing ?? step.summary, usage: spent }
    }
    const held =
      status.status === "queued"
        ? dispatcher.whyQueued(status.workflow_id, new Date(clock.currentTimeMillisUnsafe()).toISOString())
        : undefined
    const awaited = status.steps.flatMap(({ id }) => {
      const { doing, waits } = (status.status === "running" && dispatcher.activity(status.workflow_id, id)) || {}
      return waits ? [doing] : []
    })
    return { ...status, waiting_on: held ?? (awaited.join("; ") || status.waiting_on), steps: status.steps.map(show) }
  }

  const status = Effect.fnUntraced(function* (prefix: string): Effect.fn.Return<RunStatus, Refused | StoreFailed> {
    const found = yield* store.status(yield* resolveRun(store, prefix))
    return found ? withActivity(found) : yield* unknownRun(prefix)
  })

  return { withActivity, status }
})
