import { Context, type Effect } from "effect"
import type { ProviderFailed } from "../../domain/memory/provider.ts"

/** Turns text into vectors. Providing it loads no model and sends nothing: that waits for the first call. */
export class EmbeddingProvider extends Context.Service<
  EmbeddingProvider,
  {
    /** Names the model and whatever else shapes its vectors. Vectors under different names are never compared. */
    readonly model: string
    /** Its calls leave this machine, so they are counted, capped and spaced out. */
    readonly hosted: boolean
    /** How many texts the queue hands over at a time. */
    readonly batch: number
    /** The cosine similarity below which two texts have nothing to do with each other. */
    readonly unrelatedBelow: number
    /** One vector per text, in order, off the main thread. Takes any number of texts of any length, and cuts and splits them. */
    embed(
      texts: ReadonlyArray<string>,
      as: "query" | "document"
    ): Effect.Effect<ReadonlyArray<Float32Array>, ProviderFailed>
  }
>()("rick/EmbeddingProvider") {}
