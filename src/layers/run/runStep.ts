/** Runs one attempt of a step, and turns however it ends into an outcome. */
import { Cause, Effect, Result, type Scope } from "effect"
import { redact } from "../../domain/capture/redact.ts"
import type { Outcome } from "../../domain/run/commands.ts"
import { owesHint } from "../../domain/run/ready.ts"
import { clip, headline, shortId } from "../../domain/text.ts"
import { TrackerFailed } from "../../domain/tracker/failure.ts"
import { resolveStep } from "../../domain/workflow/resolve.ts"
import {
  type Handlers,
  NeedsPerson,
  type StepContext,
  type StepError,
  StepFailed,
  type StepResult,
  StepWaits,
  StepYields
} from "../../services/run/Handlers.ts"

export interface Ending {
  readonly outcome: Outcome
  readonly output?: string | undefined
}

const MESSAGE_BUDGET = 8000

/** Redacted before it is cut, so that no secret is cut into a shape that the rules miss. */
const summarize = (text: string): string => {
  const start = text.trimStart().split("\n", 1)[0] ?? ""
  return headline(start.length <= 200 ? start : redact(start.slice(0, 600)), 200)
}

const failed = (error: string, transient = false): Ending => ({
  outcome: { type: "failed", error: clip(error, MESSAGE_BUDGET), transient }
})

const completed = (handlers: Handlers["Service"], { add, output, summary, ...rest }: StepResult): Ending => {
  const steps = Result.all(Object.entries(add?.steps ?? {}).map(([id, file]) => resolveStep(id, file, handlers)))
  if (Result.isFailure(steps)) return failed(steps.failure.message)
  const addition = add && { steps: steps.success, before: add.before ?? [] }
  return { outcome: { type: "completed", ...rest, summary: summarize(summary ?? output ?? ""), add: addition }, output }
}

const consequenceOf = ({ kind, message, until }: TrackerFailed): StepError => {
  if (until !== undefined) return new StepWaits({ message, until })
  return kind === "auth"
    ? new NeedsPerson({ message })
    : new StepFailed({ message, transient: kind === "transient" || kind === "conflict" })
}

const stopped = ({ run, step }: StepContext, cause: StepError): Ending => {
  const error = cause instanceof TrackerFailed ? consequenceOf(cause) : cause
  if (error instanceof StepWaits) {
    const until = new Date(error.until).toISOString()
    return { outcome: { type: "waiting", wait: { reason: error.message, until, backend: error.backend } } }
  }
  if (error instanceof StepYields) return { outcome: { type: "interrupted", reason: error.message } }
  if (error instanceof NeedsPerson) {
    const reason = `${step.id}: ${clip(error.message, MESSAGE_BUDGET)} Then continue with \`rick resume ${shortId(run.id)}\`.`
    return { outcome: { type: "blocked", reason } }
  }
  return failed(error.message, error instanceof StepFailed && error.transient)
}

const attempt = (
  handlers: Handlers["Service"],
  context: StepContext
): Effect.Effect<Ending, StepError, Scope.Scope> => {
  const handler = handlers.get(context.step.uses)
  const hint = owesHint(context.step) ? handler?.hint?.(context) : undefined
  if (handler === undefined || (owesHint(context.step) && hint === undefined)) {
    return new NeedsPerson({ message: `This process has no handler "${context.step.uses}". Start one that has.` })
  }
  return hint
    ? Effect.map(hint, (said) => ({ outcome: { type: "hinted", hint: said } }))
    : Effect.map(handler.run(context), (result) => completed(handlers, result))
}

export const runStep = (handlers: Handlers["Service"], context: StepContext): Effect.Effect<Ending> =>
  Effect.suspend(() => attempt(handlers, context)).pipe(
    Effect.scoped,
    Effect.catch((error) => Effect.succeed(stopped(context, error))),
    // An interruption from outside never gets here, so this is a defect, or a handler that interrupted itself.
    Effect.catchCause((cause) =>
      Effect.as(context.log(Cause.pretty(cause)), failed(`Unexpected error: ${headline(Cause.pretty(cause), 300)}`))
    )
  )
