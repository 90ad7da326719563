/** Rick inside someone else's program: the engine and memory in one layer, with the parts that they may replace. */
import { Context, Effect, type FileSystem, Layer, Schema, type Scope, Struct } from "effect"
import { resolve } from "node:path"
import { fileURLToPath } from "node:url"
import { Refused, type StoreFailed } from "../domain/errors.ts"
import { SettingsFile } from "../domain/settings/settings.ts"
import { WorkflowFile } from "../domain/workflow/definition.ts"
import * as CliBackends from "../layers/agent/CliBackends.ts"
import * as StoreBriefer from "../layers/memory/StoreBriefer.ts"
import { localEmbedder } from "../layers/models/localEmbedder.ts"
import * as Models from "../layers/models/Models.ts"
import * as FiberDispatcher from "../layers/run/FiberDispatcher.ts"
import * as SqliteEventStore from "../layers/store/SqliteEventStore.ts"
import * as NodeEnvironment from "../layers/system/NodeEnvironment.ts"
import { noExternal } from "../programs/steps/noExternal.ts"
import type { Backends } from "../services/agent/Backends.ts"
import type { Briefer } from "../services/memory/Briefer.ts"
import { EmbeddingProvider } from "../services/memory/EmbeddingProvider.ts"
import { MemoryApi, type MemoryOperations } from "../services/memory/MemoryApi.ts"
import type { Dispatcher } from "../services/run/Dispatcher.ts"
import type { EventStore } from "../services/run/EventStore.ts"
import type { Handler } from "../services/run/Handlers.ts"
import type { Workflows } from "../services/run/Workflows.ts"
import type { Api } from "../services/system/Api.ts"
import { Environment } from "../services/system/Environment.ts"
import { engine } from "./engine.ts"
import { onOneMachine } from "./hosting.ts"
import { startMemory } from "./memory.ts"

/** Every project's memory. Each operation names its `project`, a directory, and `init` comes first. */
export class Memory extends Context.Service<Memory, MemoryOperations>()("rick/Memory") {}

/** The `db` option as an absolute path, for the default store. */
class Database extends Context.Service<Database, string | undefined>()("rick/Database") {}
/** The name of the project that a briefer is built for. */
class ProjectName extends Context.Service<ProjectName, string>()("rick/ProjectName") {}

export interface Defaults {
  /** SQLite, in the `db` file. */
  readonly eventStore: Layer.Layer<EventStore, Refused | StoreFailed, Database | FileSystem.FileSystem>
  /** The agent CLIs and `command` backends. */
  readonly backends: typeof CliBackends.layer
  /** A fiber for each step, in this process. */
  readonly dispatcher: typeof FiberDispatcher.layer
  /** MiniLM, on this machine. */
  readonly embeddings: Layer.Layer<EmbeddingProvider>
  /** Decisions, lessons and recent work from the project's memory. */
  readonly briefer: Layer.Layer<Briefer, never, ProjectName | Layer.Services<ReturnType<typeof StoreBriefer.layer>>>
}

/** Rick's own parts. To wrap one, provide it to a layer that requires the same service, and pass that as the option. */
export const defaults: Defaults = {
  eventStore: Layer.unwrap(
    Database.use((db) =>
      db
        ? Effect.succeed(SqliteEventStore.layer(db))
        : new Refused({ message: 'Rick.layer has nowhere to keep runs. Set `db` to a file, or to ":memory:".' })
    )
  ),
  backends: CliBackends.layer,
  dispatcher: FiberDispatcher.layer,
  embeddings: Layer.effect(EmbeddingProvider, localEmbedder()),
  briefer: Layer.unwrap(ProjectName.useSync(StoreBriefer.layer))
}

interface Options<H, S, B, D, M, F> {
  /** The SQLite file that keeps the runs, or `:memory:`. One process holds it at a time, and continues what is unfinished. */
  readonly db?: string
  /** A directory for workspaces, `config.yaml`, `env`, `workflows/` and `personas/`. By default they are the user's own. */
  readonly home?: string
  /** As in `config.yaml`. They outrank the user's file, and a project's file outranks them. */
  readonly settings?: Omit<typeof SettingsFile.Encoded, "notify" | "triggers">
  /** As in a workflow file. They outrank every file. */
  readonly workflows?: ReadonlyArray<typeof WorkflowFile.Encoded>
  /** One with the name of a built-in handler replaces it. */
  readonly handlers?: ReadonlyArray<H>
  readonly eventStore?: S
  /** The agents that steps ask. */
  readonly backends?: B
  readonly dispatcher?: D
  /** Used for every project, whichever provider it has chosen. */
  readonly embeddings?: M
  /** Built once for each project that is opened. */
  readonly briefer?: F
}

