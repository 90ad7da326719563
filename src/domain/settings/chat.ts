/** The `chat` setting: the model behind the web UI's chat. */
import { Schema } from "effect"
import { key } from "./key.ts"

export const DEFAULT_ROUNDS = 10

export const ChatSettings = Schema.Struct({
  provider: key(
    Schema.Literals(["gemini", "google", "openai", "mistral", "anthropic", "compatible", "agent", "none"]),
    "Who answers, or none for slash commands alone. Default: the chat provider of the project's memory, else your agent CLI."
  ),
  model: key(Schema.String, "The model, as that provider names it."),
  url: key(Schema.String, "Replaces the provider's base URL. `compatible` needs one."),
  max_rounds: key(
    Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 25 })),
    `Rounds of tool calls for one message. Default: ${DEFAULT_ROUNDS}.`
  )
})
  .annotate({ expected: "a provider, such as { provider: gemini }" })
  .check(
    Schema.makeFilter(({ model, provider, url }) =>
      provider === undefined && (model ?? url) !== undefined ? "a `provider` beside `model` or `url`" : undefined
    )
  )
export type ChatSettings = typeof ChatSettings.Type
