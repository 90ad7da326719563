/** Whether the server that `server.json` names is there. After a crash, anyone may be listening on its ports. */
import { Effect, Schema } from "effect"
import type { HttpClient } from "effect/http"
import { Health, type ServerInfo } from "../../domain/api/server.ts"

/** Nothing, unless that very process answers. */
export const healthOf = (http: HttpClient.HttpClient, info: ServerInfo): Effect.Effect<Health | undefined> =>
  http.get(`${info.url}/healthz`).pipe(
    Effect.flatMap((response) => response.json),
    Effect.flatMap(Schema.decodeUnknownEffect(Health)),
    Effect.timeout("10 seconds"),
    Effect.match({ onSuccess: (health) => (health.pid === info.pid ? health : undefined), onFailure: () => undefined })
  )
