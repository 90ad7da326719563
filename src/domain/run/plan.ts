/** What a caller asks for, and what a run pins when it starts. */
import { Schema } from "effect"
import { OptionalText } from "../schemas.ts"
import { RunSettings } from "../settings/settings.ts"
import { Destination, Subject } from "../tracker/subject.ts"
import { Workflow } from "../workflow/definition.ts"
import { Job } from "../workflow/jobs.ts"

export const DEFAULT_DAG = "workspace-dev"

const Identity = Schema.optional(Schema.Record(Schema.String, Schema.String))

export const StartRequest = Schema.Struct({
  prompt: Schema.String,
  dag: OptionalText,
  /** A path, or a name under `RICK_REPOS_PATH`. */
  repo: OptionalText,
  ticket: OptionalText,
  source: OptionalText,
  /** A pull request of the repository. */
  pr_number: Schema.optional(Schema.Int),
  base: OptionalText,
  branch: OptionalText,
  backend: OptionalText,
  /** At most one run has a given key. Starting it again returns that run. */
  key: OptionalText,
  /** Makes the run a one-step job. */
  job: Schema.optional(Job),
  /** The caller's working directory. */
  project: OptionalText,
  /** The caller's PATH. */
  path: OptionalText,
  /** The caller's variables that name a git author and committer. */
  identity: Identity,
  /** The caller has `RICK_DISABLE_QUALITY_GATE` set. */
  skip_gate: Schema.optional(Schema.Boolean)
})
export type StartRequest = typeof StartRequest.Type

export const Repository = Schema.Struct({
  /** The root of the user's checkout. */
  path: Schema.String,
  /** The git directory that all of its worktrees share. */
  git_dir: Schema.String,
  base: Schema.String,
  base_tree: Schema.String,
  /** The commit is a merge, and this is its second parent. */
  merges: OptionalText,
  /** Files in which bringing in the remote's commits left conflicts. */
  conflicts: Schema.optional(Schema.Array(Schema.String))
})
export type Repository = typeof Repository.Type

export const Plan = Schema.Struct({
  prompt: Schema.String,
  workflow: Workflow,
  settings: RunSettings,
  /** Absent when no step works on a repository. */
  repo: Schema.optional(Repository),
  /** The branch or other ref that the base was taken from, where the caller chose it or had it checked out. */
  base_ref: OptionalText,
  subject: Schema.optional(Subject),
  /** Absent when the commit stays local. */
  destination: Schema.optional(Destination),
  ticket: OptionalText,
  source: OptionalText,
  branch: OptionalText,
  /** The backend that the caller asked for, which outranks the settings when they are read again. */
  backend: OptionalText,
  key: OptionalText,
  identity: Identity,
  /** For a job that works in place: where, and with what model. */
  job: Schema.optional(Job),
  /** The workflow's quality gate was left out on request. */
  skips_gate: Schema.optional(Schema.Boolean),
  /** The completed run whose branch this one continues. */
  follows: OptionalText,
  /** What the user should know about this run. */
  notes: Schema.Array(Schema.String)
})
export type Plan = typeof Plan.Type
