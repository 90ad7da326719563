/** The engine in one process: what the server, the demo and the tests all run. */
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer, Option } from "effect"
import { randomUUID } from "node:crypto"
import type { StoreFailed } from "../domain/errors.ts"
import type { SettingsFile } from "../domain/settings/settings.ts"
import type { WorkflowFile } from "../domain/workflow/definition.ts"
import * as CliBackends from "../layers/agent/CliBackends.ts"
import * as BubblewrapConfinement from "../layers/confinement/BubblewrapConfinement.ts"
import * as ConnectedHandlers from "../layers/run/ConnectedHandlers.ts"
import * as DurableSubscribers from "../layers/run/DurableSubscribers.ts"
import * as FileCatalog from "../layers/run/FileCatalog.ts"
import * as HandlerRegistry from "../layers/run/HandlerRegistry.ts"
import * as LocalPlanner from "../layers/run/LocalPlanner.ts"
import * as LocalSandbox from "../layers/sandbox/LocalSandbox.ts"
import * as SqliteEventStore from "../layers/store/SqliteEventStore.ts"
import * as FileSettings from "../layers/system/FileSettings.ts"
import * as NodeProcesses from "../layers/system/NodeProcesses.ts"
import * as ConfluenceRest from "../layers/tracker/ConfluenceRest.ts"
import * as GitHubRest from "../layers/tracker/GitHubRest.ts"
import * as JiraRest from "../layers/tracker/JiraRest.ts"
import * as GitRemotes from "../layers/workspace/GitRemotes.ts"
import * as GitCli from "../layers/workspace/GitCli.ts"
import * as GitWorkspaces from "../layers/workspace/GitWorkspaces.ts"
import { cleanUpAfterCommit, type CleanUpServices } from "../programs/background/cleanUp.ts"
import { keepAwake } from "../programs/background/keepAwake.ts"
import { learning } from "../programs/background/learn.ts"
import { notifying } from "../programs/background/notify.ts"
import { sentinel } from "../programs/background/sentinel.ts"
import type { GrpcServices } from "../programs/grpc/session.ts"
import * as LocalApi from "../programs/operations/LocalApi.ts"
import { builtInHandlers } from "../programs/steps/builtIn.ts"
import type { StepServices } from "../programs/steps/services.ts"
import type { Backends } from "../services/agent/Backends.ts"
import { MemoryApi } from "../services/memory/MemoryApi.ts"
import type { Dispatcher } from "../services/run/Dispatcher.ts"
import type { EventStore } from "../services/run/EventStore.ts"
import type { Handler } from "../services/run/Handlers.ts"
import type { Workflows } from "../services/run/Workflows.ts"
import type { Api } from "../services/system/Api.ts"
import type { Environment } from "../services/system/Environment.ts"
import type { Processes } from "../services/system/Processes.ts"
import type { Settings } from "../services/system/Settings.ts"
import type { GitHub } from "../services/tracker/GitHub.ts"
import type { Jira } from "../services/tracker/Jira.ts"
import type { Git } from "../services/workspace/Git.ts"
import { type Hosting, onOneMachine } from "./hosting.ts"

export interface EngineOptions<R, E> {
  /** An absolute path, or `:memory:`. */
  readonly db: string
  readonly handlers?: ReadonlyArray<Handler<R>>
  readonly workflows?: ReadonlyArray<WorkflowFile>
  /** Also does what runs need when nobody is watching: notifications, clean-up, the sentinel and staying awake. */
  readonly unattended?: boolean
  readonly settings?: SettingsFile
  readonly backends?: Layer.Layer<Backends, E, NoInfer<R> | Layer.Services<typeof CliBackends.layer>>
  /** By default, SQLite in `db` and a dispatcher in this process. */
  readonly hosting?: Hosting<NoInfer<R>, E>
}

type SubscriberServices = CleanUpServices | Settings | Processes | Environment

const watchers = Layer.effectDiscard(Effect.forkScoped(Effect.all([sentinel, keepAwake], { concurrency: 2 })))

/** Runs are briefed from memory, and add to it, where a `MemoryApi` is provided to this layer. */
export const engine = <R = never, E = never>(
  options: EngineOptions<R, E>
): Layer.Layer<
  GrpcServices | Api | Workflows | Dispatcher | EventStore | Git | Settings | Backends | Jira | GitHub,
  StoreFailed | E,
  Environment | R
> => {
  const owner = options.db === SqliteEventStore.IN_MEMORY ? randomUUID() : options.db
  const system = Layer.mergeAll(NodeProcesses.layer(owner), FileSettings.layer(options.settings)).pipe(
    Layer.provideMerge(NodeServices.layer)
  )
  const stepServices = Layer.mergeAll(
    ConnectedHandlers.layer,
    GitWorkspaces.layer,
    GitRemotes.layer,
    JiraRest.layer,
    ConfluenceRest.layer,
    GitHubRest.layer,
    LocalSandbox.layer(),
    options.backends ?? CliBackends.layer
  ).pipe(
    Layer.provideMerge(BubblewrapConfinement.layer(options.db)),
    Layer.provideMerge(GitCli.layer),
    Layer.provideMerge(system)
  )
  const { runs, store }: Hosting<R, E> = options.hosting ?? onOneMachine<R, E>(SqliteEventStore.layer(options.db))
  return LocalApi.layer.pipe(
    Layer.provideMerge(
      Layer.merge(
        Layer.unwrap(
          Effect.map(Effect.serviceOption(MemoryApi), (memory) =>
            DurableSubscribers.layer<SubscriberServices>([
              ...Option.toArray(memory).map(learning),
              ...(options.unattended ? [notifying(), cleanUpAfterCommit] : [])
            ])
          )
        ),
        options.unattended ? watchers : Layer.empty
      )
    ),
    Layer.provideMerge(runs),
    Layer.provideMerge(LocalPlanner.layer),
    Layer.provideMerge(FileCatalog.layer(options.workflows)),
    Layer.provideMerge(HandlerRegistry.layer<StepServices | R>([...builtInHandlers, ...(options.handlers ?? [])])),
    Layer.provideMerge(store),
    Layer.provideMerge(stepServices)
  )
}
