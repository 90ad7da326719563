/** Tools for work that is smaller than a workflow: one-step jobs, bare workspaces, and diffs. */
import { Effect, Schema } from "effect"
import { Tool, Toolkit } from "effect/ai"
import type { Caller } from "../../domain/api/runs.ts"
import { Refused, type RickError } from "../../domain/errors.ts"
import type { RunStatus } from "../../domain/run/status.ts"
import { type Job, JOB_DAG, WORKSPACE_DAG } from "../../domain/workflow/jobs.ts"
import { Api } from "../../services/system/Api.ts"
import { waitFor } from "./inspect.ts"
import { offset, pageOf } from "./paging.ts"
import { asJson, count, required, result, text } from "./parameters.ts"

const jobParameters = Schema.Struct({
  prompt: Schema.String,
  mode: text("A persona: advisor, researcher, architect, developer, reviewer, qa, or the project's own"),
  backend: text("The agent backend"),
  model: text("The backend's model"),
  context_files: Schema.optionalKey(
    Schema.Array(Schema.String).annotate({ description: "Files to add to the prompt" })
  ),
  work_dir: text("The directory to work in")
})

export const JobTools = Toolkit.make(
  Tool.make("rick_consult", {
    description:
      "Ask another agent for read-only advice about the project. Returns job_id at once; read the answer with rick_job_inspect.",
    parameters: jobParameters,
    ...result
  })
    .annotate(Tool.Readonly, true)
    .annotate(Tool.Destructive, false),
  Tool.make("rick_run", {
    description:
      "Have another agent edit files, with no review or commit: in work_dir itself, or without it in a new worktree. Returns job_id at once.",
    parameters: jobParameters,
    ...result
  }).annotate(Tool.Destructive, true),
  Tool.make("rick_job_inspect", {
    description: "Look at a job, or without job_id list jobs and backends.",
    parameters: Schema.Struct({
      job_id: text("A job's id, or a unique prefix"),
      include: Schema.optionalKey(
        Schema.Array(Schema.Literals(["status", "output", "list", "backends"])).annotate({
          description: "Default: status and output, or list without an id"
        })
      ),
      offset,
      wait_seconds: count(0, 3600, "First wait for the job to end, for this long and at most 45 s")
    }),
    ...result
  })
    .annotate(Tool.Readonly, true)
    .annotate(Tool.Destructive, false)
    .annotate(Tool.OpenWorld, false),
  Tool.make("rick_job_cancel", {
    description: "End a job now.",
    parameters: Schema.Struct({ job_id: required("A job's id") }),
    ...result
  })
    .annotate(Tool.Destructive, true)
    .annotate(Tool.OpenWorld, false),
  Tool.make("rick_workspace", {
    description:
      "setup makes a worktree with the project's dependencies installed. cleanup removes finished ones, and keeps any that is live or holds uncommitted work.",
    parameters: Schema.Struct({
      action: Schema.Literals(["setup", "list", "cleanup"]),
      repo: text("The repository"),
      ticket: text("A ticket key, to find the workspace by"),
      base: text("For setup: the commit to start from"),
      path: text("For cleanup: only this workspace"),
      force: Schema.optionalKey(
        Schema.Boolean.annotate({
          description: "For cleanup: keep uncommitted work as a git ref, delete ignored files, and remove the workspace"
        })
      )
    }),
    ...result
  })
    .annotate(Tool.Destructive, true)
    .annotate(Tool.OpenWorld, false),
  Tool.make("rick_diff_viewer", {
    description: "A run's change against its base, or a pull request's.",
    parameters: Schema.Struct({
      workflow_id: text("A run's or job's id"),
      repo: text("owner/name, a checkout, or a pull request's URL"),
      pr_number: Schema.optionalKey(Schema.Int),
      stat_only: Schema.optionalKey(Schema.Boolean),
      offset
    }),
    ...result
  })
    .annotate(Tool.Readonly, true)
    .annotate(Tool.Destructive, false)
    .annotate(Tool.OpenWorld, false)
)

