/** Reports runs that have stopped getting anywhere. It only reports: the event reaches `notify` and the run's status. */
import { Clock, Effect } from "effect"
import { whyStalled } from "../../domain/run/stall.ts"
import { Dispatcher } from "../../services/run/Dispatcher.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { Placement } from "../../services/run/Placement.ts"
import { Workflows } from "../../services/run/Workflows.ts"

const lookOnce = Effect.fnUntraced(function* (awakeSince: number) {
  const workflows = yield* Workflows
  const dispatcher = yield* Dispatcher
  if (yield* dispatcher.isIdle) return
  for (const id of (yield* (yield* EventStore).liveRuns).filter((yield* Placement).isHere)) {
    const run = yield* workflows.get(id)
    const heardAt = Math.max(awakeSince, ...run.steps.map((step) => dispatcher.activity(id, step.id)?.at ?? 0))
    const reason = whyStalled(run, yield* Clock.currentTimeMillis, heardAt)
    if (reason === undefined) continue
    yield* Effect.logWarning(`Run ${id}: ${reason}`)
    yield* workflows.transact(id, { source: "system", commands: [{ type: "stalled", reason }] })
  }
})

const INTERVAL_MS = 5000

export const sentinel: Effect.Effect<never, never, Workflows | Dispatcher | EventStore> = Effect.gen(function* () {
  let awakeSince = yield* Clock.currentTimeMillis
  while (true) {
    const before = yield* Clock.currentTimeMillis
    yield* Effect.sleep(INTERVAL_MS)
    // A much longer gap means that the machine slept, and so did the agents.
    const now = yield* Clock.currentTimeMillis
    if (now - before > 12 * INTERVAL_MS) awakeSince = now
    yield* Effect.catch(lookOnce(awakeSince), ({ message }) => Effect.logWarning(message))
  }
})
