import { Context, type Effect, type Queue, type Scope } from "effect"
import type { Decision } from "../../domain/run/decide.ts"

/** Tells this process what has just been stored. It is not durable: whoever must not miss an event reads the store. */
export class EventBus extends Context.Service<
  EventBus,
  {
    /** Never waits for a subscriber. */
    publish(decision: Decision): Effect.Effect<void>
    /** Everything published from now on, in order, for one run or for all. */
    subscribe(run?: string): Effect.Effect<Queue.Dequeue<Decision>, never, Scope.Scope>
  }
>()("rick/EventBus") {}
