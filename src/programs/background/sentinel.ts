/** Reports runs that have stopped getting anywhere. It only reports: the event reaches `notify` and the run's status. */
import { Clock, Effect, Schedule } from "effect"
import { whyStalled } from "../../domain/run/stall.ts"
import { Dispatcher } from "../../services/run/Dispatcher.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { Workflows } from "../../services/run/Workflows.ts"

const lookOnce = Effect.gen(function* () {
  const workflows = yield* Workflows
  const dispatcher = yield* Dispatcher
  if (yield* dispatcher.isIdle) return
  for (const id of yield* (yield* EventStore).liveRuns) {
    const run = yield* workflows.get(id)
    const heardAt = Math.max(0, ...run.steps.map((step) => dispatcher.activity(id, step.id)?.at ?? 0))
    const reason = whyStalled(run, yield* Clock.currentTimeMillis, heardAt)
    if (reason === undefined) continue
    yield* Effect.logWarning(`Run ${id}: ${reason}`)
    yield* workflows.transact(id, { source: "system", commands: [{ type: "stalled", reason }] })
  }
})

export const sentinel: Effect.Effect<unknown, never, Workflows | Dispatcher | EventStore> = Effect.repeat(
  Effect.catch(lookOnce, ({ message }) => Effect.logWarning(message)),
  Schedule.spaced("5 seconds")
)
