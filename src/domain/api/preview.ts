/** The dry run: what a start would do. */
import { Schema } from "effect"
import { Rpc, RpcGroup } from "effect/rpc"
import { RickError } from "../errors.ts"
import { StartRequest } from "../run/plan.ts"
import { Destination } from "../tracker/subject.ts"
import { Workflow } from "../workflow/definition.ts"
import { SandboxChoice } from "../settings/sandbox.ts"

const Text = Schema.NullOr(Schema.String)
const Words = Schema.Array(Schema.String)

export const Preview = Schema.Struct({
  workflow: Workflow,
  repo: Text,
  base: Text,
  /** The URL of the ticket, issue, pull request or page. */
  subject: Text,
  setup: Text,
  /** What the `quality-gate` and `run` steps run, by name. */
  checks: Schema.Record(Schema.String, Schema.String),
  sandbox: SandboxChoice,
  /** Null when nothing is pushed. */
  publish: Schema.NullOr(Destination),
  fallback: Words,
  /** The steps that run an agent, each with its first prompt. What only the run can know stands in angle brackets. */
  agents: Schema.Array(Schema.Struct({ step: Schema.String, backend: Text, model: Text, prompt: Schema.String })),
  notes: Words
})
export type Preview = typeof Preview.Type

export const PreviewApi = RpcGroup.make(
  /** Refuses whatever `start` would, and stores nothing. */
  Rpc.make("preview", { payload: { request: StartRequest }, success: Preview, error: RickError })
)
