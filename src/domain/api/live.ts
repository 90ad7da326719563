/** Streams that never end, for clients that show things as they happen. Each resumes from a cursor or starts afresh. */
import { Schema } from "effect"
import { Rpc, RpcGroup } from "effect/rpc"
import { RickError as error } from "../errors.ts"
import { RunEvent } from "../run/events.ts"
import { StoredText } from "../run/logText.ts"
import { RunStatus } from "../run/status.ts"

export const RunNews = Schema.Struct({
  status: RunStatus,
  events: Schema.Array(RunEvent),
  texts: Schema.Array(StoredText)
})
export type RunNews = typeof RunNews.Type

export const LiveApi = RpcGroup.make(
  /** Every run's events after `cursor`, or without one from `back` events before the end. The first page may be empty. */
  Rpc.make("feed", {
    payload: { cursor: Schema.optional(Schema.Natural), back: Schema.optional(Schema.Natural) },
    success: Schema.Struct({ items: Schema.Array(RunEvent), cursor: Schema.Int }),
    error,
    stream: true
  }),
  /** The runs that have not ended, then each run as it changes. What is listed after the first element misses nothing. */
  Rpc.make("changes", { payload: {}, success: Schema.Array(RunStatus), error, stream: true }),
  /** One run, with its events after `version` and its texts after `position`. */
  Rpc.make("followRun", {
    payload: { id: Schema.String, version: Schema.Natural, position: Schema.Natural },
    success: RunNews,
    error,
    stream: true
  })
)
