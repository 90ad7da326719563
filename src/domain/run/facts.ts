/** Facts that several of the decider's rules state in the same way. */
import { plural, shortId } from "../text.ts"
import type { Attempt } from "./commands.ts"
import type { Fact } from "./events.ts"
import { maxIterations, type Run, type StepState, stepsThatAre } from "./run.ts"

export const attemptOf = (step: StepState): Attempt => ({ persona: step.id, round: step.round, attempt: step.attempt })

export const endOf = (step: StepState): Attempt & { readonly started_at: string } => ({
  ...attemptOf(step),
  started_at: step.started_at ?? ""
})

export const RESTARTED = "Rick was restarted"

export const interrupted = (step: StepState, reason: string): Fact => ({
  type: "persona.interrupted",
  payload: { ...endOf(step), reason }
})

export const interruptAll = (run: Run, reason: string): ReadonlyArray<Fact> =>
  stepsThatAre(run, "running").map((step) => interrupted(step, reason))

export const failRun = (run: Run, reason: string): ReadonlyArray<Fact> => [
  ...interruptAll(run, "The run failed"),
  { type: "workflow.failed", payload: { reason } }
]

export const limitReason = (run: Run, what: string, command: "resume" | "retry"): string =>
  `${what} after ${plural(run.round, "round")} (max_iterations is ${maxIterations(run)}). ` +
  `Allow one more with \`rick ${command} ${shortId(run.id)}\`.`
