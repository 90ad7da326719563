/**
 * The web UI's RPCs over a WebSocket, which unlike a streamed response does not count against a browser's six
 * connections. To offer another group, merge it into `UiApi` and its handlers into these.
 */
import { Effect, type Scope, Stream } from "effect"
import type { HttpServerRequest, HttpServerResponse } from "effect/http"
import { RpcSchema, RpcSerialization, RpcServer } from "effect/rpc"
import { MemoryRpcs } from "../../domain/api/memory.ts"
import { UiApi } from "../../domain/api/ui.ts"
import { Chat } from "../../services/chat/Chat.ts"
import { MemoryApi, type MemoryOperations } from "../../services/memory/MemoryApi.ts"
import type { Operations } from "../../services/system/Api.ts"

type Prefixed = { readonly [Name in keyof MemoryOperations as `memory.${Name}`]: MemoryOperations[Name] }

/** The operations and `MemoryRpcs` have the same names, so they agree on every type. */
const named = <A>(operations: object, name: string): ((payload: object) => A) => Reflect.get(operations, name)

const memoryHandlers = ({ open }: MemoryApi["Service"]): Prefixed => {
  const handlers = [...MemoryRpcs.requests].map(([name, rpc]) => [
    `memory.${name}`,
    (payload: object) =>
      RpcSchema.isStreamSchema(rpc.successSchema)
        ? Stream.unwrap(Effect.map(open, (memory) => named<Stream.Stream<unknown>>(memory, name)(payload)))
        : Effect.scoped(Effect.flatMap(open, (memory) => named<Effect.Effect<unknown>>(memory, name)(payload)))
  ])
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
