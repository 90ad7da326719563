/** An event that a subscriber could not handle, kept so that it can be delivered again. */
import { Schema } from "effect"

export const DeadLetter = Schema.Struct({
  id: Schema.Int,
  subscriber: Schema.String,
  workflow_id: Schema.String,
  /** The event's version and type. */
  version: Schema.Int,
  type: Schema.String,
  error: Schema.String,
  at: Schema.String
})
export type DeadLetter = typeof DeadLetter.Type
