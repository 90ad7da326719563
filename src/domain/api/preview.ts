/** The dry run: what a start would do. */
import { Schema } from "effect"
import { Rpc, RpcGroup } from "effect/rpc"
import { RickError } from "../errors.ts"
import { StartRequest } from "../run/plan.ts"
import { NullableText, Texts } from "../schemas.ts"
import { Destination } from "../tracker/subject.ts"
import { Workflow } from "../workflow/definition.ts"
import { SandboxChoice } from "../settings/sandbox.ts"

export const Preview = Schema.Struct({
  workflow: Workflow,
  repo: NullableText,
  base: NullableText,
  /** The URL of the ticket, issue, pull request or page. */
  subject: NullableText,
  setup: NullableText,
  /** What the `quality-gate` and `run` steps run, by name. */
  checks: Schema.Record(Schema.String, Schema.String),
  sandbox: SandboxChoice,
  /** Null when nothing is pushed. */
  publish: Schema.NullOr(Destination),
  fallback: Texts,
  /** The steps that run an agent, each with its first prompt. What only the run can know stands in angle brackets. */
  agents: Schema.Array(
    Schema.Struct({ step: Schema.String, backend: NullableText, model: NullableText, prompt: Schema.String })
  ),
  notes: Texts
})
export type Preview = typeof Preview.Type

export const PreviewApi = RpcGroup.make(
  /** Refuses whatever `start` would, and stores nothing. */
  Rpc.make("preview", { payload: { request: StartRequest }, success: Preview, error: RickError })
)
