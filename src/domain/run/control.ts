/** What a person's commands mean for a run. A command whose aim is already met changes nothing. */
import { Equal, Result } from "effect"
import { LIMITS, pastLimit } from "../limits.ts"
import { shortId, suggest } from "../text.ts"
import { upstream } from "../workflow/graph.ts"
import { PUBLISHER, publisherAfter } from "../workflow/publishing.ts"
import { spentBudget } from "./budget.ts"
import type { Control, Present } from "./commands.ts"
import { erasedRefusal, isErased } from "./erase.ts"
import type { Fact } from "./events.ts"
import { interruptAll } from "./facts.ts"
import { needsApproval, unblocked } from "./ready.ts"
import { adopt, mayAdopt, rewind } from "./revisit.ts"
import {
  canRetry,
  type Guidance,
  isActive,
  isAtLimit,
  isOver,
  isWaiting,
  type Run,
  type StepState,
  stepOf,
  stepsThatAre
} from "./run.ts"

/** What happens, or why the command is refused. */
type Ruling = Result.Result<ReadonlyArray<Fact>, string>

const asJson = (value: unknown): unknown => JSON.parse(JSON.stringify(value))

/** Everything that must be true again before a stopped run can go on: its settings, a round, a budget, and its files judged. */
const renew = (run: Run, { settings = run.plan.settings, tree }: Present, needsRound: boolean): ReadonlyArray<Fact> => {
  const renewed = { ...run, plan: { ...run.plan, settings } }
  const wasEdited = tree !== undefined && tree !== run.tree && run.rewound === undefined && mayAdopt(run)
  const facts: Array<Fact> = []
  if (!Equal.equals(asJson(settings), asJson(run.plan.settings)))
    facts.push({ type: "settings.changed", payload: { settings } })
  if (wasEdited || (needsRound && isAtLimit(renewed))) facts.push({ type: "round.granted", payload: {} })
  if (run.pause === "budget" && spentBudget(renewed) !== undefined) facts.push({ type: "budget.granted", payload: {} })
  return wasEdited ? [...facts, ...adopt(run, tree)] : facts
}

const RESUMED: Fact = { type: "workflow.resumed", payload: {} }

const resume = (run: Run, present: Present): ReadonlyArray<Fact> => [
  ...renew(run, present, run.pause === "limit"),
  RESUMED
]

/** A run that waits for a quota takes up a new fallback, or asks again now. */
const hurry = (run: Run, { settings }: Present): ReadonlyArray<Fact> =>
  isWaiting(run) ? [...renew(run, { settings }, false), ...(run.resets.size > 0 ? [RESUMED] : [])] : []

const unknownStep = (run: Run, id: string): string =>
  `The run has no step "${id}". ${suggest(
    id,
    run.steps.map((step) => step.id)
  )}`

const retry = (run: Run, { backend, from, settings, tree }: Extract<Control, { type: "retry" }> & Present): Ruling => {
  const retried: Fact = { type: "workflow.retried", payload: { backend } }
  const first = from ?? stepsThatAre(run, "failed")[0]?.id ?? ""
  const own = (settings ?? run.plan.settings).steps[first]?.backend
  if (backend !== undefined && own !== undefined && own !== backend)
    return Result.fail(
      `\`steps.${first}.backend\` is ${own}, which outranks --backend. Change that setting, then retry.`
    )
  if (from === undefined)
    return Result.succeed([...renew(run, { settings, tree }, stepsThatAre(run, "rejected").length > 0), retried])
  const step = stepOf(run, from)
  if (step === undefined) return Result.fail(unknownStep(run, from))
  if (
    run.commit &&
    (step.role === "commit" || upstream(run.steps, run.steps.find(({ role }) => role === "commit")?.id ?? "").has(from))
  ) {
    return Result.fail("The run has made its commit. Retry it from a later step, or start a new run.")
  }
  return Result.succeed([
    ...renew(run, { settings }, false),
    { type: "round.granted", payload: {} },
    ...rewind(run, step),
    retried
  ])
}

/** Only an agent's opinion can be waived, and only for the files as they are. A check must pass. */
const objectors = (run: Run): ReadonlyArray<string> => {
  const failures = [...run.feedback, ...stepsThatAre(run, "rejected").flatMap((step) => step.verdict ?? [])]
  const objects = (step: StepState): boolean =>
    step.role === "judge" &&
    step.persona !== undefined &&
    (step.status === "rejected" || step.status === "pending") &&
    failures.some((each) => each.persona === step.id && each.tree === run.tree)
  return run.steps.filter(objects).map(({ id }) => id)
}

export const canOverride = (run: Run): boolean => run.status === "paused" && objectors(run).length > 0

const override = (run: Run, { reason, step: named }: Extract<Control, { type: "override" }>): Ruling => {
  const { tree } = run
  const personas = objectors(run).filter((id) => id === (named ?? id))
  if (reason.trim() === "") return Result.fail("An override needs a reason, which goes into the commit.")
  if (run.status !== "paused" || tree === undefined || personas.length === 0) {
    return Result.fail(
      "Only a paused run's reviewer can be overridden, when it has findings on the files as they are. A failed check cannot."
    )
  }
  return Result.succeed([{ type: "review.overridden", payload: { personas, tree, reason } }, RESUMED])
}

