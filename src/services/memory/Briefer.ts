import { Context, type Effect } from "effect"
import type { StoreFailed } from "../../domain/errors.ts"
import type { StepBriefing, StepRequest } from "../../domain/memory/lessons/lesson.ts"

export interface BriefingRequest {
  /** What the reader is about to work on. */
  readonly focus?: string | undefined
  /** The files now being changed. */
  readonly files: ReadonlyArray<string>
  /** Closing lines on what the reader can do next. */
  readonly advice: ReadonlyArray<string>
}

/** Tells an agent what it should know before it starts, without calling a model. */
export class Briefer extends Context.Service<
  Briefer,
  {
    /** For a session in an editor, in at most 8,000 characters. */
    brief(request: BriefingRequest): Effect.Effect<string, StoreFailed>
    /** For a step of a run in the repository at `checkout`, in at most 5,000 characters. The run waits five seconds for it. */
    briefStep(checkout: string, request: StepRequest): Effect.Effect<StepBriefing, StoreFailed>
  }
>()("rick/Briefer") {}
