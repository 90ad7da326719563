import { Context, type Effect } from "effect"
import type { Usage } from "../../domain/agent/usage.ts"

/** What a running step is doing. It is never stored. */
export interface Activity {
  /** When it last reported, in milliseconds since the epoch. */
  readonly at?: number | undefined
  readonly doing?: string | undefined
  /** `doing` says what it waits for. */
  readonly waits?: boolean | undefined
  /** Spent so far, and not yet recorded. */
  readonly usage?: Usage | undefined
}

/** Starts every step, as the state of its run allows. Providing it continues the runs that were left unfinished. */
export class Dispatcher extends Context.Service<
  Dispatcher,
  {
    activity(run: string, step: string): Activity | undefined
    /** Returns once no step of a run that has ended is still stopping. */
    whenStopped(run: string): Effect.Effect<void>
    /** Why a run's agent steps are held back by other runs, if they are. */
    whyQueued(run: string, now: string): string | undefined
    /** Some step is running. */
    readonly isWorking: Effect.Effect<boolean>
    /** No step is running, queued or waiting for a deadline. */
    readonly isIdle: Effect.Effect<boolean>
    /** Starts no more steps, and returns when none is running and every result is stored. */
    readonly drain: Effect.Effect<void>
  }
>()("rick/Dispatcher") {}
