/** What a run records of each step's briefing. The text itself is beside the log, where it can be erased. */
import { Option, Schema } from "effect"
import type { Run, StepState } from "./run.ts"

export const Briefed = Schema.Struct({
  persona: Schema.String,
  /** The attempt under which the text is stored. */
  attempt: Schema.Int,
  lessons: Schema.Array(Schema.String),
  /** Why memory could not be used. */
  problem: Schema.NullOr(Schema.String)
})
export type Briefed = typeof Briefed.Type

const PREFIX = "briefing:"
const decode = Schema.decodeUnknownOption(Briefed)

/** A step has one briefing a round, however often it is resumed. */
export const briefingKey = ({ id, round }: StepState): string => `${PREFIX}${id}:${round}`

export const briefingsOf = ({ effects }: Run): ReadonlyArray<Briefed> =>
  [...effects].flatMap(([key, { result }]) => (key.startsWith(PREFIX) ? Option.toArray(decode(result)) : []))

export const memoryProblem = (run: Run): string | undefined =>
  briefingsOf(run).find(({ problem }) => problem !== null)?.problem ?? undefined
