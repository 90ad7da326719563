import { Context, type Effect, type Schema } from "effect"
import type { Message } from "../../domain/chat/history.ts"
import type { Refused } from "../../domain/errors.ts"
import type { ProviderChoice, ProviderFailed } from "../../domain/memory/provider.ts"

export interface ToolDescription {
  readonly name: string
  readonly description: string | undefined
  readonly parameters: Schema.JsonObject
}

/** What a provider attaches to a call, and wants back with it until the turn ends. */
export interface Receipt {
  readonly id: string | undefined
  readonly extra: Schema.JsonObject | undefined
}

export interface OperatorRequest {
  readonly instructions: string
  readonly tools: ReadonlyArray<ToolDescription>
  readonly history: ReadonlyArray<Message>
  /** By the id of the call in `history`. */
  readonly receipts: ReadonlyMap<number, Receipt>
}

export interface Reply {
  readonly text: string
  /** `arguments` is what the model wrote, and may not even be JSON. */
  readonly calls: ReadonlyArray<{ readonly tool: string; readonly arguments: string; readonly receipt?: Receipt }>
}

export interface OperatorModel {
  readonly name: string
  /** Why it is this one. */
  readonly note: string
  reply(request: OperatorRequest): Effect.Effect<Reply, ProviderFailed>
}

/** The models that can operate Rick. A model only asks for calls: it never makes one. */
export class OperatorModels extends Context.Service<
  OperatorModels,
  {
    /** The user's `chat` setting, else the chat provider of the project's memory, else the agent CLI on `path`. Sends nothing. */
    choose(ofMemory: ProviderChoice | undefined, path: string | undefined): Effect.Effect<OperatorModel, Refused>
  }
>()("rick/OperatorModels") {}
