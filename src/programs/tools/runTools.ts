/** The tools with which an agent starts, inspects and steers runs. Their arguments are flat, as every client needs. */
import { Schema } from "effect"
import { Tool, Toolkit } from "effect/ai"
import { StatusName } from "../../domain/run/status.ts"
import { count, result, text } from "./parameters.ts"

const RunWorkflow = Tool.make("rick_run_workflow", {
  description:
    "Start a run that takes a prompt, ticket or pull request through development, review and tests, in its own worktree. " +
    "Returns workflow_id at once; follow it with rick_workflow_inspect.",
  parameters: Schema.Struct({
    prompt: text("The task, complete enough for someone who has not seen this conversation"),
    dag: text(
      "For a prompt: workspace-dev (default), develop-only, task-creator. Ticket: jira-dev (default), jira-qa-steps. Issue: github-dev (default). PR: pr-review, pr-feedback, ci-fix. Page: plan-btu, plan-jira"
    ),
    repo: text("The repository's absolute path, or its name under RICK_REPOS_PATH. Default: the current project"),
    ticket: text("A Jira key or URL"),
    source: text("owner/repo#7, confluence:ID, or the URL of an issue, PR or page"),
    pr_number: count(1, Number.MAX_SAFE_INTEGER, "A pull request of the repository"),
    branch: text("The name of the new branch"),
    base: text("The branch, tag or commit to start from. Default: HEAD, or for a ticket the default branch"),
    backend: text("The agent backend")
  }),
  ...result
})
  .annotate(Tool.Destructive, false)
  .annotate(Tool.OpenWorld, true)

const RUN_PANELS = ["status", "timeline", "tokens", "verdicts", "output"] as const

export const WorkflowInspect = Tool.make("rick_workflow_inspect", {
  description:
    "Look at one run, or without workflow_id list runs and events. Returns one key per panel, and next_cursor if there is more.",
  parameters: Schema.Struct({
    workflow_id: text("A run's id, or a unique prefix"),
    include: Schema.optionalKey(
      Schema.Array(Schema.Literals([...RUN_PANELS, "list", "events", "dead_letters"])).annotate({
        description:
          "Panels. Default: status, or list without an id. Only list, events and dead_letters work without one"
      })
    ),
    persona: text("Limit timeline, verdicts and output to this step"),
    ticket: text("Filter the list"),
    source: text("Filter the list"),
    repo: text("Filter the list, by absolute path"),
    status: Schema.optionalKey(StatusName.annotate({ description: "Filter the list" })),
    limit: count(1, 100, "Items per page. Default: 20"),
    cursor: text("next_cursor from the last call"),
    wait_seconds: count(0, 3600, "First wait for the run to end or pause, for this long and at most 45 s")
  }),
  ...result
})
  .annotate(Tool.Readonly, true)
  .annotate(Tool.Destructive, false)
  .annotate(Tool.Idempotent, true)
  .annotate(Tool.OpenWorld, false)

export const WorkflowControl = Tool.make("rick_workflow_control", {
  description:
    "Steer a run. pause lets running steps finish; cancel ends them and keeps the work; retry continues a failed or cancelled run; inject_guidance on a completed run starts a follow-up on its branch; override_review waives a reviewer's findings, only if the user says so.",
  parameters: Schema.Struct({
    workflow_id: Schema.String.annotate({ description: "A run's id, or a unique prefix" }),
    action: Schema.Literals([
      "pause",
      "resume",
      "cancel",
      "retry",
      "inject_guidance",
      "approve_hint",
      "reject_hint",
      "override_review"
    ]),
    reason: text("For pause, cancel, reject_hint and override_review"),
    from_phase: text("For retry: go back to this step, with the files as it found them"),
    backend: text("For retry: another backend"),
    content: text("For inject_guidance: text for later prompts"),
    target: text("For inject_guidance: the one step that gets it"),
    auto_resume: Schema.optionalKey(Schema.Boolean.annotate({ description: "For inject_guidance. Default: true" })),
    persona: text("For approve_hint, reject_hint and override_review: the step"),
    guidance: text("For approve_hint: text for later prompts"),
    reject_action: Schema.optionalKey(
      Schema.Literals(["skip", "fail"]).annotate({ description: "Skip the step, or fail the run (default)" })
    )
  }),
  ...result
})
  .annotate(Tool.Destructive, true)
  .annotate(Tool.OpenWorld, false)

const CreatePr = Tool.make("rick_create_pr", {
  description: "Push a completed run's commit and open a pull request. Safe to repeat.",
  parameters: Schema.Struct({
    workflow_id: Schema.String,
    title: Schema.optionalKey(Schema.String),
    draft: Schema.optionalKey(Schema.Boolean.annotate({ description: "Default: true" }))
  }),
  ...result
})
  .annotate(Tool.Destructive, false)
  .annotate(Tool.Idempotent, true)

export const RunTools = Toolkit.make(RunWorkflow, WorkflowInspect, WorkflowControl, CreatePr)
