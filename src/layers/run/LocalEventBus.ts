/** The event bus within one process. A subscriber to one run costs the others nothing. */
import { Effect, Layer, Queue } from "effect"
import type { Decision } from "../../domain/run/decide.ts"
import { EventBus } from "../../services/run/EventBus.ts"

export const layer: Layer.Layer<EventBus> = Layer.sync(EventBus, () => {
  const subscribers = new Map<string | undefined, Set<Queue.Queue<Decision>>>()
  return {
    publish: (decision) =>
      Effect.sync(() => {
        for (const topic of [undefined, decision.run.id]) {
          for (const queue of subscribers.get(topic) ?? []) Queue.offerUnsafe(queue, decision)
        }
      }),
    subscribe: (run) =>
      Effect.acquireRelease(
        Effect.map(Queue.unbounded<Decision>(), (queue) => {
          subscribers.set(run, (subscribers.get(run) ?? new Set<Queue.Queue<Decision>>()).add(queue))
          return queue
        }),
        (queue) =>
          Effect.sync(() => {
            subscribers.get(run)?.delete(queue)
            if (subscribers.get(run)?.size === 0) subscribers.delete(run)
          })
      )
  }
})
