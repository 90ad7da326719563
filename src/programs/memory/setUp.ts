/** Starts or refreshes a project's memory: its name, its provider, and what the scanner finds. */
import { Array as Arr, Effect, Schema } from "effect"
import { redact } from "../../domain/capture/redact.ts"
import type { StoreFailed } from "../../domain/errors.ts"
import { idOf } from "../../domain/memory/classify.ts"
import { LOCAL, ProviderChoice } from "../../domain/memory/provider.ts"
import { MemoryStore } from "../../services/memory/MemoryStore.ts"
import { Project } from "../../services/memory/Project.ts"
import { Recorder } from "../../services/memory/Recorder.ts"
import { scan } from "./scan/scan.ts"

export const providerInUse: Effect.Effect<ProviderChoice, StoreFailed, MemoryStore> = Effect.map(
  MemoryStore.use((store) => store.get("provider")),
  (stored) => (stored === undefined ? LOCAL : Schema.decodeSync(Schema.fromJsonString(ProviderChoice))(stored))
)

export interface Setup {
  readonly name?: string | undefined
  readonly description?: string | undefined
  /** Left as it is when absent. */
  readonly choice?: ProviderChoice | undefined
}

export const setUp = Effect.fnUntraced(function* ({ choice, description, name }: Setup) {
  const store = yield* MemoryStore
  const recorder = yield* Recorder
  const { checkout, root } = yield* Project
  if (name) yield* store.set("name", redact(name))
  if (description) yield* store.set("description", redact(description))
  if (choice) yield* store.set("provider", JSON.stringify(choice))

  const { commits, drafts, files } = yield* scan(checkout)
  const added = yield* Effect.forEach(Arr.chunksOf(drafts, 100), recorder.remember)
  // What the project no longer says is taken out. History stays true.
  const current = new Set(drafts.map(({ key }) => idOf(key)))
  yield* store.chunks.remove(
    (yield* store.chunks.idsFrom("scanner")).flatMap(({ id, kind }) =>
      current.has(id) || kind === "commit" ? [] : [id]
    )
  )
  return { project: root, provider: yield* providerInUse, files, commits, added: added.flat().length }
})
