/** What follows from a run's state with no one asking: its end, a round of feedback, or a pause. */
import { externalSteps } from "../external/attach.ts"
import { shortId } from "../text.ts"
import { downstream, lastEditor } from "../workflow/graph.ts"
import { PUBLISHER } from "../workflow/publishing.ts"
import { usesAgent } from "./admit.ts"
import { spentBudget } from "./budget.ts"
import { whyCircling, whyStuck } from "./convergence.ts"
import type { Fact, PauseKind } from "./events.ts"
import { failRun, limitReason } from "./facts.ts"
import { needsApproval, unblocked } from "./ready.ts"
import { isActive, isAtLimit, isDone, isOver, type Run, type StepState, stepsThatAre } from "./run.ts"

/** Who answers a step's failing verdict. An editor answers its own, and the last editor answers the committer's and the publisher's. */
export const targetOf = (run: Run, step: StepState): string | undefined => {
  if (step.feedback_to !== undefined) return step.feedback_to
  if (step.role === "edit") return step.id
  if (step.role !== "commit" && step.uses !== PUBLISHER) return undefined
  return lastEditor(run.steps)
}

const pause = (kind: PauseKind, reason: string): Fact => ({ type: "workflow.paused", payload: { kind, reason } })

/** Once every step after the targets has answered or cannot, all failures merge into one round of feedback. */
const feedback = (run: Run): ReadonlyArray<Fact> => {
  const rejected = stepsThatAre(run, "rejected")
  if (rejected.length === 0) return []
  const targets = [...new Set(rejected.flatMap((step) => targetOf(run, step) ?? []))]
  const voided = new Set([...targets, ...downstream(run.steps, targets)])
  if ([...stepsThatAre(run, "running"), ...unblocked(run)].some((step) => voided.has(step.id))) return []

  if (isAtLimit(run)) {
    if (run.plan.job) return failRun(run, `${rejected[0]?.summary}.`)
    const what = `The work still fails ${rejected.map((step) => step.id).join(" and ")}`
    return run.plan.workflow.on_limit === "fail"
      ? failRun(run, limitReason(run, what, "retry"))
      : [pause("limit", limitReason(run, what, "resume"))]
  }
  const failures = rejected.flatMap((step) => step.verdict ?? [])
  const stuck = whyStuck(run, failures)
  if (stuck !== undefined) return [pause("stuck", stuck)]
  return [{ type: "feedback.generated", payload: { round: run.round + 1, targets, voided: [...voided], failures } }]
}

const approval = (run: Run): ReadonlyArray<Fact> => {
  const step = run.steps.some(needsApproval) ? unblocked(run).find(needsApproval) : undefined
  if (step === undefined) return []
  const id = shortId(run.id)
  const paused = pause("approval", `${step.id} needs your approval: \`rick approve ${id}\` or \`rick reject ${id}\`.`)
  return step.intention
    ? [paused]
    : [{ type: "hint.emitted", payload: { persona: step.id, tree: run.tree ?? null } }, paused]
}

/** An overruled judge passes when its turn comes, so that whatever it waits for still has to. */
const waiver = (run: Run): ReadonlyArray<Fact> =>
  run.overrides.length === 0
    ? []
    : unblocked(run).flatMap((step): ReadonlyArray<Fact> => {
        const found = run.overrides.findLast(({ persona, tree }) => persona === step.id && tree === run.tree)
        return found ? [{ type: "review.waived", payload: { persona: step.id, reason: found.reason } }] : []
      })

const circling = (run: Run): ReadonlyArray<Fact> => {
  const reason = whyCircling(run)
  return reason === undefined ? [] : [pause("stuck", reason)]
}

/** What needs no agent still runs, so work that is already judged is committed. */
const budget = (run: Run): ReadonlyArray<Fact> => {
  const spent = spentBudget(run)
  if (spent === undefined || !unblocked(run).some(usesAgent)) return []
  return [
    pause(
      "budget",
      `The run has spent its budget of ${spent}. Grant as much again with \`rick resume ${shortId(run.id)}\`.`
    )
  ]
}

/** The next consequence, if there is one. */
export const settle = (run: Run): ReadonlyArray<Fact> => {
  if (isOver(run)) return []
  const failed = run.steps.find((step) => step.status === "failed")
  if (failed) return failRun(run, `${failed.id} failed: ${failed.summary}`)
  const added = externalSteps(run)
  if (added.length > 0) return added
  if (run.steps.every(isDone)) return [{ type: "workflow.completed", payload: {} }]
  if (!isActive(run)) return []
  for (const rule of [waiver, circling, feedback, approval, budget]) {
    const facts = rule(run)
    if (facts.length > 0) return facts
  }
  return []
}
