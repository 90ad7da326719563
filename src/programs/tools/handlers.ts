/** Translates calls of the run tools into operations. */
import { Effect } from "effect"
import type { Tool } from "effect/ai"
import type { Caller } from "../../domain/api/runs.ts"
import { Refused } from "../../domain/errors.ts"
import type { Control } from "../../domain/run/commands.ts"
import { Api } from "../../services/system/Api.ts"
import { inspect, waitFor } from "./inspect.ts"
import { RunTools, type WorkflowControl } from "./runTools.ts"

const controlOf = (args: Tool.Parameters<typeof WorkflowControl>): Control => {
  switch (args.action) {
    case "pause":
    case "cancel":
      return { type: args.action, reason: args.reason }
    case "resume":
      return { type: "resume" }
    case "retry":
      return { type: "retry", from: args.from_phase, backend: args.backend }
    case "override_review":
      return { type: "override", reason: args.reason ?? "", step: args.persona }
    case "inject_guidance":
      return {
        type: "guide",
        content: args.content ?? args.guidance ?? "",
        target: args.target,
        resume: args.auto_resume ?? true
      }
    case "approve_hint":
      return { type: "approve", step: args.persona, guidance: args.guidance }
    case "reject_hint":
      return { type: "reject", step: args.persona, action: args.reject_action ?? "fail", reason: args.reason }
  }
}

export const runHandlers = Effect.fnUntraced(function* (caller: Caller) {
  const api = yield* Api

  /** An editor may start Rick outside any project, and its agent then needs to know what it can name. */
  const withKnownProjects = Effect.fnUntraced(function* (error: Refused) {
    if (!/not a git repository|works on a repository/.test(error.message)) return yield* error
    const { items } = yield* api.list({ filter: {}, limit: 200 })
    const known = [...new Set(items.flatMap((run) => run.repo ?? []))].slice(0, 20)
    const cause = error.message.replace(/\. (Run|Name) .*$/, ".")
    return yield* new Refused({
      message: `${cause} Pass a repository's path as \`repo\`. Known projects: ${known.join(", ") || "none yet"}.`
    })
  })

  return yield* RunTools.toHandlers({
    rick_run_workflow: (args) =>
      api.start({ request: { ...caller, ...args, prompt: args.prompt ?? "" } }).pipe(
        Effect.map(({ dag, notes, repo, status, workflow_id }) => ({ workflow_id, dag, status, repo, notes })),
        Effect.catchTag("Refused", withKnownProjects)
      ),
    rick_create_pr: Effect.fnUntraced(function* ({ workflow_id: id, ...wishes }) {
      yield* api.control({ id, control: { type: "publish", ...wishes } })
      yield* waitFor(api, id, 30)
      const { branch, error, pr_url, status, waiting_on, workflow_id } = yield* api.status({ id })
      return { workflow_id, pr_url, branch, status, waiting_on, error }
    }),
    rick_workflow_inspect: (args) => inspect(api, args),
    rick_workflow_control: (args) =>
      api
        .control({ id: args.workflow_id, control: controlOf(args) })
        .pipe(Effect.map(({ status, waiting_on, workflow_id }) => ({ workflow_id, status, waiting_on })))
  })
})
