/** `rick/testing`: parts for `Rick.layer` that need no agent, file or model. */
import { Effect, type FileSystem, Layer } from "effect"
import { crc32 } from "node:zlib"
import type { StoreFailed } from "./domain/errors.ts"
import * as ScriptedBackends from "./layers/agent/ScriptedBackends.ts"
import * as SqliteEventStore from "./layers/store/SqliteEventStore.ts"
import type { Backends } from "./services/agent/Backends.ts"
import { EmbeddingProvider } from "./services/memory/EmbeddingProvider.ts"
import type { EventStore } from "./services/run/EventStore.ts"

export type { Script, Turn } from "./layers/agent/ScriptedBackends.ts"

/** For `backends`: every agent call does what the script says. */
export const scriptedBackends: (
  script: ScriptedBackends.Script
) => Layer.Layer<Backends, never, FileSystem.FileSystem> = ScriptedBackends.layer

/** For `eventStore`: the real SQLite store on `:memory:`, empty each time that it is built. */
export const inMemoryStore: Layer.Layer<EventStore, StoreFailed, FileSystem.FileSystem> = SqliteEventStore.layer(
  SqliteEventStore.IN_MEMORY
)

const WIDTH = 1024

const vectorOf = (text: string): Float32Array => {
  const vector = new Float32Array(WIDTH)
  for (const word of text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [""]) vector[crc32(word) % WIDTH] = 1
  const length = Math.hypot(...vector)
  return vector.map((value) => value / length)
}

/** For `embeddings`: loads no model. Texts are alike as far as they share words. */
export const fastEmbeddings: Layer.Layer<EmbeddingProvider> = Layer.succeed(EmbeddingProvider, {
  model: `testing:words:${WIDTH}`,
  hosted: false,
  batch: 100,
  unrelatedBelow: 0.2,
  embed: (texts) => Effect.sync(() => texts.map(vectorOf))
})
