import { Context, type Effect, type Stream } from "effect"
import type { Refused, StoreFailed } from "../../domain/errors.ts"
import type { RunEvent } from "../../domain/run/events.ts"

/** Hears every event of its types at least once, in order, across restarts. One that is new hears only what comes next. */
export interface Subscriber<R = never> {
  /** Its position is stored under this name. */
  readonly name: string
  readonly types: ReadonlyArray<RunEvent["type"]>
  /** Of several nodes, any one may handle an event. Otherwise it falls to the node that stored it. */
  readonly anywhere?: boolean
  handle(event: RunEvent): Effect.Effect<void, { readonly message: string }, R>
}

/** Providing it starts the subscribers. What one still fails after its retries becomes a dead letter, and it moves on. */
export class Subscribers extends Context.Service<
  Subscribers,
  {
    /** Delivers a dead letter again. It is gone if that succeeds. */
    replay(letter: number): Effect.Effect<void, Refused | StoreFailed>
    /** An element now, and one whenever the dead letters change. */
    readonly lettersChanged: Stream.Stream<unknown>
  }
>()("rick/Subscribers") {}
