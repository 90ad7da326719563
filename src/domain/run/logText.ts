/** Long text, kept beside the log rather than in it. */
import { Schema } from "effect"

export const LogText = Schema.Struct({
  step: Schema.String,
  round: Schema.Int,
  attempt: Schema.Int,
  /** What an agent was told, the part of that from memory, what a step did or printed, and what it handed on. */
  kind: Schema.Literals(["prompt", "briefing", "log", "output"]),
  text: Schema.String
})
export type LogText = typeof LogText.Type

export const StoredText = Schema.Struct({ position: Schema.Int, ...LogText.fields })
export type StoredText = typeof StoredText.Type
