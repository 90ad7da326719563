import { Context, type Effect, type Scope } from "effect"
import type { Refused, StoreFailed } from "../../domain/errors.ts"
import type { ProviderChoice } from "../../domain/memory/provider.ts"
import type { Briefer } from "./Briefer.ts"
import type { ChatModel } from "./ChatModel.ts"
import type { EmbeddingProvider } from "./EmbeddingProvider.ts"
import type { MemoryStore } from "./MemoryStore.ts"
import type { Place, Project } from "./Project.ts"
import type { Recorder } from "./Recorder.ts"

export type Memory = Project | MemoryStore | Recorder | Briefer | EmbeddingProvider | ChatModel

/** Every project's memory, each opened when it is needed and shared within the process. */
export class Memories extends Context.Service<
  Memories,
  {
    /**
     * Without `create`, a project that has no memory is refused with a list of those that do. One that is created
     * "for-runs" takes in nothing from hooks or the watcher until it is opened with `true`.
     */
    open(
      project: Place,
      create?: boolean | "for-runs"
    ): Effect.Effect<Context.Context<Memory>, Refused | StoreFailed, Scope.Scope>
    /** The roots of the projects whose memory this user has made, and that still have it. */
    readonly known: Effect.Effect<ReadonlyArray<string>>
    /** Stores the choice for this copy of the memory only. One that arrives by a clone or a copy is local again. */
    choose(project: Place, provider: ProviderChoice): Effect.Effect<void, Refused | StoreFailed>
    /** Whether this process is now the one that watches the project's files. It stays so until the scope closes or it dies. */
    claimWatch(project: Place): Effect.Effect<boolean, never, Scope.Scope>
  }
>()("rick/Memories") {}
