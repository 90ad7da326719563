/** Which models a project's memory uses. It is chosen at `init` and stored with the project. */
import { Schema } from "effect"

export const ProviderChoice = Schema.Struct({
  /** `agent` is the user's agent CLI as chat model, and `compatible` any OpenAI-compatible `url`. */
  name: Schema.Literals(["local", "openai", "google", "mistral", "anthropic", "agent", "compatible"]),
  url: Schema.optional(Schema.String),
  embedding_model: Schema.optional(Schema.String),
  chat_model: Schema.optional(Schema.String)
})
export type ProviderChoice = typeof ProviderChoice.Type

export const LOCAL: ProviderChoice = { name: "local" }

/** In the order in which `auto` picks. */
export const PROVIDER_KEYS = {
  openai: "OPENAI_API_KEY",
  google: "GOOGLE_API_KEY",
  mistral: "MISTRAL_API_KEY",
  anthropic: "ANTHROPIC_API_KEY"
} as const

/** A model could not be used. The message holds no key, and ends with what to do. */
export class ProviderFailed extends Schema.TaggedError<ProviderFailed>()("ProviderFailed", {
  message: Schema.String
}) {}
