/** The `rick` library: runs and memory in your own Effect program. */
import type { Effect, Scope } from "effect"
import { defaults, layer } from "./app/library.ts"
import type * as Handlers from "./services/run/Handlers.ts"

export const Rick: { readonly layer: typeof layer; readonly defaults: typeof defaults } = { layer, defaults }

/** Does one kind of step. A workflow's step uses the handler that has its name, or the one in its `uses`. */
export type Handler<R = never> = Handlers.Handler<R>

export const Handler = {
  /**
   * `run` may be called again after a crash or in a later round, so outside effects go through `context.once`. It may fail
   * with `StepFailed`, `StepWaits` or `NeedsPerson`; any other error fails the step with its message.
   */
  make: <R = never>(
    name: string,
    run: (context: Handlers.StepContext) => Effect.Effect<Handlers.StepResult, Handlers.StepError, R | Scope.Scope>,
    traits: Omit<Handler<R>, "name" | "run"> = {}
  ): Handler<R> => ({ ...traits, name, run })
}

// What `Rick.layer` provides.
export { Memory } from "./app/library.ts"
export { Workflows } from "./services/run/Workflows.ts"
export { Api } from "./services/system/Api.ts"

// The parts that can be replaced, and their errors.
export { AgentFailed, type AgentRequest, Backends } from "./services/agent/Backends.ts"
export { Briefer } from "./services/memory/Briefer.ts"
export { EmbeddingProvider } from "./services/memory/EmbeddingProvider.ts"
export { ProviderFailed } from "./domain/memory/provider.ts"
export { Dispatcher } from "./services/run/Dispatcher.ts"
export { Conflict, EventStore } from "./services/run/EventStore.ts"

// What a dispatcher works from.
export { ready } from "./domain/run/ready.ts"
export { EventBus } from "./services/run/EventBus.ts"

export { Refused, type RickError, StoreFailed } from "./domain/errors.ts"
export type { RunEvent } from "./domain/run/events.ts"
export type { RunStatus } from "./domain/run/status.ts"
export { NeedsPerson, type StepContext, StepFailed, type StepResult, StepWaits } from "./services/run/Handlers.ts"
