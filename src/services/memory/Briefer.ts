import { Context, type Effect } from "effect"
import type { StoreFailed } from "../../domain/errors.ts"

export interface BriefingRequest {
  /** What the reader is about to work on. */
  readonly focus?: string | undefined
  /** The files now being changed. */
  readonly files: ReadonlyArray<string>
  /** Closing lines on what the reader can do next. */
  readonly advice: ReadonlyArray<string>
}

/** Tells an agent what it should know before it starts, in at most 8,000 characters and without calling a model. */
export class Briefer extends Context.Service<
  Briefer,
  { brief(request: BriefingRequest): Effect.Effect<string, StoreFailed> }
>()("rick/Briefer") {}
