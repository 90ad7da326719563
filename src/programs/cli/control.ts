/** Commands that steer a run. Each returns once the change is stored. */
import { Effect } from "effect"
import { Argument, Command } from "effect/cli"
import { Refused, type RickError } from "../../domain/errors.ts"
import type { Control } from "../../domain/run/commands.ts"
import { isActive } from "../../domain/run/run.ts"
import type { RunStatus } from "../../domain/run/status.ts"
import { shortId } from "../../domain/text.ts"
import { Api } from "../../services/system/Api.ts"
import { conclude, follow } from "./follow.ts"
import { harmless } from "./format.ts"
import { option, report, type Root, runId, toggle } from "./root.ts"

const standing = (run: RunStatus, isFollowUp: boolean): string => {
  const id = shortId(run.workflow_id)
  const state = `Run ${id} ${run.status === "failed" || run.status === "completed" ? "has" : "is"} ${run.status}.`
  if (isFollowUp) return `${state} It follows up that commit: \`rick wait ${id}\`.`
  if (isActive(run)) return `${state} Follow it with \`rick wait ${id}\`.`
  return `${state} ${harmless(run.waiting_on ?? "").replace(/^Paused on request\. /, "")}`.trimEnd()
}

/** Guidance goes only into prompts that are still to come. */
const unread = ({ status, steps, workflow_id }: RunStatus): string => {
  const agents = steps.filter(({ usage }) => usage !== null)
  if (status !== "paused" || steps.some((step) => step.status === "rejected")) return ""
  if (agents.some((step) => step.status !== "passed" && step.status !== "skipped")) return ""
  return `\nNo agent is left to read the guidance. Let the run complete, then follow it up with \`rick guide ${shortId(workflow_id)} TEXT\`.`
}

const send = Effect.fnUntraced(function* (id: string, control: Control): Effect.fn.Return<void, RickError, Api | Root> {
  const run = yield* (yield* Api).control({ id, control })
  const isFollowUp = !run.workflow_id.startsWith(id.trim().toLowerCase())
  yield* report(run, () => standing(run, isFollowUp) + (control.type === "guide" ? unread(run) : ""))
})

const reason = option("reason", "TEXT", "Why, for the record")

export const pause = Command.make("pause", { id: runId, reason }, ({ id, ...rest }) =>
  send(id, { type: "pause", ...rest })
).pipe(Command.withDescription("Let running steps finish, and start no more"))

export const resume = Command.make("resume", { id: runId }, ({ id }) => send(id, { type: "resume" })).pipe(
  Command.withDescription("Continue a paused run, with the settings as they are now")
)

export const cancel = Command.make("cancel", { id: runId, reason }, ({ id, ...rest }) =>
  send(id, { type: "cancel", ...rest })
).pipe(Command.withDescription("End a run's processes now, and keep its work"))

export const retry = Command.make(
  "retry",
  {
    id: runId,
    from: option("from", "STEP", "Go back to this step, with the files as it found them"),
    backend: option("backend", "NAME", "Use another backend")
  },
  ({ id, ...rest }) => send(id, { type: "retry", ...rest })
).pipe(Command.withDescription("Continue a failed or cancelled run from where it stopped"))

export const approve = Command.make(
  "approve",
  {
    id: runId,
    guidance: option("guidance", "TEXT", "Text for later prompts"),
    override: option("override", "REASON", "Waive the reviewers' open findings. The reason goes in the commit")
  },
  ({ guidance, id, override }) =>
    override !== undefined && guidance !== undefined
      ? new Refused({
          message: "--override takes no --guidance. Add that first, with `rick guide ID TEXT --keep-paused`."
        })
      : send(id, override === undefined ? { type: "approve", guidance } : { type: "override", reason: override })
).pipe(Command.withDescription("Let a step that waits for approval run, or overrule a reviewer"))

export const reject = Command.make(
  "reject",
  { id: runId, reason, skip: toggle("skip", "Skip the step instead of failing the run") },
  ({ id, skip, ...rest }) => send(id, { type: "reject", action: skip ? "skip" : "fail", ...rest })
).pipe(Command.withDescription("Refuse a step that waits for approval"))

export const guide = Command.make(
  "guide",
  {
    id: runId,
    words: Argument.String("text").pipe(
      Argument.withDescription("What the agents should know or do"),
      Argument.variadic({ min: 1 })
    ),
    target: option("step", "STEP", "Only this step gets it"),
    paused: toggle("keep-paused", "Do not resume a paused run")
  },
  ({ id, paused, target, words }) => send(id, { type: "guide", content: words.join(" "), target, resume: !paused })
).pipe(Command.withDescription("Add text to a run's later prompts and resume it, or follow up a completed run"))

export const publish = Command.make(
  "publish",
  {
    id: runId,
    title: option("title", "TEXT", "The pull request's title"),
    ready: toggle("ready", "Open it ready for review, not as a draft")
  },
  Effect.fnUntraced(function* ({ id, ready, title }) {
    const run = yield* (yield* Api).control({ id, control: { type: "publish", title, draft: !ready } })
    return yield* conclude(isActive(run) ? yield* follow(run.workflow_id) : run)
  })
).pipe(Command.withDescription("Push a completed run's commit and open a pull request"))
