/** Figures over the runs that have ended. */
import { Rpc, RpcGroup } from "effect/rpc"
import { RickError } from "../errors.ts"
import { OptionalText } from "../schemas.ts"
import { Stats } from "../stats/stats.ts"

export const StatsApi = RpcGroup.make(
  /** `repo` is a full path in a checkout. `since` is a date or an age, and bounds when a run started. */
  Rpc.make("stats", { payload: { repo: OptionalText, since: OptionalText }, success: Stats, error: RickError })
)
