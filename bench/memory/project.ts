/** A project in a scratch directory, with memory's real operations running in this process. */
import { Effect, Layer, type Scope, Stream } from "effect"
import { execFileSync } from "node:child_process"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { startMemory } from "../../src/app/memory.ts"
import type { Hit } from "../../src/domain/api/memory.ts"
import { MEMORY_DIRECTORY } from "../../src/domain/capture/turn.ts"
import { ChatModel } from "../../src/services/memory/ChatModel.ts"
import { EmbeddingProvider } from "../../src/services/memory/EmbeddingProvider.ts"
import type { MemoryOperations } from "../../src/services/memory/MemoryApi.ts"
import { Environment } from "../../src/services/system/Environment.ts"
import { inScratch } from "../suite.ts"

export type Embedder = Effect.Effect<EmbeddingProvider["Service"], never, Scope.Scope>

export interface Project {
  readonly root: string
  readonly database: string
  readonly environment: Environment["Service"]
  readonly memory: MemoryOperations
  import(records: ReadonlyArray<object>): Promise<void>
  drain(): Promise<void>
  search(query: string, limit: number, before?: string): Promise<ReadonlyArray<Hit>>
}

export const inProject = <A>(embedder: Embedder, use: (project: Project) => Promise<A>): Promise<A> =>
  inScratch((home) => {
    const root = join(home, "project")
    const variables = { PATH: process.env.PATH ?? "", HOME: home, GIT_CONFIG_NOSYSTEM: "1" }
    execFileSync("git", ["init", "--quiet", root], { env: variables })
    const environment: Environment["Service"] = {
      home: join(home, "state"),
      configDir: join(home, "config"),
      userHome: home,
      packageDir: join(import.meta.dirname, "../.."),
      version: "0.0.0",
      cwd: root,
      variables
    }
    const models = Layer.merge(Layer.effect(EmbeddingProvider, embedder), Layer.succeed(ChatModel, { chat: undefined }))

    const projectOn = (memory: MemoryOperations): Project => ({
      root,
      database: join(root, MEMORY_DIRECTORY, "simple-rick.db"),
      environment,
      memory,
      import: (records) => {
        const file = join(home, "records.jsonl")
        writeFileSync(file, records.map((record) => JSON.stringify(record)).join("\n"))
        return Effect.runPromise(Stream.runDrain(memory.import({ project: root, file })))
      },
      drain: () => Effect.runPromise(Stream.runDrain(memory.drain({ project: root }))),
      search: async (query, limit, before) =>
        (await Effect.runPromise(memory.search({ project: root, query, limit, before }))).results
    })
    return startMemory(() => models).pipe(
      Effect.flatMap((memory) => Effect.promise(() => use(projectOn(memory)))),
      Effect.provideService(Environment, environment),
      Effect.scoped,
      Effect.runPromise
    )
  })