const Given = Schema.Struct({
  settings: Schema.optional(SettingsFile.mapFields(Struct.omit(["notify", "triggers"]))),
  workflows: Schema.optional(Schema.Array(WorkflowFile))
})

const decode = (given: typeof Given.Encoded): Effect.Effect<typeof Given.Type, Refused> =>
  Effect.mapError(
    Schema.decodeEffect(Given)(given, { onExcessProperty: "error" }),
    ({ message }) => new Refused({ message: `${message}\nCorrect the options of Rick.layer.` })
  )

const environmentAt = (home: string | undefined): Layer.Layer<Environment> => {
  // This file is two levels below the package's root, and so is the bundle that holds it.
  const own = NodeEnvironment.layer(fileURLToPath(new URL("../..", import.meta.url)))
  if (!home) return own
  const moved = Environment.useSync((each) => ({ ...each, home: resolve(home), configDir: resolve(home) }))
  return Layer.provide(Layer.effect(Environment, moved), own)
}

const memoryWith = <E, R>(
  embeddings: Layer.Layer<EmbeddingProvider, E, R> | undefined,
  briefer: Layer.Layer<Briefer, never, R | Layer.Services<Defaults["briefer"]>>
): Layer.Layer<Memory | MemoryApi, E, R | Environment> =>
  Layer.effectContext(
    Effect.gen(function* () {
      const services = Layer.succeedContext(yield* Effect.context<R>())
      const embedder = Layer.succeedContext(embeddings ? yield* Layer.build(embeddings) : Context.empty())
      const operations = yield* startMemory(
        (choice) => Layer.provideMerge(embedder, Models.layer(choice)),
        (name) => Layer.fresh(briefer).pipe(Layer.provide(Layer.succeed(ProjectName, name)), Layer.provide(services))
      )
      return Context.add(Context.make(Memory, operations), MemoryApi, { open: Effect.succeed(operations) })
    })
  )

type Provided = Workflows | Api | Memory | EventStore
type Part<Service> = Layer.Layer<Service, unknown, unknown>
/** What a replacement requires, beyond what Rick hands to its own version of that part. */
type Needs<L extends Layer.Any, Name extends keyof Defaults> = Exclude<
  Layer.Services<L>,
  Layer.Services<Defaults[Name]>
>
type HandlerNeeds<H> = H extends Handler<infer R> ? Exclude<R, Scope.Scope | Memory | EventStore | Backends> : never

/**
 * Runs and memory in this process, with no server. Closing the layer interrupts the steps that are running, and the next
 * layer on the same store continues them. What the handlers and the replaced parts require, the layer requires.
 */
export function layer<
  H extends Handler<unknown> = never,
  S extends Part<EventStore> = never,
  B extends Part<Backends> = never,
  D extends Part<Dispatcher> = never,
  M extends Part<EmbeddingProvider> = never,
  F extends Layer.Layer<Briefer, never, unknown> = never
>(
  options: Options<H, S, B, D, M, F>
): Layer.Layer<
  Provided,
  Refused | StoreFailed | Layer.Error<S | B | D | M>,
  | HandlerNeeds<H>
  | Needs<S, "eventStore">
  | Needs<B, "backends">
  | Needs<D, "dispatcher">
  | Needs<M, "embeddings">
  | Needs<F, "briefer">
>
export function layer({
  briefer = defaults.briefer,
  dispatcher,
  embeddings,
  eventStore = defaults.eventStore,
  home,
  settings,
  workflows,
  ...options
}: Options<
  Handler<unknown>,
  Part<EventStore>,
  Part<Backends>,
  Part<Dispatcher>,
  Part<EmbeddingProvider>,
  Layer.Layer<Briefer, never, unknown>
>): Part<Provided> {
  const { IN_MEMORY } = SqliteEventStore
  const db = options.db && options.db !== IN_MEMORY ? resolve(options.db) : options.db
  const runs = Effect.map(decode({ settings, workflows }), (given) =>
    engine<unknown, unknown>({
      ...options,
      ...given,
      handlers: [noExternal, ...(options.handlers ?? [])],
      db: db || IN_MEMORY,
      hosting: onOneMachine<unknown, unknown>(eventStore, dispatcher)
    })
  )
  return Layer.unwrap(runs).pipe(
    Layer.provideMerge(memoryWith<unknown, unknown>(embeddings, briefer)),
    Layer.provide([environmentAt(home), Layer.succeed(Database, db)]),
    // Two layers in one program must not share the parts that are constants.
    Layer.fresh
  )
}