const jobOf = ({
  created_at,
  error,
  notes,
  status,
  title,
  usage,
  waiting_on,
  workflow_id,
  workspace
}: RunStatus): object => ({
  job_id: workflow_id,
  status,
  title,
  waiting_on,
  error,
  notes,
  workspace,
  usage,
  created_at
})

const workspaceOf = ({ error, repo, status, ticket, title, workflow_id, workspace }: RunStatus): object => ({
  workflow_id,
  path: workspace,
  status,
  error,
  repo,
  ticket,
  title
})

export const jobHandlers = Effect.fnUntraced(function* (caller: Caller) {
  const api = yield* Api

  const start =
    (access: Job["access"]) =>
    ({ backend, mode, prompt, ...job }: typeof jobParameters.Type): Effect.Effect<Record<string, unknown>, RickError> =>
      Effect.map(
        api.start({ request: { ...caller, prompt, backend, job: { ...job, access, persona: mode } } }),
        (run) => ({ job_id: run.workflow_id, status: run.status })
      )

  const output = Effect.fnUntraced(function* (id: string) {
    let last = ""
    for (
      let page = yield* api.logs({ id, step: "job", kind: "output", limit: 1 });
      page.items[0];
      page = yield* api.logs({ id, step: "job", kind: "output", limit: 1, cursor: page.cursor })
    ) {
      last = page.items[0].text
    }
    return last
  })

  return yield* JobTools.toHandlers({
    rick_consult: start("read"),
    rick_run: start("edit"),
    rick_job_inspect: Effect.fnUntraced(function* ({ include, job_id: id, offset: from, wait_seconds }) {
      const panels = include?.length ? include : id === undefined ? ["list"] : ["status", "output"]
      const shown: Record<string, unknown> = {}
      if (panels.includes("list"))
        shown.list = (yield* api.list({ filter: { dag: JOB_DAG }, limit: 30 })).items.map(jobOf)
      if (panels.includes("backends"))
        shown.backends = yield* api.backends({ project: caller.project, path: caller.path })
      if (!panels.includes("status") && !panels.includes("output")) return asJson(shown)
      if (id === undefined)
        return yield* new Refused({ message: 'That needs a job_id. Find one with include: ["list"].' })
      yield* waitFor(api, id, wait_seconds)
      if (panels.includes("status")) shown.status = jobOf(yield* api.status({ id }))
      const { next_offset, text: answer } = panels.includes("output")
        ? pageOf(yield* output(id), from)
        : { text: undefined, next_offset: undefined }
      return asJson({ ...shown, output: answer, next_offset })
    }),
    rick_job_cancel: ({ job_id }) =>
      Effect.map(api.control({ id: job_id, control: { type: "cancel" } }), (run) => asJson(jobOf(run))),
    rick_workspace: Effect.fnUntraced(function* ({ action, base, force, path, repo, ticket }) {
      if (action === "list")
        return asJson({ workspaces: (yield* api.workspaces({ repo })).slice(0, 100).map(workspaceOf) })
      if (action === "cleanup") return asJson({ results: yield* api.cleanup({ repo, ticket, path, force }) })
      const { workflow_id: id } = yield* api.start({
        request: {
          ...caller,
          dag: WORKSPACE_DAG,
          prompt: `A workspace${ticket ? ` for ${ticket}` : ""}`,
          repo,
          ticket,
          base
        }
      })
      yield* waitFor(api, id, Infinity)
      return asJson(workspaceOf(yield* api.status({ id })))
    }),
    rick_diff_viewer: ({ offset: from, pr_number: number, repo, stat_only: stat = false, workflow_id: id }) =>
      Effect.map(
        id === undefined ? api.pullDiff({ repo, number, project: caller.project, stat }) : api.diff({ id, stat }),
        (whole) => {
          const { next_offset, text: diff } = pageOf(whole, from)
          return asJson({ diff, next_offset })
        }
      )
  })
})
