/** One lock per key, each kept only while someone holds or wants it. */
import { Effect, type Scope, Semaphore } from "effect"

export interface KeyedLock {
  /** Holds the lock until the scope closes. */
  hold(key: string): Effect.Effect<void, never, Scope.Scope>
  around<A, E, R>(key: string, effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R>
}

export const keyedLock = (): KeyedLock => {
  const locks = new Map<string, { readonly semaphore: Semaphore.Semaphore; users: number }>()
  const join = (key: string): Effect.Effect<Semaphore.Semaphore> =>
    Effect.sync(() => {
      const lock = locks.get(key) ?? { semaphore: Semaphore.makeUnsafe(1), users: 0 }
      lock.users++
      locks.set(key, lock)
      return lock.semaphore
    })
  const leave = (key: string) => (): Effect.Effect<void> =>
    Effect.sync(() => {
      const lock = locks.get(key)
      if (lock && --lock.users === 0) locks.delete(key)
    })
  return {
    hold: (key) =>
      Effect.flatMap(Effect.acquireRelease(join(key), leave(key)), (semaphore) => Semaphore.takeScoped(semaphore, 1)),
    around: (key, effect) =>
      Effect.acquireUseRelease(join(key), (semaphore) => semaphore.withPermit(effect), leave(key))
  }
}
