/** Streams that never end, for clients that show things as they happen. Each resumes from a cursor or starts afresh. */
import { Schema } from "effect"
import { Rpc, RpcGroup } from "effect/rpc"
import { RickError as error } from "../errors.ts"
import { DeadLetter } from "../run/deadLetter.ts"
import { RunEvent } from "../run/events.ts"
import { StoredText } from "../run/logText.ts"
import { RunStatus } from "../run/status.ts"

const EventType = Schema.Literals(RunEvent.members.map(({ fields }) => fields.type.literal))

export const RunNews = Schema.Struct({
  status: RunStatus,
  events: Schema.Array(RunEvent),
  texts: Schema.Array(StoredText)
})
export type RunNews = typeof RunNews.Type

/** `run` is any start of a run's id, and `text` is looked for in the whole event, in any letter case. */
export const EventFilter = Schema.Struct({
  types: Schema.optional(Schema.Array(EventType)),
  run: Schema.optional(Schema.String),
  text: Schema.optional(Schema.String.check(Schema.isMaxLength(1000)))
})
export type EventFilter = typeof EventFilter.Type

const EventPage = Schema.Struct({ items: Schema.Array(RunEvent), cursor: Schema.Int })

export const LiveApi = RpcGroup.make(
  /** Every run's events after `cursor`, or without one from now on. The first page may be empty. */
  Rpc.make("feed", {
    payload: { filter: EventFilter, cursor: Schema.optional(Schema.Natural) },
    success: EventPage,
    error,
    stream: true
  }),
  /** Some hundreds of the events up to `cursor`, oldest first, and the cursor before them: 0 if there are no more. */
  Rpc.make("earlierEvents", { payload: { filter: EventFilter, cursor: Schema.Natural }, success: EventPage, error }),
  /** The runs that have not ended, then each run as it changes. What is listed after the first element misses nothing. */
  Rpc.make("changes", { payload: {}, success: Schema.Array(RunStatus), error, stream: true }),
  /** The oldest dead letters, now and whenever they change. */
  Rpc.make("followDeadLetters", { payload: {}, success: Schema.Array(DeadLetter), error, stream: true }),
  /** One run, with its events after `version` and its texts after `position`. */
  Rpc.make("followRun", {
    payload: { id: Schema.String, version: Schema.Natural, position: Schema.Natural },
    success: RunNews,
    error,
    stream: true
  })
)
