import { Context, type Effect, type Scope } from "effect"
import type { Refused, StoreFailed } from "../../domain/errors.ts"
import type { Briefer } from "./Briefer.ts"
import type { ChatModel } from "./ChatModel.ts"
import type { EmbeddingProvider } from "./EmbeddingProvider.ts"
import type { MemoryStore } from "./MemoryStore.ts"
import type { Project } from "./Project.ts"
import type { Recorder } from "./Recorder.ts"

export type Memory = Project | MemoryStore | Recorder | Briefer | EmbeddingProvider | ChatModel

/** Every project's memory, each opened when it is needed and shared within the process. */
export class Memories extends Context.Service<
  Memories,
  {
    /** Without `create`, a project that has no memory is refused with a list of those that do. */
    open(
      project: Project["Service"],
      create?: boolean
    ): Effect.Effect<Context.Context<Memory>, Refused | StoreFailed, Scope.Scope>
    /** Whether this process is now the one that watches the project's files. It stays so until the scope closes or it dies. */
    claimWatch(project: Project["Service"]): Effect.Effect<boolean, never, Scope.Scope>
  }
>()("rick/Memories") {}
