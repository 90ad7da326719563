/**
 * The embedding and chat models of a provider. Building the layer loads no model and sends nothing, and the clients
 * are imported on first use: the briefing at a session's start builds it and never calls it.
 */
import { Effect, Layer, type Scope } from "effect"
import type { ProviderChoice } from "../../domain/memory/provider.ts"
import { Backends } from "../../services/agent/Backends.ts"
import { type Chat, ChatModel } from "../../services/memory/ChatModel.ts"
import { EmbeddingProvider } from "../../services/memory/EmbeddingProvider.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Settings } from "../../services/system/Settings.ts"
import { localEmbedder } from "./localEmbedder.ts"
import { PROVIDERS } from "./providers.ts"

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/

const makeEmbedder = Effect.fnUntraced(function* (
  choice: ProviderChoice
): Effect.fn.Return<EmbeddingProvider["Service"], never, Settings | Scope.Scope> {
  const settings = yield* Settings
  const api = PROVIDERS[choice.name].embeddings
  const model = choice.embedding_model ?? api?.model
  if (api === undefined || model === undefined || choice.local_embeddings) return yield* localEmbedder()

  // Some servers answer to any model name, so the address of the user's own is part of what its vectors are.
  const own = api.server.url === undefined ? URL.parse(choice.url ?? "") : null
  const embedder = yield* Effect.cached(
    Effect.uninterruptible(
      Effect.map(
        Effect.promise(() => import("./httpEmbedder.ts")),
        ({ httpEmbedder }) => httpEmbedder({ ...api, model, url: choice.url }, settings)
      )
    )
  )
  return {
    model: [choice.name, own?.host, model, api.dimensions].filter((part) => part !== undefined).join(":"),
    hosted: !LOOPBACK.test(own?.hostname ?? ""),
    batch: Math.min(api.inputs, 64),
    unrelatedBelow: api.unrelatedBelow,
    embed: (texts, as) => Effect.flatMap(embedder, (embed) => embed(texts, as))
  }
})

const makeChat = Effect.fnUntraced(function* (
  choice: ProviderChoice
): Effect.fn.Return<Chat | undefined, never, Settings | Environment | Backends> {
  const settings = yield* Settings
  if (choice.name === "agent") {
    const services = { settings, environment: yield* Environment, backends: yield* Backends }
    return {
      model: choice.chat_model === undefined ? "agent" : `agent:${choice.chat_model}`,
      complete: (prompt) =>
        Effect.flatMap(
          Effect.promise(() => import("./agentChat.ts")),
          ({ askAgent }) => askAgent(services, choice.chat_model, prompt)
        )
    }
  }

  const api = PROVIDERS[choice.name].chat
  const model = choice.chat_model ?? api?.model
  if (api === undefined || model === undefined) return undefined
  return {
    model: `${choice.name}:${model}`,
    complete: (prompt) =>
      Effect.flatMap(
        Effect.promise(() => import("./httpChat.ts")),
        ({ askServer }) => askServer({ ...api, model, url: choice.url }, settings, prompt)
      )
  }
})

export const layer = (
  choice: ProviderChoice
): Layer.Layer<EmbeddingProvider | ChatModel, never, Settings | Environment | Backends> =>
  Layer.merge(
    Layer.effect(EmbeddingProvider, makeEmbedder(choice)),
    Layer.effect(
      ChatModel,
      Effect.map(makeChat(choice), (chat) => ({ chat }))
    )
  )
