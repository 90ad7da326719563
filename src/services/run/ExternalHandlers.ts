import { Context, type Effect, type Scope } from "effect"
import type { Refused } from "../../domain/errors.ts"
import type { Answer, Dispatch } from "../../domain/external/dispatch.ts"
import type { Registration } from "../../domain/external/registration.ts"

/** One handler's connection. Neither function waits for the handler. */
export interface Connection {
  readonly registration: Registration
  send(dispatch: Dispatch): void
  /** Another connection has taken its name. */
  displace(): void
}

export interface Exchange {
  /** Each time that the handler's connection comes or goes. */
  onPresence(isPresent: boolean): void
  onAnswer(answer: Answer): void
}

/** The handlers that are connected from outside this process. It stores nothing: what a run needs of them is in the run. */
export class ExternalHandlers extends Context.Service<
  ExternalHandlers,
  {
    connected(): ReadonlyArray<Registration>
    /** For as long as the scope lasts. Refused past the limit on handlers. */
    connect(connection: Connection): Effect.Effect<void, Refused, Scope.Scope>
    /** Returns once a handler of this name is connected. */
    arrival(name: string): Effect.Effect<Registration>
    /** Sends the dispatch now, and again to each new connection of that name, for as long as the scope lasts. */
    offer(name: string, dispatch: Dispatch, exchange: Exchange): Effect.Effect<void, never, Scope.Scope>
    /** Ignored unless the dispatch is on offer to this connection. */
    answer(connection: Connection, dispatchId: string, answer: Answer): void
  }
>()("rick/ExternalHandlers") {}
