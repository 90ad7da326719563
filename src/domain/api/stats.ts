/** Figures over the runs that have ended. */
import { Schema } from "effect"
import { Rpc, RpcGroup } from "effect/rpc"
import { RickError } from "../errors.ts"
import { Stats } from "../stats/stats.ts"

const Text = Schema.optional(Schema.String)

export const StatsApi = RpcGroup.make(
  /** `repo` is a full path in a checkout. `since` is a date or an age, and bounds when a run started. */
  Rpc.make("stats", { payload: { repo: Text, since: Text }, success: Stats, error: RickError })
)
