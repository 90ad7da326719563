/** What a person's commands mean for a run. A command whose aim is already met changes nothing. */
import { Equal, Result } from "effect"
import type { RunSettings } from "../settings/settings.ts"
import { shortId, suggest } from "../text.ts"
import type { Control } from "./commands.ts"
import type { Fact } from "./events.ts"
import { interruptAll } from "./facts.ts"
import { needsApproval, unblocked } from "./ready.ts"
import { isActive, isAtLimit, isOver, type Run, stepOf, stepsThatAre } from "./run.ts"

type Decision = Result.Result<ReadonlyArray<Fact>, string>

const asJson = (value: unknown): unknown => JSON.parse(JSON.stringify(value))

const carryOn = (
  run: Run,
  type: "workflow.resumed" | "workflow.retried",
  settings = run.plan.settings
): Array<Fact> => {
  const facts: Array<Fact> = []
  if (!Equal.equals(asJson(settings), asJson(run.plan.settings)))
    facts.push({ type: "settings.changed", payload: { settings } })
  const stoppedByLimit =
    run.pause === "limit" || (type === "workflow.retried" && stepsThatAre(run, "rejected").length > 0)
  if (stoppedByLimit && isAtLimit({ ...run, plan: { ...run.plan, settings } }))
    facts.push({ type: "round.granted", payload: {} })
  return [...facts, { type, payload: {} }]
}

const guidance = (run: Run, content: string, target?: string): Decision => {
  if (content.trim() === "") return Result.fail("The guidance is empty. Say what the agents should do differently.")
  if (target !== undefined && stepOf(run, target) === undefined) {
    const known = run.steps.map((step) => step.id)
    return Result.fail(`The run has no step "${target}". ${suggest(target, known)}`)
  }
  return Result.succeed([{ type: "operator.guidance", payload: { content, target } }])
}

const answer = (run: Run, command: Extract<Control, { type: "approve" | "reject" }>): Decision => {
  const asked = run.pause === "approval" ? unblocked(run).filter(needsApproval) : []
  const step = asked.find(({ id }) => id === (command.step ?? id))
  if (step === undefined) {
    const what = command.step === undefined ? "Nothing" : `No step "${command.step}"`
    return Result.fail(`${what} in this run is waiting for approval. See \`rick status ${shortId(run.id)}\`.`)
  }
  const resumed: Fact = { type: "workflow.resumed", payload: {} }
  if (command.type === "reject") {
    const { action, reason = "A person rejected it." } = command
    if (action === "skip" && step.role === "commit")
      return Result.fail("The commit cannot be skipped. Reject it without skipping, which keeps the work.")
    return Result.succeed([{ type: "hint.rejected", payload: { persona: step.id, action, reason } }, resumed])
  }
  const approved: Fact = { type: "hint.approved", payload: { persona: step.id, tree: run.tree ?? null } }
  const advice: Decision = command.guidance ? guidance(run, command.guidance) : Result.succeed([])
  return Result.map(advice, (facts) => [...facts, approved, resumed])
}

export const control = (run: Run, command: Control, settings?: RunSettings): Decision => {
  const id = shortId(run.id)
  const canRetry = run.status === "failed" || run.status === "cancelled"
  if (command.type === "retry") {
    return canRetry
      ? Result.succeed(carryOn(run, "workflow.retried", settings))
      : Result.fail(`Run ${id} is ${run.status}. Only a failed or cancelled run can be retried.`)
  }
  if (command.type === "cancel" && run.status === "cancelled") return Result.succeed([])
  if (isOver(run)) {
    const next = canRetry ? `Continue it with \`rick retry ${id}\`.` : "Start a new one with `rick run`."
    return Result.fail(`Run ${id} has ended (${run.status}). ${next}`)
  }

  switch (command.type) {
    case "pause": {
      const reason = `Paused on request${command.reason ? `: ${command.reason}` : ""}. Continue with \`rick resume ${id}\`.`
      return Result.succeed(isActive(run) ? [{ type: "workflow.paused", payload: { kind: "operator", reason } }] : [])
    }
    case "resume":
      if (run.pause === "approval") return Result.fail(`Run ${id} cannot be resumed, because ${run.reason}`)
      return Result.succeed(isActive(run) ? [] : carryOn(run, "workflow.resumed", settings))
    case "cancel":
      return Result.succeed([
        ...interruptAll(run, "The run was cancelled"),
        { type: "workflow.cancelled", payload: { reason: command.reason ?? "Cancelled on request." } }
      ])
    case "guide": {
      const resumes = command.resume && run.status === "paused" && run.pause !== "approval"
      return Result.map(guidance(run, command.content, command.target), (facts) =>
        resumes ? [...facts, ...carryOn(run, "workflow.resumed", settings)] : facts
      )
    }
    case "approve":
    case "reject":
      return answer(run, command)
  }
}
