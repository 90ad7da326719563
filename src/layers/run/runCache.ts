/** The state of live runs, kept in memory so that a command does not replay the log. */
import { Effect } from "effect"
import type { StoreFailed } from "../../domain/errors.ts"
import { replay } from "../../domain/run/evolve.ts"
import { isOver, type Run } from "../../domain/run/run.ts"
import { EventStore } from "../../services/run/EventStore.ts"

export interface RunCache {
  /** The run as it is stored. */
  find(id: string): Effect.Effect<Run | undefined, StoreFailed>
  /** One that is over is forgotten. */
  keep(run: Run): void
  forget(id: string): void
  /** Whether to decide again, after this many tries that found the run changed by someone else. */
  mayTryAgain(id: string, tries: number): boolean
}

/** For the only writer of a store. */
export const ownRunCache: Effect.Effect<RunCache, never, EventStore> = EventStore.useSync((store) => {
  const live = new Map<string, Run>()
  return {
    find: (id) =>
      Effect.suspend(() => {
        const known = live.get(id)
        return known ? Effect.succeed(known) : Effect.map(store.stream(id), replay)
      }),
    keep: (run) => void (isOver(run) ? live.delete(run.id) : live.set(run.id, run)),
    forget: (id) => void live.delete(id),
    mayTryAgain: () => false
  }
})
