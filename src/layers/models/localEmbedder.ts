/** Embeddings from MiniLM, on this machine. */
import { type Duration, Effect, type Scope, Semaphore } from "effect"
import type { ProviderFailed } from "../../domain/memory/provider.ts"
import type { EmbeddingProvider } from "../../services/memory/EmbeddingProvider.ts"
import { type MinilmThread, startThread, threadFailed } from "./minilmThread.ts"

/** Time grows with length, and a chunk says what it is about at its start. */
const MAX_TOKENS = 128
/** The tokenizer reads all that it is given before it truncates. */
const MAX_CHARACTERS = 2000

/** `idle` is how long the model stays in memory after its last use. */
export const localEmbedder = Effect.fnUntraced(function* (
  idle: Duration.Input = "1 minute"
): Effect.fn.Return<EmbeddingProvider["Service"], never, Scope.Scope> {
  let thread: MinilmThread | undefined
  yield* Effect.addFinalizer(() => thread?.stop ?? Effect.void)
  const runningThread = Effect.try({
    try: () => (thread?.isRunning() ? thread : (thread = startThread(MAX_TOKENS, idle))),
    catch: threadFailed
  })
  const embedOne = (text: string): Effect.Effect<Float32Array, ProviderFailed> =>
    Effect.flatMap(runningThread, ({ embed }) => embed(text.slice(0, MAX_CHARACTERS).toWellFormed()))

  // Documents reach the thread one by one, whoever sends them, so a query waits behind one at most.
  const documents = yield* Semaphore.make(1)
  return {
    model: `local:minilm-l6-v2:${MAX_TOKENS}`,
    hosted: false,
    batch: 8,
    // Queries on other subjects score up to 0.19 against notes on software, and loose paraphrases 0.18 to 0.48.
    unrelatedBelow: 0.2,
    embed: (texts, as) =>
      Effect.forEach(texts, (text) => (as === "query" ? embedOne(text) : documents.withPermit(embedOne(text))))
  }
})
