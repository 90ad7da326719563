/** Writes that arrive together share one transaction, and so one wait for the disk. */
import { Deferred, Effect, Exit, Queue, type Scope } from "effect"

interface Entry<A, E> {
  readonly item: A
  readonly done: Deferred.Deferred<void, E>
}

/** `commit` stores its items all or nothing. The function returned stores one, and fails only for that one's own fault. */
export const groupCommit = Effect.fnUntraced(function* <A, E>(
  commit: (items: ReadonlyArray<A>) => Effect.Effect<void, E>
): Effect.fn.Return<(item: A) => Effect.Effect<void, E>, never, Scope.Scope> {
  const queue = yield* Queue.unbounded<Entry<A, E>>()

  const settle = Effect.fnUntraced(function* (entries: ReadonlyArray<Entry<A, E>>): Effect.fn.Return<void> {
    if (entries.length === 0) return
    const exit = yield* Effect.exit(commit(entries.map((entry) => entry.item)))
    if (Exit.isFailure(exit) && entries.length > 1) for (const entry of entries) yield* settle([entry])
    else for (const entry of entries) Deferred.doneUnsafe(entry.done, exit)
  })
  const flush = Effect.uninterruptible(Effect.flatMap(Queue.clear(queue), settle))

  yield* Effect.addFinalizer(() => Effect.andThen(flush, Queue.shutdown(queue)))
  yield* Effect.forkScoped(Effect.forever(Effect.andThen(Queue.peek(queue), flush), { disableYield: true }))

  return (item) =>
    Effect.suspend(() => {
      const done = Deferred.makeUnsafe<void, E>()
      return Queue.offerUnsafe(queue, { item, done }) ? Deferred.await(done) : Effect.interrupt
    })
})
