/** The part of the engine that differs between one machine and several. `cluster.ts` has the other. */
import { type FileSystem, Layer } from "effect"
import type { StoreFailed } from "../domain/errors.ts"
import * as FiberDispatcher from "../layers/run/FiberDispatcher.ts"
import * as LocalEventBus from "../layers/run/LocalEventBus.ts"
import { ownRunCache } from "../layers/run/runCache.ts"
import * as StoredWorkflows from "../layers/run/StoredWorkflows.ts"
import type { Dispatcher } from "../services/run/Dispatcher.ts"
import type { EventBus } from "../services/run/EventBus.ts"
import type { EventStore } from "../services/run/EventStore.ts"
import type { ExternalHandlers } from "../services/run/ExternalHandlers.ts"
import type { Planner } from "../services/run/Planner.ts"
import type { Workflows } from "../services/run/Workflows.ts"
import type { Environment } from "../services/system/Environment.ts"
import type { Git } from "../services/workspace/Git.ts"
import type { Workspaces } from "../services/workspace/Workspaces.ts"

type Host = Git | Environment | FileSystem.FileSystem
type DispatcherServices = Layer.Services<typeof FiberDispatcher.layer>
type RunServices = Exclude<DispatcherServices, Workflows> | ExternalHandlers | Planner | Workspaces | Host

/** Where runs are kept, and what drives them. */
export interface Hosting<R = never, E = never> {
  readonly store: Layer.Layer<EventStore | EventBus, E | StoreFailed, R | Host>
  readonly runs: Layer.Layer<Dispatcher | Workflows, E | StoreFailed, R | RunServices>
}

export const onOneMachine = <R = never, E = never>(
  eventStore: Layer.Layer<EventStore, E | StoreFailed, R | Host>,
  dispatcher: Layer.Layer<Dispatcher, E | StoreFailed, R | DispatcherServices> = FiberDispatcher.layer
): Hosting<R, E> => ({
  store: Layer.merge(eventStore, LocalEventBus.layer),
  runs: Layer.provideMerge(dispatcher, StoredWorkflows.layer(ownRunCache))
})
