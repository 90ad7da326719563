/** Opens each project's memory from its `.simple-rick/`, with the models that it has chosen. */
import { Context, Effect, FileSystem, Layer, LayerMap, Schema } from "effect"
import { basename, dirname, join } from "node:path"
import { MEMORY_DIRECTORY, SPOOL_DIRECTORY } from "../../domain/capture/turn.ts"
import { Refused, StoreFailed } from "../../domain/errors.ts"
import { LOCAL, ProviderChoice } from "../../domain/memory/provider.ts"
import type { ChatModel } from "../../services/memory/ChatModel.ts"
import type { EmbeddingProvider } from "../../services/memory/EmbeddingProvider.ts"
import { Memories } from "../../services/memory/Memories.ts"
import { MemoryStore } from "../../services/memory/MemoryStore.ts"
import { Project } from "../../services/memory/Project.ts"
import { Environment } from "../../services/system/Environment.ts"
import { holdLock } from "../store/fileLock.ts"
import * as SqliteMemoryStore from "./SqliteMemoryStore.ts"
import * as StoreBriefer from "./StoreBriefer.ts"
import * as StoreRecorder from "./StoreRecorder.ts"

const KEPT_OPEN = { idleTimeToLive: "2 minutes" } as const
const decodeChoice = Schema.decodeSync(Schema.fromJsonString(ProviderChoice))

type Models<R> = (choice: ProviderChoice) => Layer.Layer<EmbeddingProvider | ChatModel, never, R>

const make = Effect.fnUntraced(function* <R>(modelsFor: Models<R>) {
  const fs = yield* FileSystem.FileSystem
  const { home } = yield* Environment
  const registry = join(home, "projects")
  const stores = yield* LayerMap.make(
    (directory: string) =>
      Layer.mergeAll(StoreRecorder.layer(directory), StoreBriefer.layer(basename(dirname(directory)))).pipe(
        Layer.provideMerge(SqliteMemoryStore.layer(join(directory, "simple-rick.db")))
      ),
    KEPT_OPEN
  )
  const models = yield* LayerMap.make((choice: string) => modelsFor(decodeChoice(choice)), KEPT_OPEN)

  const known = fs.readFileString(registry).pipe(
    Effect.flatMap((text) =>
      Effect.filter([...new Set(text.split("\n").filter(Boolean))], (root) => fs.exists(join(root, MEMORY_DIRECTORY)))
    ),
    Effect.orElseSucceed((): ReadonlyArray<string> => [])
  )

  const create = Effect.fnUntraced(
    function* ({ directory, root }: Project["Service"]) {
      yield* fs.makeDirectory(join(directory, SPOOL_DIRECTORY), { recursive: true, mode: 0o700 })
      yield* fs.writeFileString(join(directory, ".gitignore"), "*\n")
      if ((yield* known).includes(root)) return
      yield* fs.makeDirectory(home, { recursive: true, mode: 0o700 })
      yield* fs.writeFileString(registry, `${root}\n`, { flag: "a" })
    },
    Effect.mapError(
      ({ message }) =>
        new StoreFailed({ message: `Cannot create the memory: ${message}. Check that the project is writable.` })
    )
  )

  return Memories.of({
    open: Effect.fnUntraced(function* (project, shouldCreate) {
      if (shouldCreate) yield* create(project)
      else if (!(yield* Effect.orElseSucceed(fs.exists(project.directory), () => false))) {
        const others = (yield* known).join(", ") || "none yet"
        const message = `${project.root} has no memory. Start one with \`rick init\` or simple_rick_init, or name another project. Known projects: ${others}.`
        return yield* new Refused({ message })
      }
      // A failure is not remembered, so a database that has been mended opens at the next call.
      const opened = yield* Effect.onError(stores.contextEffect(project.directory), () =>
        stores.invalidate(project.directory)
      )
      // Read each time, because another process may have changed it.
      const choice = (yield* Context.get(opened, MemoryStore).get("provider")) ?? JSON.stringify(LOCAL)
      return Context.add(Context.merge(opened, yield* models.contextEffect(choice)), Project, project)
    }),
    claimWatch: ({ directory }) =>
      Effect.isSuccess(holdLock(join(directory, "watcher.lock"), "Another process watches this project."))
  })
})

export const layer = <R>(modelsFor: Models<R>): Layer.Layer<Memories, never, R | FileSystem.FileSystem | Environment> =>
  Layer.effect(Memories, make(modelsFor))
