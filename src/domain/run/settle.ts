/** What follows from a run's state with no one asking: its end, a round of feedback, or a request for approval. */
import { shortId } from "../text.ts"
import { downstream, upstream } from "../workflow/graph.ts"
import type { Fact } from "./events.ts"
import { failRun, limitReason } from "./facts.ts"
import { needsApproval, unblocked } from "./ready.ts"
import { isActive, isAtLimit, isDone, isOver, type Run, type StepState, stepsThatAre } from "./run.ts"

/** Who answers a step's failing verdict. An editor answers its own, and the last editor answers the committer's. */
export const targetOf = (run: Run, step: StepState): string | undefined => {
  if (step.feedback_to !== undefined) return step.feedback_to
  if (step.role === "edit") return step.id
  if (step.role !== "commit") return undefined
  const editors = run.steps.filter(({ role }) => role === "edit")
  return editors.find(({ id }) => {
    const earlier = upstream(run.steps, id)
    return editors.every((other) => other.id === id || earlier.has(other.id))
  })?.id
}

/** Once every step after the targets has answered or cannot, all failures merge into one round of feedback. */
const feedback = (run: Run): ReadonlyArray<Fact> => {
  const rejected = stepsThatAre(run, "rejected")
  if (rejected.length === 0) return []
  const targets = [...new Set(rejected.flatMap((step) => targetOf(run, step) ?? []))]
  const voided = new Set([...targets, ...downstream(run.steps, targets)])
  if ([...stepsThatAre(run, "running"), ...unblocked(run)].some((step) => voided.has(step.id))) return []

  if (isAtLimit(run)) {
    const what = `The work still fails ${rejected.map((step) => step.id).join(" and ")}`
    return run.plan.workflow.on_limit === "fail"
      ? failRun(run, limitReason(run, what, "retry"))
      : [{ type: "workflow.paused", payload: { kind: "limit", reason: limitReason(run, what, "resume") } }]
  }
  const failures = rejected.flatMap((step) => step.verdict ?? [])
  return [{ type: "feedback.generated", payload: { round: run.round + 1, targets, voided: [...voided], failures } }]
}

const approval = (run: Run): ReadonlyArray<Fact> => {
  const step = run.steps.some(needsApproval) ? unblocked(run).find(needsApproval) : undefined
  if (step === undefined) return []
  const id = shortId(run.id)
  const reason = `${step.id} needs your approval: \`rick approve ${id}\` or \`rick reject ${id}\`.`
  return [
    { type: "hint.emitted", payload: { persona: step.id, tree: run.tree ?? null } },
    { type: "workflow.paused", payload: { kind: "approval", reason } }
  ]
}

/** The next consequence, if there is one. */
export const settle = (run: Run): ReadonlyArray<Fact> => {
  if (isOver(run)) return []
  const failed = run.steps.find((step) => step.status === "failed")
  if (failed) return failRun(run, `${failed.id} failed: ${failed.summary}`)
  if (run.steps.every(isDone)) return [{ type: "workflow.completed", payload: {} }]
  if (!isActive(run)) return []
  const round = feedback(run)
  return round.length > 0 ? round : approval(run)
}
