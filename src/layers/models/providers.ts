/** The providers that are reached over HTTP: where they are, their default models and their limits. */
import { PROVIDER_KEYS, type ProviderChoice, VOYAGE_KEY } from "../../domain/memory/provider.ts"

export interface Server {
  /** As messages name it. */
  readonly title: string
  readonly url?: string
  /** A variable that replaces `url`. */
  readonly urlVariable?: string
  /** The variable that holds its key. Without one, no key is sent. */
  readonly key?: string
}

export interface Limits {
  readonly inputs: number
  readonly tokensEach: number
  readonly tokensPerCall: number
}

export interface EmbeddingApi extends Limits {
  readonly server: Server
  readonly protocol: "openai" | "google" | "voyage"
  readonly model?: string
  /** The width to ask for, where the model's own is wasteful. */
  readonly dimensions?: number
  /** An estimate from the model family's usual range of scores. Only the local model's is measured. */
  readonly unrelatedBelow: number
}

export interface ChatApi {
  readonly server: Server
  /** Where OpenAI's API lies under the server's URL. */
  readonly path?: string
  readonly model?: string
}

const openai: Server = {
  title: "OpenAI",
  url: "https://api.openai.com/v1",
  urlVariable: "OPENAI_BASE_URL",
  key: PROVIDER_KEYS.openai
}
const google: Server = {
  title: "Google",
  url: "https://generativelanguage.googleapis.com/v1beta",
  key: PROVIDER_KEYS.google
}
const mistral: Server = { title: "Mistral", url: "https://api.mistral.ai/v1", key: PROVIDER_KEYS.mistral }
const anthropic: Server = { title: "Anthropic", url: "https://api.anthropic.com/v1", key: PROVIDER_KEYS.anthropic }
const voyage: Server = { title: "Voyage", url: "https://api.voyageai.com/v1", key: VOYAGE_KEY }
const compatible: Server = { title: "The model server" }

/** An API that is absent, or has no model, means local embeddings and no chat over HTTP. */
export const PROVIDERS: Readonly<
  Record<ProviderChoice["name"], { readonly embeddings?: EmbeddingApi; readonly chat?: ChatApi }>
> = {
  local: {},
  agent: {},
  openai: {
    chat: { server: openai, model: "gpt-6-luna" },
    embeddings: {
      server: openai,
      protocol: "openai",
      model: "text-embedding-3-small",
      inputs: 2048,
      tokensEach: 8192,
      tokensPerCall: 300_000,
      unrelatedBelow: 0.2
    }
  },
  google: {
    chat: { server: google, path: "/openai", model: "gemini-3.5-flash-lite" },
    embeddings: {
      server: google,
      protocol: "google",
      model: "gemini-embedding-2",
      dimensions: 768,
      inputs: 100,
      tokensEach: 8192,
      tokensPerCall: Infinity,
      unrelatedBelow: 0.55
    }
  },
  mistral: {
    chat: { server: mistral, model: "mistral-small-2603" },
    embeddings: {
      server: mistral,
      protocol: "openai",
      model: "mistral-embed",
      inputs: 512,
      tokensEach: 8192,
      tokensPerCall: 16_000,
      unrelatedBelow: 0.6
    }
  },
  anthropic: {
    chat: { server: anthropic, model: "claude-haiku-5-5" },
    embeddings: {
      server: voyage,
      protocol: "voyage",
      model: "voyage-4-lite",
      inputs: 1000,
      tokensEach: 32_000,
      // The large models' limit, which suits them all.
      tokensPerCall: 120_000,
      unrelatedBelow: 0.3
    }
  },
  compatible: {
    chat: { server: compatible },
    embeddings: {
      server: compatible,
      protocol: "openai",
      inputs: 32,
      tokensEach: 2048,
      tokensPerCall: 16_000,
      unrelatedBelow: 0.3
    }
  }
}

/** What is particular to an embedding model, whoever serves it. */
export interface Traits {
  readonly prefixes?: { readonly query: string; readonly document: string }
  /** Google's older model is told what a text is for by a parameter, which the newer one ignores. */
  readonly taskType?: boolean
  readonly tokensEach?: number
  readonly width?: number
}

const TRAITS: ReadonlyArray<readonly [model: RegExp, Traits]> = [
  [/^text-embedding-3-small$/, { width: 1536 }],
  [/^text-embedding-3-large$/, { width: 3072 }],
  [/^mistral-embed$/, { width: 1024 }],
  [/^voyage-(code-)?4/, { width: 1024 }],
  [/gemini-embedding-001/, { taskType: true, tokensEach: 2048 }],
  [
    /gemini-embedding-2|embeddinggemma/i,
    { prefixes: { query: "task: search result | query: ", document: "title: none | text: " } }
  ],
  [/nomic-embed-text/i, { prefixes: { query: "search_query: ", document: "search_document: " } }]
]

export const traitsOf = (model: string): Traits => TRAITS.find(([pattern]) => pattern.test(model))?.[1] ?? {}

/** An API with the model and address that the project chose. */
export type Chosen<Api> = Api & {
  readonly model: string
  readonly url: string | undefined
  /** The setting that chose them, if `rick init` did not. */
  readonly chosenBy?: string | undefined
}
