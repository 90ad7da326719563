/** Other nodes append too, so what a node remembers of a run only saves it reading the whole stream. */
import { Effect, Queue, type Scope } from "effect"
import { evolve } from "../../domain/run/evolve.ts"
import { isOver } from "../../domain/run/run.ts"
import { EventBus } from "../../services/run/EventBus.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { Placement } from "../../services/run/Placement.ts"
import { ownRunCache, type RunCache } from "../run/runCache.ts"

/** On a node that does not have the run. */
const TRIES_FROM_AFAR = 10

export const sharedRunCache: Effect.Effect<RunCache, never, EventStore | EventBus | Scope.Scope> = Effect.gen(
  function* () {
    const store = yield* EventStore
    const placement = yield* Placement
    const own = yield* ownRunCache
    const published = yield* (yield* EventBus).subscribe()
    const forgetEnded = Effect.map(Queue.take(published), ({ run }) => isOver(run) && own.forget(run.id))
    yield* Effect.forkScoped(Effect.forever(forgetEnded))
    return {
      ...own,
      find: Effect.fnUntraced(function* (id) {
        const known = yield* own.find(id)
        return known && (yield* store.stream(id, known.version)).reduce(evolve, known)
      }),
      // A node whose lease is late waits for it, until the run is taken away.
      mayTryAgain: (id, tries) => placement.isHere(id) || tries < TRIES_FROM_AFAR
    }
  }
)
