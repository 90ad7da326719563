/** Chat through OpenAI's chat completions, which every provider serves. */
import { Duration, Effect } from "effect"
import { ProviderFailed } from "../../domain/memory/provider.ts"
import type { Settings } from "../../services/system/Settings.ts"
import { exchange, openAiClient } from "./connection.ts"
import type { ChatApi, Chosen } from "./providers.ts"

const DEADLINE = Duration.minutes(2)

export const askServer = (
  api: Chosen<ChatApi>,
  settings: Settings["Service"],
  prompt: string
): Effect.Effect<string, ProviderFailed> =>
  exchange(api, settings, DEADLINE, (connection) =>
    Effect.flatMap(openAiClient(connection, api.path), (client) =>
      // Nothing optional is sent: some models reject `temperature`, and the token limit has two names.
      client.createResponse({ model: api.model, messages: [{ role: "user", content: prompt.toWellFormed() }] })
    )
  ).pipe(
    Effect.catchTag("TooLarge", ({ message }) => new ProviderFailed({ message })),
    Effect.map(([{ choices }]) => choices[0]?.message?.content ?? ""),
    Effect.filterOrFail(
      (answer) => answer.trim() !== "",
      () =>
        new ProviderFailed({
          message: `${api.model} gave an empty answer. Try again, or choose another with \`rick init --chat-model\`.`
        })
    )
  )
