/**
 * The web UI's RPCs over a WebSocket, which unlike a streamed response does not count against a browser's six
 * connections. To offer another group, merge it into `UiApi` and its handlers into these.
 */
import { Effect, type Scope } from "effect"
import type { HttpServerRequest, HttpServerResponse } from "effect/http"
import { RpcSerialization, RpcServer } from "effect/rpc"
import { UiApi } from "../../domain/api/ui.ts"
import { Chat } from "../../services/chat/Chat.ts"
import { MemoryApi, type MemoryOperations } from "../../services/memory/MemoryApi.ts"
import { openedPerCall } from "../../services/memory/openedPerCall.ts"
import type { Operations } from "../../services/system/Api.ts"

type Prefixed = { readonly [Name in keyof MemoryOperations as `memory.${Name}`]: MemoryOperations[Name] }

const memoryHandlers = ({ open }: MemoryApi["Service"]): Prefixed => {
  const handlers = Object.entries(openedPerCall(open)).map(([name, operation]) => [`memory.${name}`, operation])
  return Object.fromEntries(handlers)
}

export const socket = Effect.fnUntraced(function* (
  api: Operations
): Effect.fn.Return<
  Effect.Effect<HttpServerResponse.HttpServerResponse, never, HttpServerRequest.HttpServerRequest | Scope.Scope>,
  never,
  Chat | MemoryApi | Scope.Scope
> {
  const handlers = yield* UiApi.toHandlers({ ...api, ...memoryHandlers(yield* MemoryApi), ...(yield* Chat) })
  return yield* RpcServer.toHttpEffectWebsocket(UiApi, { disableTracing: true, disableFatalDefects: true }).pipe(
    Effect.provideContext(handlers),
    Effect.provideService(RpcSerialization.RpcSerialization, RpcSerialization.json)
  )
})
