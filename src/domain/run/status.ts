/** The status read model: a run as users see it. */
import { Schema } from "effect"
import { totalUsage, Usage } from "../agent/usage.ts"
import { Hint } from "../review/hint.ts"
import { TrackedFinding } from "../review/ledger.ts"
import { describeFinding } from "../review/verdict.ts"
import { NullableText } from "../schemas.ts"
import { headline } from "../text.ts"
import { usesAgent } from "./admit.ts"
import { memoryNotes } from "./briefings.ts"
import { needsApproval, unblocked } from "./ready.ts"
import { putAsideNotes } from "./putAside.ts"
import { isActive, isOver, type Run, type StepState, stepsThatAre } from "./run.ts"

export const StatusName = Schema.Literals(["queued", "running", "paused", "completed", "failed", "cancelled"])

export const StepView = Schema.Struct({
  id: Schema.String,
  status: Schema.Literals(["pending", "running", "waiting", "passed", "rejected", "failed", "skipped"]),
  round: Schema.Int,
  attempt: Schema.Int,
  started_at: NullableText,
  ended_at: NullableText,
  /** How it ended; while it runs, what it is doing. */
  summary: NullableText,
  backend: NullableText,
  /** Null for a step that runs no agent. */
  usage: Schema.NullOr(Usage)
})
export type StepView = typeof StepView.Type

export const RunStatus = Schema.Struct({
  workflow_id: Schema.String,
  dag: Schema.String,
  status: StatusName,
  title: Schema.String,
  /** One sentence on what a live run needs next. */
  waiting_on: NullableText,
  /** Why it failed or was cancelled. */
  error: NullableText,
  repo: NullableText,
  ticket: NullableText,
  source: NullableText,
  base: NullableText,
  workspace: NullableText,
  tree: NullableText,
  branch: NullableText,
  commit: NullableText,
  pr_url: NullableText,
  round: Schema.Int,
  steps: Schema.Array(StepView),
  /** The findings of the verdicts that stand. After a pass these are the minor ones. */
  findings: Schema.Array(Schema.String),
  /** Every finding so far, with its state and the first line of its text. */
  review: Schema.Array(TrackedFinding),
  /** What the step that waits for approval means to do. */
  hint: Schema.NullOr(Hint),
  /** The run whose branch this one continues. */
  follows: NullableText,
  notes: Schema.Array(Schema.String),
  usage: Usage,
  created_at: Schema.String,
  updated_at: Schema.String
})
export type RunStatus = typeof RunStatus.Type

const describeWait = (step: StepState): string => {
  if (step.wait) return `${step.id} waits until ${step.wait.until} (${headline(step.wait.reason)})`
  return usesAgent(step) ? `${step.id} is queued for a free agent` : `${step.id} is about to start`
}

const waitingOn = (run: Run): string | null => {
  if (isOver(run)) return null
  if (!isActive(run)) return run.reason ?? null
  const running = stepsThatAre(run, "running").map(
    (step) => `${step.id} is running${step.backend === undefined ? "" : ` on ${step.backend}`}`
  )
  return run.stalled ?? [...running, ...unblocked(run).map(describeWait)].join("; ")
}

/** A run that has begun is queued again whenever all that it needs is a free agent. */
const isQueued = (run: Run): boolean =>
  run.status === "running" &&
  run.dispatched &&
  !run.steps.some(({ status }) => status === "running" || status === "waiting") &&
  unblocked(run).some(usesAgent)

/** The agents' own tools, which `allow` has no say in. */
const NOT_A_COMMAND = /^([A-Z]|(write_file|replace|apply_patch|edit|write)( |$))/

const denials = ({ denied }: Run): ReadonlyArray<string> => {
  const commands = denied.filter((tool) => !NOT_A_COMMAND.test(tool))
  const fix = commands.length > 0 ? ` To permit the commands among them, set allow: ${JSON.stringify(commands)}` : ""
  return denied.length > 0 ? [`Agents were denied: ${denied.join("; ")}.${fix}`] : []
}

const notesOf = (run: Run): ReadonlyArray<string> => [
  ...run.plan.notes,
  ...(run.commit && run.plan.branch && run.commit.branch !== run.plan.branch
    ? [
        run.plan.follows === undefined
          ? `The branch name ${run.plan.branch} was taken.`
          : `${run.plan.branch} is checked out or has moved, so the commit is on a new branch. Follow up this run to build on it.`
      ]
    : []),
  ...[...Map.groupBy(stepsThatAre(run, "skipped"), ({ summary }) => summary)].map(
    ([why, steps]) => `${steps.map(({ id }) => id).join(", ")} ${steps.length === 1 ? "was" : "were"} skipped: ${why}`
  ),
  ...putAsideNotes(run),
  ...memoryNotes(run),
  ...denials(run)
]

/** While an editor has changed nothing, the feedback that it was given still stands. */
const findingsOf = (run: Run): ReadonlyArray<string> => {
  const unanswered = stepsThatAre(run, "rejected").some((step) => step.role === "edit")
    ? run.feedback.filter(({ tree }) => tree === run.tree)
    : []
  const standing = [...unanswered, ...run.steps.flatMap((step) => step.verdict ?? [])]
  return [
    ...new Set(
      standing.flatMap(({ findings, persona }) => findings.map((each) => `${persona}: ${describeFinding(each)}`))
    )
  ]
}

const viewOf = (step: StepState): StepView => ({
  id: step.id,
  status: step.status,
  round: step.round,
  attempt: step.attempt,
  started_at: step.started_at ?? null,
  ended_at: step.ended_at ?? null,
  summary: step.wait?.reason ?? step.summary ?? null,
  backend: step.backend ?? null,
  usage: usesAgent(step) ? step.usage : null
})

export const statusOf = (run: Run): RunStatus => ({
  workflow_id: run.id,
  dag: run.plan.workflow.id,
  status: isQueued(run) ? "queued" : run.status,
  title: headline(run.plan.prompt),
  waiting_on: waitingOn(run),
  error: isOver(run) ? (run.reason ?? null) : null,
  repo: run.plan.repo?.path ?? null,
  ticket: run.plan.ticket ?? null,
  source: run.plan.source ?? null,
  base: run.plan.repo?.base ?? null,
  workspace: run.cleaned ? null : (run.workspace ?? null),
  tree: run.tree ?? null,
  branch: run.published?.branch ?? run.commit?.branch ?? null,
  commit: run.commit?.commit ?? null,
  pr_url: run.published?.pr_url ?? (run.plan.subject?.kind === "pull" ? run.plan.subject.url : null),
  round: run.round,
  steps: run.steps.map(viewOf),
  findings: findingsOf(run),
  review: run.findings.map((finding) => ({ ...finding, description: headline(finding.description, 200) })),
  hint: run.pause === "approval" ? (unblocked(run).find(needsApproval)?.intention ?? null) : null,
  follows: run.plan.follows ?? null,
  notes: notesOf(run),
  usage: totalUsage(run.steps),
  created_at: run.created_at,
  updated_at: run.updated_at
})

/** What runs can be found by. */
export const RunFilter = Schema.Struct({
  status: Schema.optional(StatusName),
  dag: Schema.optional(Schema.String),
  repo: Schema.optional(Schema.String),
  ticket: Schema.optional(Schema.String),
  source: Schema.optional(Schema.String),
  branch: Schema.optional(Schema.String),
  /** A hash, or the start of one. */
  commit: Schema.optional(Schema.String)
})
export type RunFilter = typeof RunFilter.Type
