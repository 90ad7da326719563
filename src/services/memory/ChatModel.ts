import { Context, type Effect } from "effect"
import type { ProviderFailed } from "../../domain/memory/provider.ts"

export interface Chat {
  readonly model: string
  complete(prompt: string): Effect.Effect<string, ProviderFailed>
}

/** The model that summarises, answers and validates. By default there is none, and memory does without. */
export class ChatModel extends Context.Service<ChatModel, { readonly chat: Chat | undefined }>()("rick/ChatModel") {}
