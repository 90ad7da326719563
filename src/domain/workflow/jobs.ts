/** The workflows behind jobs and bare workspaces. They are made from a request, so they have no files. */
import { Schema } from "effect"
import type { WorkflowFile } from "./definition.ts"

export const JOB_DAG = "job"
export const WORKSPACE_DAG = "bare-workspace"

export const Job = Schema.Struct({
  access: Schema.Literals(["read", "edit"]),
  persona: Schema.optional(Schema.String),
  model: Schema.optional(Schema.String),
  /** Where it works. Without one, an editing job gets a worktree of its own. */
  work_dir: Schema.optional(Schema.String),
  context_files: Schema.optional(Schema.Array(Schema.String))
})
export type Job = typeof Job.Type

export const jobWorkflow = ({
  access,
  persona = access === "read" ? "advisor" : "developer",
  work_dir
}: Job): WorkflowFile =>
  access === "edit" && work_dir === undefined
    ? {
        id: JOB_DAG,
        max_iterations: 0,
        on_limit: "fail",
        steps: { workspace: {}, job: { uses: "developer", persona, after: ["workspace"] } }
      }
    : { id: JOB_DAG, steps: { job: { persona } } }

export const BARE_WORKSPACE: WorkflowFile = { id: WORKSPACE_DAG, steps: { workspace: {} } }
