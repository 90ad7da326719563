/** Which models a project's memory uses. It is chosen at `init` and stored with the project. */
import { Record, Result, Schema } from "effect"
import { Refused } from "../errors.ts"
import type { Variables } from "../settings/variables.ts"
import { suggest } from "../text.ts"

export const ProviderChoice = Schema.Struct({
  /** `agent` is the user's agent CLI as chat model, and `compatible` any OpenAI-compatible `url`. */
  name: Schema.Literals(["local", "openai", "google", "mistral", "anthropic", "agent", "compatible"]),
  url: Schema.optional(Schema.String),
  embedding_model: Schema.optional(Schema.String),
  chat_model: Schema.optional(Schema.String),
  /** Settled at `init`, so that processes with different keys never disagree about the model. */
  local_embeddings: Schema.optional(Schema.Boolean)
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

/** Anthropic has no embedding model, and is paired with Voyage's. */
export const VOYAGE_KEY = "VOYAGE_API_KEY"

/** A blank key is no key. */
export const keyIn = (variables: Variables, key: string): string | undefined => variables[key]?.trim() || undefined

export const missingKey = (key: string): string =>
  `${key} is not set. Export it or add it to Rick's \`env\` file, or use \`rick init --provider local\`.`

const keysIn = (variables: Variables): ReadonlyArray<{ provider: keyof typeof PROVIDER_KEYS; key: string }> =>
  Record.toEntries(PROVIDER_KEYS)
    .filter(([, key]) => keyIn(variables, key) !== undefined)
    .map(([provider, key]) => ({ provider, key }))

/** The keys that are set but belong to another provider than the chosen one, in the order in which `auto` picks. */
export const unusedKeys = (
  choice: ProviderChoice,
  variables: Variables
): ReadonlyArray<{ provider: string; key: string }> =>
  keysIn(variables).filter(({ provider }) => provider !== choice.name)

const NAMES = ProviderChoice.fields.name.literals
const HTTP = /^https?:\/\//i

const refuse = (message: string): Result.Result<never, Refused> => Result.fail(new Refused({ message }))

const nameFrom = (typed: string, variables: Variables): Result.Result<ProviderChoice["name"], Refused> => {
  const lower = typed.toLowerCase()
  if (HTTP.test(lower)) return Result.succeed("compatible")
  if (lower === "auto") return Result.succeed(keysIn(variables)[0]?.provider ?? "local")
  const name = NAMES.find((known) => known === (lower === "gemini" ? "google" : lower))
  return name ? Result.succeed(name) : refuse(`There is no provider "${typed}". ${suggest(typed, ["auto", ...NAMES])}`)
}

/** The URL is never quoted back, since it may hold a key. */
export const baseUrlFrom = (typed: string, name: ProviderChoice["name"]): Result.Result<string, Refused> => {
  const url = HTTP.test(typed) ? URL.parse(typed) : null
  if (url === null) return refuse("The provider's URL is not valid. Give one such as http://localhost:11434/v1.")
  if (url.username || url.password || url.search)
    return refuse("The provider's URL is stored with the project. Give it without a user name, password or query.")
  // Ollama and its like print their address without the path under which they serve OpenAI's API.
  return Result.succeed(url.origin + (url.pathname.replace(/(?<!\/)\/+$/, "") || (name === "compatible" ? "/v1" : "")))
}

const problemWith = (choice: ProviderChoice, variables: Variables): string | undefined => {
  const { chat_model, embedding_model, name, url } = choice
  switch (name) {
    case "local":
      return (url ?? embedding_model ?? chat_model) === undefined
        ? undefined
        : "The local provider has no URL and no choice of models. Leave them out, or name another with --provider."
    case "agent":
      return (url ?? embedding_model) === undefined
        ? undefined
        : "The agent provider has no URL, and embeds locally. Leave out --provider-url and --embedding-model."
    case "compatible":
      return url ? undefined : "The compatible provider needs a URL. Add --provider-url http://localhost:11434/v1."
    default: {
      const keys = [PROVIDER_KEYS[name], ...(name === "anthropic" && embedding_model ? [VOYAGE_KEY] : [])]
      const missing = keys.find((key) => keyIn(variables, key) === undefined)
      return missing && missingKey(missing)
    }
  }
}

/** What `init` stores. `provider` is a name, a URL, or `auto`, which is `local` when no key is set. */
export const chooseProvider = (
  asked: {
    readonly provider: string
    readonly url?: string | undefined
    readonly embedding_model?: string | undefined
    readonly chat_model?: string | undefined
  },
  variables: Variables
): Result.Result<ProviderChoice, Refused> =>
  Result.gen(function* () {
    const provider = asked.provider.trim()
    const name = yield* nameFrom(provider, variables)
    if (HTTP.test(provider) && asked.url) return yield* refuse("There are two provider URLs. Leave out --provider-url.")
    const url = HTTP.test(provider) ? provider : asked.url?.trim()
    const embedding_model = asked.embedding_model?.trim()
    const chat_model = asked.chat_model?.trim()
    const choice: ProviderChoice = {
      name,
      ...(url ? { url: yield* baseUrlFrom(url, name) } : {}),
      ...(embedding_model ? { embedding_model } : {}),
      ...(chat_model ? { chat_model } : {}),
      ...(name === "anthropic" && keyIn(variables, VOYAGE_KEY) === undefined ? { local_embeddings: true } : {})
    }
    const problem = problemWith(choice, variables)
    return problem === undefined ? choice : yield* refuse(problem)
  })
