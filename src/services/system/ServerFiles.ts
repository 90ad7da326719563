import { Context, type Effect } from "effect"
import type { ServerInfo } from "../../domain/api/server.ts"
import type { ServerUnavailable } from "../../domain/errors.ts"

/** How a server and its clients find each other: `token` and `server.json` under `RICK_HOME`. */
export class ServerFiles extends Context.Service<
  ServerFiles,
  {
    /** Made on first use, and readable only by the user. */
    readonly token: Effect.Effect<string, ServerUnavailable>
    /** What the last server wrote. After a crash it describes one that is gone. */
    readonly info: Effect.Effect<ServerInfo | undefined>
    announce(info: ServerInfo): Effect.Effect<void, ServerUnavailable>
    /** The last thing that a server does, so that a client can tell when it has let go of the store. */
    readonly withdraw: Effect.Effect<void, ServerUnavailable>
  }
>()("rick/ServerFiles") {}
