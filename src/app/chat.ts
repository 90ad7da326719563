/** Chat in the server. Its code, the tools and the models' clients load at its first use. */
import { Effect, type FileSystem, Layer, type Scope, Stream } from "effect"
import type { ToolOptions } from "../programs/tools/toolkit.ts"
import type { Backends } from "../services/agent/Backends.ts"
import { Chat } from "../services/chat/Chat.ts"
import type { MemoryApi } from "../services/memory/MemoryApi.ts"
import type { Api } from "../services/system/Api.ts"
import type { Environment } from "../services/system/Environment.ts"
import type { Settings } from "../services/system/Settings.ts"

type Services = Api | MemoryApi | Backends | Settings | Environment | FileSystem.FileSystem

export const chatOnDemand = (tools: ToolOptions): Layer.Layer<Chat, never, Services> =>
  Layer.effect(
    Chat,
    Effect.gen(function* () {
      const services = yield* Effect.context<Services | Scope.Scope>()
      const started = yield* Effect.promise(() =>
        Promise.all([import("../programs/chat/operations.ts"), import("../layers/models/ConfiguredOperators.ts")])
      ).pipe(
        Effect.flatMap(([{ makeChatOperations }, { layer }]) => Effect.provide(makeChatOperations(tools), layer)),
        Effect.provideContext(services),
        Effect.cached
      )
      // A page that leaves during the first load must not leave an interruption in the cache.
      const chat = Effect.uninterruptible(started)
      return Chat.of({
        chatSetup: (payload) => Effect.flatMap(chat, (it) => it.chatSetup(payload)),
        chatWatch: (payload) => Stream.unwrap(Effect.map(chat, (it) => it.chatWatch(payload))),
        chatSend: (payload) => Effect.flatMap(chat, (it) => it.chatSend(payload)),
        chatDecide: (payload) => Effect.flatMap(chat, (it) => it.chatDecide(payload)),
        chatStop: (payload) => Effect.flatMap(chat, (it) => it.chatStop(payload))
      })
    })
  )