const guidance = (run: Run, { content, injector, target }: Guidance): Ruling => {
  if (content.trim() === "") return Result.fail("The guidance is empty. Say what the agents should do differently.")
  if (target !== undefined && stepOf(run, target) === undefined) return Result.fail(unknownStep(run, target))
  return Result.succeed([{ type: "operator.guidance", payload: { content, target, injector } }])
}

const answer = (run: Run, command: Extract<Control, { type: "approve" | "reject" }>): Ruling => {
  const asked = run.pause === "approval" ? unblocked(run).filter(needsApproval) : []
  const step = asked.find(({ id }) => id === (command.step ?? id))
  if (step === undefined) {
    const what = command.step === undefined ? "Nothing" : `No step "${command.step}"`
    return Result.fail(`${what} in this run is waiting for approval. See \`rick status ${shortId(run.id)}\`.`)
  }
  if (command.type === "reject") {
    const { action, reason = "A person rejected it." } = command
    if (action === "skip" && step.role === "commit")
      return Result.fail("The commit cannot be skipped. Reject it without skipping, which keeps the work.")
    return Result.succeed([{ type: "hint.rejected", payload: { persona: step.id, action, reason } }, RESUMED])
  }
  const approved: Fact = { type: "hint.approved", payload: { persona: step.id, tree: run.tree ?? null } }
  const advice: Ruling = command.guidance ? guidance(run, { content: command.guidance }) : Result.succeed([])
  return Result.map(advice, (facts) => [...facts, approved, RESUMED])
}

export const canPublish = (run: Run): boolean =>
  run.status === "completed" &&
  !isErased(run) &&
  run.commit !== undefined &&
  run.published?.pr_url === undefined &&
  run.plan.subject?.kind !== "pull"

/** A completed run goes on for one more step. */
const publish = (run: Run, { destination }: Present): Ruling => {
  if (run.plan.subject?.kind === "pull" && run.commit && run.plan.destination === undefined) {
    return Result.fail(
      `This run kept its commit local, on ${run.commit.branch}. Add it to the pull request with \`git push\`.`
    )
  }
  if (
    run.published?.pr_url !== undefined ||
    run.plan.subject?.kind === "pull" ||
    (isActive(run) && run.plan.destination?.pull)
  )
    return Result.succeed([])
  if (!canPublish(run) || destination === undefined) {
    return Result.fail(
      `Only a completed run's commit can be published, and run ${shortId(run.id)} ${run.status === "completed" ? "made none" : `is ${run.status}`}.`
    )
  }
  const step = publisherAfter(
    stepOf(run, PUBLISHER) ? "pull-request" : PUBLISHER,
    run.steps.map(({ id }) => id)
  )
  return Result.succeed([
    { type: "publish.requested", payload: { destination } },
    { type: "steps.added", payload: { steps: [step], before: [], depth: 1 } },
    RESUMED
  ])
}

export const control = (run: Run, command: Control & Present): Ruling => {
  if (isErased(run)) return Result.fail(erasedRefusal(run))
  if (Object.values(command).some((field) => typeof field === "string" && field.length > LIMITS.guidance.most))
    return Result.fail(pastLimit("The text", LIMITS.guidance))
  const id = shortId(run.id)

  if (command.type === "retry") {
    return canRetry(run)
      ? retry(run, command)
      : Result.fail(`Run ${id} is ${run.status}. Only a failed or cancelled run can be retried.`)
  }
  if (command.type === "publish") return publish(run, command)
  if (command.type === "cancel" && run.status === "cancelled") return Result.succeed([])
  if (isOver(run)) {
    const next = canRetry(run) ? `Continue it with \`rick retry ${id}\`.` : "Start a new one with `rick run`."
    return Result.fail(`Run ${id} has ended (${run.status}). ${next}`)
  }

  switch (command.type) {
    case "pause": {
      const reason = `Paused on request${command.reason ? `: ${command.reason}` : ""}. Continue with \`rick resume ${id}\`.`
      return Result.succeed(isActive(run) ? [{ type: "workflow.paused", payload: { kind: "operator", reason } }] : [])
    }
    case "resume":
      if (run.pause === "approval") return Result.fail(`Run ${id} cannot be resumed, because ${run.reason}`)
      return Result.succeed(isActive(run) ? hurry(run, command) : resume(run, command))
    case "cancel":
      return Result.succeed([
        ...interruptAll(run, "The run was cancelled"),
        { type: "workflow.cancelled", payload: { reason: command.reason ?? "Cancelled on request." } }
      ])
    case "guide": {
      const resumes = command.resume && run.status === "paused" && run.pause !== "approval"
      return Result.map(guidance(run, command), (facts) => (resumes ? [...facts, ...resume(run, command)] : facts))
    }
    case "override":
      return override(run, command)
    case "approve":
    case "reject":
      return answer(run, command)
  }
}
