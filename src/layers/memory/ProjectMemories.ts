/** Opens each project's memory from its `.simple-rick/`, with the models that it has chosen. */
import { Context, Effect, FileSystem, Layer, LayerMap, Schema } from "effect"
import { existsSync, lstatSync, statSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { MEMORY_DIRECTORY, RUNS_ONLY, SPOOL_DIRECTORY } from "../../domain/capture/turn.ts"
import { Refused, StoreFailed } from "../../domain/errors.ts"
import { LOCAL, ProviderChoice } from "../../domain/memory/provider.ts"
import type { ChatModel } from "../../services/memory/ChatModel.ts"
import type { EmbeddingProvider } from "../../services/memory/EmbeddingProvider.ts"
import { Memories } from "../../services/memory/Memories.ts"
import { MemoryStore } from "../../services/memory/MemoryStore.ts"
import { type Place, Project } from "../../services/memory/Project.ts"
import { Environment } from "../../services/system/Environment.ts"
import type { Git } from "../../services/workspace/Git.ts"
import { holdLock } from "../store/fileLock.ts"
import * as SqliteMemoryStore from "./SqliteMemoryStore.ts"
import * as StoreBriefer from "./StoreBriefer.ts"
import * as StoreRecorder from "./StoreRecorder.ts"

const KEPT_OPEN = { idleTimeToLive: "2 minutes" } as const
const decodeChoice = Schema.decodeSync(Schema.fromJsonString(ProviderChoice))

export const DATABASE = "simple-rick.db"
const CONSENT = "consent"

/**
 * A stranger's repository can bring a database that names a provider, and the user's key would go there. So the choice is
 * stored under the identity of a file that `init` made on this disk, which no clone or archive can reproduce.
 */
export const consentKey = ({ directory }: Place): string => {
  const { ino, mtimeNs } = lstatSync(join(directory, CONSENT), { bigint: true })
  return `provider:${ino}:${mtimeNs}`
}

const cannotWrite = ({ message }: { readonly message: string }): StoreFailed =>
  new StoreFailed({ message: `Cannot write the memory: ${message}. Check that the project is writable.` })

type Models<R> = (choice: ProviderChoice) => Layer.Layer<EmbeddingProvider | ChatModel, never, R>

const make = Effect.fnUntraced(function* <R>(modelsFor: Models<R>, brieferFor: typeof StoreBriefer.layer) {
  const fs = yield* FileSystem.FileSystem
  const { home } = yield* Environment
  const registry = join(home, "projects")
  const stores = yield* LayerMap.make((key: string) => {
    const directory = key.slice(key.indexOf("\n") + 1)
    return Layer.mergeAll(StoreRecorder.layer(directory), brieferFor(basename(dirname(directory)))).pipe(
      Layer.provideMerge(SqliteMemoryStore.layer(join(directory, DATABASE)))
    )
  }, KEPT_OPEN)
  const models = yield* LayerMap.make((choice: string) => modelsFor(decodeChoice(choice)), KEPT_OPEN)

  const known = fs.readFileString(registry).pipe(
    Effect.flatMap((text) =>
      Effect.filter([...new Set(text.split("\n").filter(Boolean))], (root) => fs.exists(join(root, MEMORY_DIRECTORY)))
    ),
    Effect.orElseSucceed((): ReadonlyArray<string> => [])
  )

  const create = Effect.fnUntraced(function* ({ directory, root }: Place, captures: boolean) {
    const isNew = !existsSync(directory)
    if (!captures && existsSync(join(directory, ".gitignore"))) return
    yield* fs.makeDirectory(join(directory, SPOOL_DIRECTORY), { recursive: true, mode: 0o700 })
    yield* fs.writeFileString(join(directory, ".gitignore"), "*\n")
    const marker = join(directory, RUNS_ONLY)
    if (captures) yield* fs.remove(marker, { force: true })
    else if (isNew) yield* fs.writeFileString(marker, "")
    if ((yield* known).includes(root)) return
    yield* fs.makeDirectory(home, { recursive: true, mode: 0o700 })
    yield* fs.writeFileString(registry, `${root}\n`, { flag: "a" })
  }, Effect.mapError(cannotWrite))

  /** Keyed by the file itself, so that a database that was replaced is never written through the old connection. */
  const openStore = Effect.fnUntraced(function* ({ directory }: Place) {
    const file = join(directory, DATABASE)
    // Opening an existing one would release this process's SQLite locks on it.
    if (!existsSync(file)) yield* Effect.mapError(fs.writeFileString(file, "", { flag: "a", mode: 0o600 }), cannotWrite)
    const key = `${statSync(file, { throwIfNoEntry: false })?.ino}\n${directory}`
    // A failure is not remembered, so a database that has been mended opens at the next call.
    return yield* Effect.onError(stores.contextEffect(key), () => stores.invalidate(key))
  })

  return Memories.of({
    known,
    open: Effect.fnUntraced(function* (project, shouldCreate) {
      if (shouldCreate) yield* create(project, shouldCreate === true)
      else if (!existsSync(project.directory)) {
        const others = (yield* known).join(", ") || "none yet"
        const message = `${project.root} has no memory. Start one with \`rick init\` or simple_rick_init, or name another project. Known projects: ${others}.`
        return yield* new Refused({ message })
      }
      const opened = yield* openStore(project)
      // Read each time, because another process may have changed it.
      const stored = existsSync(join(project.directory, CONSENT))
        ? yield* Context.get(opened, MemoryStore).get(consentKey(project))
        : undefined
      const choice = stored ?? JSON.stringify(LOCAL)
      return Context.add(Context.merge(opened, yield* models.contextEffect(choice)), Project, {
        ...project,
        provider: decodeChoice(choice)
      })
    }),
    choose: Effect.fnUntraced(function* (project, provider) {
      const marker = join(project.directory, CONSENT)
      if (!existsSync(marker)) yield* Effect.mapError(fs.writeFileString(marker, ""), cannotWrite)
      yield* Context.get(yield* openStore(project), MemoryStore).set(consentKey(project), JSON.stringify(provider))
    }, Effect.scoped),
    claimWatch: ({ directory }) =>
      Effect.isSuccess(holdLock(join(directory, "watcher.lock"), "Another process watches this project."))
  })
})

export const layer = <R>(
  modelsFor: Models<R>,
  brieferFor = StoreBriefer.layer
): Layer.Layer<Memories, never, R | Git | FileSystem.FileSystem | Environment> =>
  Layer.effect(Memories, make(modelsFor, brieferFor))
