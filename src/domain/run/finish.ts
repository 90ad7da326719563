/** What the end of a step means for its run. */
import { Result } from "effect"
import type { Hint } from "../review/hint.ts"
import { identify, isStanding } from "../review/ledger.ts"
import { failing, type Verdict } from "../review/verdict.ts"
import { headline, shortId } from "../text.ts"
import { downstream } from "../workflow/graph.ts"
import { addSteps } from "./addSteps.ts"
import type { Completion, Outcome, Rebase, Skip } from "./commands.ts"
import type { Fact } from "./events.ts"
import { endOf, interrupted, limitReason } from "./facts.ts"
import { adopt } from "./revisit.ts"
import { isActive, isAtLimit, type Run, type StepState } from "./run.ts"
import { targetOf } from "./settle.ts"

/** The pause before each retry of a transient failure. */
const BACKOFF_MS: ReadonlyArray<number> = [5000, 30_000]

/** Something that is promised this often and never comes needs a person. */
const MOST_WAITS = 24

const failed = (step: StepState, error: string, retry_at?: string): Fact => ({
  type: "persona.failed",
  payload: { ...endOf(step), error, retry_at }
})

const blocked = (run: Run, step: StepState, kind: "blocked" | "limit", reason: string): ReadonlyArray<Fact> => [
  interrupted(step, reason),
  ...(isActive(run) ? [{ type: "workflow.paused", payload: { kind, reason } } as const] : [])
]

const NO_CHANGE =
  "No file differs from how you found it, or from the base commit. Make the change in the files themselves."

const verdictOf = (run: Run, step: StepState, { tree = run.tree, verdict }: Completion): Verdict | undefined => {
  if (step.role !== "edit") return verdict && identify(run.findings, step.id, verdict)
  if (verdict?.verdict === "fail") return verdict
  const idle = (step.owesWork && tree === run.tree) || (tree !== undefined && tree === run.plan.repo?.base_tree)
  return idle ? failing("Nothing was changed", NO_CHANGE) : undefined
}

/** Conflicts are feedback for the editor. Otherwise the judges look again. */
const rebased = (run: Run, step: StepState, rebase: Rebase, { summary, verdict }: Completion): ReadonlyArray<Fact> => {
  const moved: Fact = { type: "base.moved", payload: rebase }
  if (verdict === undefined) {
    return isAtLimit(run)
      ? blocked(run, step, "limit", limitReason(run, "The remote moved again", "resume"))
      : [moved, ...adopt(run, rebase.tree, step)]
  }
  return [
    moved,
    { type: "verdict.rendered", payload: { persona: step.id, round: step.round, tree: rebase.tree, ...verdict } },
    { type: "persona.completed", payload: { ...endOf(step), summary } }
  ]
}

const maySkip = (run: Run, by: StepState, { steps }: Skip): boolean => {
  const later = downstream(run.steps, [by.id])
  const skipsJudge = run.steps.some(({ id, role }) => role === "judge" && steps.includes(id))
  const keepsCommit = run.steps.some(({ id, role }) => role === "commit" && !steps.includes(id))
  return steps.every((id) => later.has(id)) && !(skipsJudge && keepsCommit)
}

const completed = (run: Run, step: StepState, result: Completion): ReadonlyArray<Fact> => {
  const { add, commit, published, rebase, skip, tree = run.tree, workspace } = result
  if (rebase) return rebased(run, step, rebase, result)
  if (skip && !maySkip(run, step, skip))
    return [failed(step, "A step may skip only later steps, and no judge unless it skips the commit.")]
  if ((step.role === "judge" || step.role === "commit") && tree !== undefined && tree !== run.tree) {
    // The files changed outside an editing step, by hand or by a commit hook.
    return isAtLimit(run)
      ? blocked(run, step, "limit", limitReason(run, "The files changed again", "resume"))
      : adopt(run, tree, step)
  }
  const verdict = verdictOf(run, step, result)
  // Silence from a judge that is known to give verdicts may mean that it broke, and would leave its findings unanswered.
  const mayAbstain = step.may_abstain && step.judged === undefined
  if (step.role === "judge" && verdict === undefined && !mayAbstain) {
    const reason = `${step.id} gave no verdict. Ask again with \`rick resume ${shortId(run.id)}\`.`
    return blocked(run, step, "blocked", reason)
  }
  const added = add ? addSteps(run, add, step) : Result.succeed([])
  if (Result.isFailure(added)) return [failed(step, added.failure)]

  const facts: Array<Fact> = [...added.success, ...(result.said ?? [])]
  if (skip) facts.push({ type: "steps.skipped", payload: skip })
  if (published) facts.push({ type: "commit.published", payload: published })
  if (tree !== undefined) {
    if (workspace !== undefined && run.workspace === undefined) {
      facts.push({ type: "workspace.ready", payload: { path: workspace, tree } })
    }
    if (step.role === "edit" && tree !== run.tree)
      facts.push({ type: "workspace.edited", payload: { persona: step.id, tree } })
    if (step.role === "commit" && commit) facts.push({ type: "commit.created", payload: { ...commit, tree } })
  }
  for (const payload of result.disputes ?? []) {
    if (run.findings.some((each) => each.id === payload.id && isStanding(each)))
      facts.push({ type: "finding.disputed", payload })
  }
  if (verdict) {
    facts.push({
      type: "verdict.rendered",
      payload: { persona: step.id, round: step.round, tree: tree ?? null, ...verdict }
    })
  }
  const summary = verdict?.summary || result.summary
  const isFinal = verdict?.verdict === "fail" && targetOf(run, step) === undefined
  return [
    ...facts,
    isFinal ? failed(step, summary) : { type: "persona.completed", payload: { ...endOf(step), summary } }
  ]
}

/** A confident hint with nothing in its way approves itself. Any other is left for `settle` to take to a person. */
const hinted = (run: Run, step: StepState, hint: Hint): ReadonlyArray<Fact> => {
  const about = { persona: step.id, tree: run.tree ?? null }
  const isSure = !step.approve && hint.confidence >= run.plan.workflow.hint_threshold && hint.blockers.length === 0
  return [
    { type: "persona.hinted", payload: { ...endOf(step), summary: headline(hint.plan, 200) } },
    { type: "hint.emitted", payload: { ...about, hint } },
    ...(isSure ? [{ type: "hint.approved", payload: about } as const] : [])
  ]
}

export const finish = (run: Run, step: StepState, outcome: Outcome, now: string): ReadonlyArray<Fact> => {
  switch (outcome.type) {
    case "completed":
      return completed(run, step, outcome)
    case "hinted":
      return hinted(run, step, outcome.hint)
    case "failed": {
      const backoff = outcome.transient ? BACKOFF_MS[step.failures] : undefined
      return [
        failed(
          step,
          outcome.error,
          backoff === undefined ? undefined : new Date(Date.parse(now) + backoff).toISOString()
        )
      ]
    }
    case "waiting":
      if (step.waits >= MOST_WAITS) {
        return blocked(
          run,
          step,
          "blocked",
          `${step.id} has waited ${step.waits} times in a row: ${outcome.wait.reason} Continue with \`rick resume ${shortId(run.id)}\`.`
        )
      }
      return [{ type: "persona.waiting", payload: { ...endOf(step), ...outcome.wait } }]
    case "blocked":
      return blocked(run, step, "blocked", outcome.reason)
    case "interrupted":
      return [interrupted(step, outcome.reason)]
  }
}
