/** The operations on an epic. `epic` is a Jira key, `owner/repo#7`, or the URL of either. */
import { Schema, Struct } from "effect"
import { Rpc, RpcGroup } from "effect/rpc"
import { RickError } from "../errors.ts"
import { StartRequest } from "../run/plan.ts"
import { Board } from "../tracker/waves.ts"

const error = RickError
const scope = { epic: Schema.String, wave: Schema.optional(Schema.Int) }

const how = {
  ...Struct.pick(StartRequest.fields, ["dag", "repo", "project", "path", "identity", "skip_gate"]),
  /** Makes every check that a start makes, and starts nothing. */
  dry_run: Schema.optional(Schema.Boolean)
}

export const TicketStart = Schema.Struct({ ...how, ticket: Schema.String })
export type TicketStart = typeof TicketStart.Type

export const Launched = Schema.Struct({
  ticket: Schema.String,
  /** `starting` is still being checked, and goes on after the call has returned. */
  outcome: Schema.Literals(["started", "starting", "would start", "skipped", "refused"]),
  workflow_id: Schema.NullOr(Schema.String),
  detail: Schema.NullOr(Schema.String)
})
export type Launched = typeof Launched.Type

export const WaveApi = RpcGroup.make(
  Rpc.make("waves", { payload: scope, success: Board, error }),
  /** One entry for each ticket that has not cleared, those that it tried to start first. */
  Rpc.make("launchWaves", { payload: { ...scope, ...how }, success: Schema.Array(Launched), error }),
  /** Each result says why the workspace was kept, if it was. */
  Rpc.make("cleanUpWaves", {
    payload: { ...scope, dry_run: how.dry_run },
    success: Schema.Array(
      Schema.Struct({ ticket: Schema.String, workflow_id: Schema.String, kept: Schema.NullOr(Schema.String) })
    ),
    error
  }),
  /** Starts a ticket's run, unless it has had one. */
  Rpc.make("startTicket", { payload: TicketStart, success: Launched, error })
)
