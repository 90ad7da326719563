/** Starts or refreshes a project's memory: its name, and what the scanner finds. */
import { Array as Arr, Effect } from "effect"
import { redact } from "../../domain/capture/redact.ts"
import { idOf } from "../../domain/memory/classify.ts"
import { MemoryStore } from "../../services/memory/MemoryStore.ts"
import { Project } from "../../services/memory/Project.ts"
import { Recorder } from "../../services/memory/Recorder.ts"
import { scan } from "./scan/scan.ts"

export interface Setup {
  readonly name?: string | undefined
  readonly description?: string | undefined
}

export const setUp = Effect.fnUntraced(function* ({ description, name }: Setup) {
  const store = yield* MemoryStore
  const recorder = yield* Recorder
  const { checkout, provider, root } = yield* Project
  if (name) yield* store.set("name", redact(name))
  if (description) yield* store.set("description", redact(description))

  const { commits, drafts, files } = yield* scan(checkout)
  const remembered = yield* Effect.forEach(Arr.chunksOf(drafts, 100), recorder.remember)
  const added = new Set(remembered.flat().map(({ id }) => id))
  // A rule whose wording or place has changed is no less superseded.
  for (const { relation, to } of yield* store.edges.touching([...added])) {
    if (relation === "supersedes" && added.has(to)) yield* store.chunks.update(to, { state: "superseded" })
  }
  // What the project no longer says is taken out. History stays true.
  const current = new Set(drafts.map(({ key }) => idOf(key)))
  yield* store.chunks.remove(
    (yield* store.chunks.idsFrom("scanner")).flatMap(({ id, kind }) =>
      current.has(id) || kind === "commit" ? [] : [id]
    )
  )
  return { project: root, provider, files, commits, added: added.size }
})
