/** The embedding and chat models of a provider. Building the layer loads no model and sends nothing. */
import { Layer } from "effect"
import type { ProviderChoice } from "../../domain/memory/provider.ts"
import type { Backends } from "../../services/agent/Backends.ts"
import { ChatModel } from "../../services/memory/ChatModel.ts"
import { EmbeddingProvider } from "../../services/memory/EmbeddingProvider.ts"
import type { Environment } from "../../services/system/Environment.ts"
import type { Settings } from "../../services/system/Settings.ts"
import { localEmbedder } from "./localEmbedder.ts"

export const layer = (
  _choice: ProviderChoice
): Layer.Layer<EmbeddingProvider | ChatModel, never, Settings | Environment | Backends> =>
  Layer.merge(Layer.effect(EmbeddingProvider, localEmbedder()), Layer.succeed(ChatModel, { chat: undefined }))
