import { Context, type Effect, Schema, type Scope } from "effect"
import type { Usage } from "../../domain/agent/usage.ts"
import type { Refused, SandboxUnavailable, StoreFailed } from "../../domain/errors.ts"
import type { Said } from "../../domain/external/registration.ts"
import type { Hint } from "../../domain/review/hint.ts"
import type { Dispute } from "../../domain/review/ledger.ts"
import type { Verdict } from "../../domain/review/verdict.ts"
import type { Note, Rebase, Skip } from "../../domain/run/commands.ts"
import type { Plan } from "../../domain/run/plan.ts"
import type { Run, StepState } from "../../domain/run/run.ts"
import type { Publication, Subject } from "../../domain/tracker/subject.ts"
import type { Step, StepFile } from "../../domain/workflow/definition.ts"
import type { Traits } from "../../domain/workflow/resolve.ts"

/** The step could not do its job. A transient failure is tried again. */
export class StepFailed extends Schema.TaggedError<StepFailed>()("StepFailed", {
  message: Schema.String,
  transient: Schema.optional(Schema.Boolean)
}) {}

/** The step runs again at `until`, an ISO time, across restarts. With `backend`, no run uses that backend before then. */
export class StepWaits extends Schema.TaggedError<StepWaits>()("StepWaits", {
  message: Schema.String,
  until: Schema.String,
  backend: Schema.optional(Schema.String)
}) {}

/** The run pauses, and the step runs again when a person resumes it. */
export class NeedsPerson extends Schema.TaggedError<NeedsPerson>()("NeedsPerson", { message: Schema.String }) {}

/** The step gives up this attempt, and the engine decides when the next one starts. */
export class StepYields extends Schema.TaggedError<StepYields>()("StepYields", { message: Schema.String }) {}

export interface OutsideEffect<A, E, R> {
  readonly result: Schema.Codec<A, Schema.Json>
  /** Looks for the effect in the outside world. Called only when an earlier attempt may have got that far. */
  readonly find: Effect.Effect<A | undefined, E, R>
  readonly act: Effect.Effect<A, E, R>
}

export interface StepContext {
  readonly prompt: string
  /** The run as it was when this attempt started. */
  readonly run: Run
  readonly step: StepState
  /** The text of the step's persona: the one that the run pinned or, for an added step, the one on disk. */
  readonly persona: Effect.Effect<string, Refused>
  /** What the steps upstream handed on, in the workflow's order. */
  readonly inputs: Effect.Effect<ReadonlyArray<{ readonly step: Step; readonly text: string }>, StoreFailed>
  /** Shows what the step is doing now, or waiting for, and what it has spent and not yet recorded. */
  progress(activity: { readonly doing?: string; readonly waits?: boolean; readonly usage?: Usage }): Effect.Effect<void>
  /** Adds to the step's log, without waiting for the disk. */
  log(text: string, kind?: "log" | "prompt"): Effect.Effect<void>
  /** Stores usage, or the agent's conversation id. */
  record(note: Extract<Note, { type: "usage" | "conversation" }>): Effect.Effect<void, StoreFailed>
  /** Carries out an outside effect once per key, across crashes and retries. */
  once<A, E, R>(key: string, effect: OutsideEffect<A, E, R>): Effect.Effect<A, E | StoreFailed, R>
}

export interface StepResult {
  /** Handed to later steps. */
  readonly output?: string | undefined
  /** One line for the status. By default, the start of the verdict or the output. */
  readonly summary?: string | undefined
  readonly verdict?: Verdict | undefined
  /** The tree now in the workspace. From a judge or committer, a tree other than the run's is judged afresh. */
  readonly tree?: string | undefined
  readonly workspace?: string | undefined
  readonly disputes?: ReadonlyArray<Dispute> | undefined
  readonly commit?: { readonly branch: string; readonly commit: string } | undefined
  readonly published?: Publication | undefined
  /** The remote has moved. The workspace now holds the change on top of it, to be judged again. */
  readonly rebase?: Rebase | undefined
  /** Later steps that have nothing to do. No judge can be skipped unless the commit is. */
  readonly skip?: Skip | undefined
  /** Context for later agents, and events for external handlers. */
  readonly said?: ReadonlyArray<Said> | undefined
  /** New steps, which run after this one and before the steps in `before`. */
  readonly add?:
    | { readonly steps: Readonly<Record<string, StepFile>>; readonly before?: ReadonlyArray<string> }
    | undefined
}

/**
 * `StepFailed`, `StepWaits`, `StepYields` and `NeedsPerson` mean what they say. A `TrackerFailed` pauses the run, waits or is
 * tried again, as its kind suggests. Any other error fails the step with its message.
 */
export interface StepError {
  readonly message: string
}

/** Does one kind of step. It keeps no state, and neither stores nor publishes events. */
export interface Handler<R = never> extends Traits {
  readonly name: string
  /** The plan must name a repository. */
  readonly needsRepo?: boolean | undefined
  /** What the run must be about. The planner looks it up, and pins it as the plan's `subject`. */
  readonly about?: Subject["kind"] | undefined
  /** What the workflow is to do with its subject, for the run's prompt. */
  readonly task?: string | undefined
  /** Once, after every `prepare` and before the run is stored: asks outside services whether the step could do its job. */
  preflight?(plan: Plan, step: Step): Effect.Effect<void, StepError, R>
  /** Before a run starts or resumes: refuses what would fail later, and fills in the settings that the step needs. */
  prepare?(plan: Plan, step: Step): Effect.Effect<Plan, Refused | SandboxUnavailable, R>
  /** For a step with `hint`: what it means to do, asked before `run`. */
  hint?(context: StepContext): Effect.Effect<Hint, StepError, R | Scope.Scope>
  run(context: StepContext): Effect.Effect<StepResult, StepError, R | Scope.Scope>
}

/** The handlers that steps can use, by name. */
export class Handlers extends Context.Service<Handlers, ReadonlyMap<string, Handler>>()("rick/Handlers") {}
