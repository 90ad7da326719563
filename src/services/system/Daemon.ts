import { Context, type Effect } from "effect"
import type { ServerUnavailable } from "../../domain/errors.ts"

export interface Endpoint {
  readonly url: string
  readonly token: string
}

/** The one server of this `RICK_HOME`, as a client sees it. */
export class Daemon extends Context.Service<
  Daemon,
  {
    /** Finds the server, starting one if there is none and replacing an idle one of another version. */
    readonly reach: Effect.Effect<Endpoint, ServerUnavailable>
    /** Returns once the server has gone. False if none was running. */
    readonly stop: Effect.Effect<boolean, ServerUnavailable>
  }
>()("rick/Daemon") {}
