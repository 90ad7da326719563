import { Context, type Effect } from "effect"
import type { Refused, RickError, StoreFailed } from "../../domain/errors.ts"
import type { Command, Control } from "../../domain/run/commands.ts"
import type { Source } from "../../domain/run/events.ts"
import type { LogText } from "../../domain/run/logText.ts"
import type { StartRequest } from "../../domain/run/plan.ts"
import type { Run } from "../../domain/run/run.ts"
import type { RunStatus } from "../../domain/run/status.ts"

export interface Transaction {
  readonly source: Source
  /** A transaction from an operator that repeats an earlier one's id changes nothing. */
  readonly id?: string | undefined
  /** Decided in order. A function sees the run as the commands before it left it. */
  readonly commands: ReadonlyArray<Command | ((run: Run, now: string) => Command)>
  readonly texts?: ReadonlyArray<LogText> | undefined
}

/** Looks for a run that makes a new one needless. */
export type Rival = Effect.Effect<RunStatus | undefined, Refused | StoreFailed>

/** The life of runs: every change to one is decided, stored and published here. It starts no step. */
export class Workflows extends Context.Service<
  Workflows,
  {
    /**
     * Refuses before anything is stored or spent. With an `id` that is taken, returns that run, and likewise one that
     * `unless` finds. Starts for one ticket take turns, so `unless` sees any that this node was asked for first.
     */
    start(request: StartRequest, id?: string, unless?: Rival): Effect.Effect<RunStatus, RickError>
    /** Returns once the change is stored. */
    control(run: string, control: Control, commandId?: string): Effect.Effect<RunStatus, RickError>
    /** Returns when the run has ended or is paused. */
    wait(run: string): Effect.Effect<RunStatus, Refused | StoreFailed>
    get(run: string): Effect.Effect<Run, Refused | StoreFailed>
    /** Stores what the commands lead to, all or nothing. A run's transactions never overlap. */
    transact(run: string, transaction: Transaction): Effect.Effect<Run, Refused | StoreFailed>
  }
>()("rick/Workflows") {}
