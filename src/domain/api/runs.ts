/** Every operation on runs, defined once. The CLI and MCP only translate to these. */
import { Schema } from "effect"
import { Rpc, RpcGroup } from "effect/rpc"
import { RickError } from "../errors.ts"
import { Judgement } from "../review/verdict.ts"
import { Control } from "../run/commands.ts"
import { DeadLetter } from "../run/deadLetter.ts"
import { RunEvent } from "../run/events.ts"
import { TimelineEntry, TokenReport } from "../run/history.ts"
import { LogText, StoredText } from "../run/logText.ts"
import { StartRequest } from "../run/plan.ts"
import { RunFilter, RunStatus } from "../run/status.ts"
import { OptionalText } from "../schemas.ts"
import { Workflow } from "../workflow/definition.ts"
import { ConfluenceApi } from "./confluence.ts"
import { JiraApi } from "./jira.ts"
import { LiveApi } from "./live.ts"
import { PreviewApi } from "./preview.ts"
import { StatsApi } from "./stats.ts"
import { UpkeepApi } from "./upkeep.ts"
import { WaveApi } from "./waves.ts"

const error = RickError

/** A run's id, or any start of it that no other run shares. */
const id = Schema.String

const paging = {
  cursor: Schema.optional(Schema.Natural),
  limit: Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 1000 }))
}

const page = <S extends Schema.Top>(item: S): Schema.Struct<{ items: Schema.$Array<S>; cursor: Schema.Int }> =>
  Schema.Struct({ items: Schema.Array(item), cursor: Schema.Int })

export const CatalogEntry = Schema.Struct({
  id: Schema.String,
  description: Schema.String,
  /** The file that defines it. */
  file: Schema.NullOr(Schema.String),
  error: Schema.NullOr(Schema.String)
})
export type CatalogEntry = typeof CatalogEntry.Type

/** The events since the last update, and the status after them. With no events, only a step's activity changed. */
export const RunUpdate = Schema.Struct({ status: RunStatus, events: Schema.Array(RunEvent) })
export type RunUpdate = typeof RunUpdate.Type

/** What a request carries of the process that made it. */
export type Caller = Pick<StartRequest, "project" | "path" | "identity" | "skip_gate">

export const Revisions = Schema.Struct({ git_dir: Schema.String, from: Schema.String, to: Schema.String })
export type Revisions = typeof Revisions.Type

export const diffArguments = ({ from, to }: Revisions, stat: boolean): ReadonlyArray<string> => [
  "diff-tree",
  "-r",
  "-M",
  ...(stat ? ["--stat=100"] : ["-p", "--binary"]),
  from,
  to
]

export const RunApi = RpcGroup.make(
  Rpc.make("start", { payload: { request: StartRequest, command_id: OptionalText }, success: RunStatus, error }),
  Rpc.make("control", { payload: { id, control: Control, command_id: OptionalText }, success: RunStatus, error }),
  Rpc.make("status", { payload: { id }, success: RunStatus, error }),
  /** The run so far, then each change, until it ends or pauses or the server stops. */
  Rpc.make("watch", { payload: { id }, success: RunUpdate, error, stream: true }),
  Rpc.make("list", { payload: { filter: RunFilter, ...paging }, success: page(RunStatus), error }),
  Rpc.make("timeline", { payload: { id }, success: Schema.Array(TimelineEntry), error }),
  Rpc.make("tokens", { payload: { id }, success: TokenReport, error }),
  Rpc.make("verdicts", { payload: { id }, success: Schema.Array(Judgement), error }),
  Rpc.make("events", { payload: { id: OptionalText, ...paging }, success: page(RunEvent), error }),
  Rpc.make("logs", {
    payload: { id, step: OptionalText, kind: Schema.optional(LogText.fields.kind), ...paging },
    success: page(StoredText),
    error
  }),
  /** A run's logs so far and as they come, until it ends or pauses. */
  Rpc.make("tail", { payload: { id, step: OptionalText }, success: StoredText, error, stream: true }),
  /** What `diff` compares, for a client that can run git itself. Null before there is a workspace. */
  Rpc.make("revisions", { payload: { id }, success: Schema.NullOr(Revisions), error }),
  /** From the base to the commit, or to the latest checkpoint. */
  Rpc.make("diff", { payload: { id, stat: Schema.Boolean }, success: Schema.String, error }),
  /** `repo` is `owner/name`, a checkout, or with no `number` whatever names the pull request. */
  Rpc.make("pullDiff", {
    payload: { repo: OptionalText, number: Schema.optional(Schema.Int), project: OptionalText, stat: Schema.Boolean },
    success: Schema.String,
    error
  }),
  /** The runs that have a workspace on the disk. */
  Rpc.make("workspaces", { payload: { repo: OptionalText }, success: Schema.Array(RunStatus), error }),
  /** `path` is a workspace's, or its run's id. Each result says why it was kept, if it was. */
  Rpc.make("cleanup", {
    payload: { repo: OptionalText, ticket: OptionalText, path: OptionalText, force: Schema.optional(Schema.Boolean) },
    success: Schema.Array(
      Schema.Struct({ workflow_id: Schema.String, path: Schema.String, kept: Schema.NullOr(Schema.String) })
    ),
    error
  }),
  Rpc.make("deadLetters", { payload: paging, success: page(DeadLetter), error }),
  Rpc.make("replay", { payload: { letter: Schema.Int }, error }),
  Rpc.make("backends", {
    payload: { project: OptionalText, path: OptionalText },
    success: Schema.Array(
      Schema.Struct({ name: Schema.String, default: Schema.Boolean, problem: Schema.NullOr(Schema.String) })
    ),
    error
  }),
  Rpc.make("workflows", { payload: { project: OptionalText }, success: Schema.Array(CatalogEntry), error }),
  Rpc.make("workflow", { payload: { dag: Schema.String, project: OptionalText }, success: Workflow, error }),
  Rpc.make("validate", { payload: { file: Schema.String, project: OptionalText }, success: Workflow, error })
).merge(LiveApi, PreviewApi, StatsApi, UpkeepApi, JiraApi, ConfluenceApi, WaveApi)
