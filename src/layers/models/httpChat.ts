/** Chat through OpenAI's chat completions, which every provider serves. */
import type { CreateResponse200, CreateResponseRequestJson } from "@effect/ai-openai-compat/OpenAiClient"
import { Duration, Effect } from "effect"
import { ProviderFailed } from "../../domain/memory/provider.ts"
import type { Settings } from "../../services/system/Settings.ts"
import { exchange, openAiClient } from "./connection.ts"
import type { ChatApi, Chosen } from "./providers.ts"

const DEADLINE = Duration.minutes(2)

export const complete = (
  api: Chosen<ChatApi>,
  settings: Settings["Service"],
  request: Pick<CreateResponseRequestJson, "messages" | "tools">
): Effect.Effect<CreateResponse200["choices"][number]["message"], ProviderFailed> =>
  exchange(api, settings, DEADLINE, (connection) =>
    Effect.flatMap(openAiClient(connection, api.path), (client) =>
      // Nothing optional is sent: some models reject `temperature`, and the token limit has two names.
      client.createResponse({ model: api.model, ...request })
    )
  ).pipe(
    Effect.catchTag("TooLarge", ({ message }) => new ProviderFailed({ message })),
    Effect.map(([{ choices }]) => choices[0]?.message)
  )

export const askServer = (
  api: Chosen<ChatApi>,
  settings: Settings["Service"],
  prompt: string
): Effect.Effect<string, ProviderFailed> =>
  complete(api, settings, { messages: [{ role: "user", content: prompt.toWellFormed() }] }).pipe(
    Effect.map((message) => message?.content ?? ""),
    Effect.filterOrFail(
      (answer) => answer.trim() !== "",
      () =>
        new ProviderFailed({
          message: `${api.model} gave an empty answer. Try again, or choose another with \`rick init --chat-model\`.`
        })
    )
  )
