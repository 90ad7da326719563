/** Embeddings from a server: any number of texts, sent in batches that it accepts, and checked when they come back. */
import { Array, Duration, Effect } from "effect"
import { ProviderFailed } from "../../domain/memory/provider.ts"
import type { EmbeddingProvider } from "../../services/memory/EmbeddingProvider.ts"
import type { Settings } from "../../services/system/Settings.ts"
import { batchesOf, cutTo, tokensAtMost } from "./batches.ts"
import { exchange } from "./connection.ts"
import { PROTOCOLS } from "./embeddingProtocols.ts"
import { type Chosen, type EmbeddingApi, traitsOf } from "./providers.ts"

type Embed = EmbeddingProvider["Service"]["embed"]

/** Someone is waiting for a query, and search can go on by keywords. */
const DEADLINES = { query: Duration.seconds(15), document: Duration.minutes(2) }

/** Every model takes this many tokens, so a refusal of fewer is not about size. */
const SURELY_FITS = 128

const unit = (values: ReadonlyArray<number>): Float32Array => {
  const length = Math.sqrt(values.reduce((sum, value) => sum + value * value, 0)) || 1
  return Float32Array.from(values, (value) => value / length)
}

export const httpEmbedder = (api: Chosen<EmbeddingApi>, settings: Settings["Service"]): Embed => {
  const traits = traitsOf(api.model)
  const limits = { ...api, tokensEach: traits.tokensEach ?? api.tokensEach }
  /** An unknown model is held to the width of its first good answer. */
  let width = api.dimensions ?? traits.width

  const checked = (vectors: ReadonlyArray<ReadonlyArray<number>>, count: number): ReturnType<Embed> => {
    const wrong = (what: string): ProviderFailed =>
      new ProviderFailed({ message: `${api.server.title} returned ${what}. Check that it serves "${api.model}".` })
    if (vectors.length !== count) return wrong(`${vectors.length} vectors for ${count} texts`)
    const expected = width ?? vectors[0]?.length
    const odd = vectors.find(({ length }) => length === 0 || length !== expected)
    if (odd) return wrong(odd.length === 0 ? "an empty vector" : `a vector of ${odd.length} numbers, not ${expected}`)
    width = expected
    return Effect.succeed(vectors.map(unit))
  }

  const inTurn = (batches: ReadonlyArray<ReadonlyArray<string>>, as: Parameters<Embed>[1]): ReturnType<Embed> =>
    Effect.map(
      Effect.forEach(batches, (batch) => send(batch, as)),
      Array.flatten
    )

  // Published limits are sometimes wrong, and those of the user's own server are unknown.
  const send: Embed = (texts, as) =>
    exchange(api, settings, DEADLINES[as], (connection) => PROTOCOLS[api.protocol](connection, api, texts, as)).pipe(
      Effect.flatMap((vectors) => checked(vectors, texts.length)),
      Effect.catchTag("TooLarge", ({ message }) => {
        if (texts.length > 1) return inTurn(Array.split(texts, 2), as)
        const [text = ""] = texts
        const tokens = tokensAtMost(text)
        return tokens > SURELY_FITS ? send([cutTo(text, tokens >> 1)], as) : new ProviderFailed({ message })
      })
    )

  return (texts, as) => {
    // An empty text is refused, and takes its whole batch with it.
    const inputs = texts.map((text) => (traits.prefixes?.[as] ?? "") + (text.trim() || "empty"))
    return inTurn(batchesOf(inputs, limits), as)
  }
}
