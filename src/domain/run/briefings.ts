/** What a run records of each step's briefing. The text itself is beside the log, where it can be erased. */
import { Option, Predicate, Schema } from "effect"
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

/** Asked at every commit, so it decodes nothing. */
export const memoryProblem = ({ effects }: Run): string | undefined => {
  for (const [key, { result }] of effects) {
    if (key.startsWith(PREFIX) && Predicate.hasProperty(result, "problem") && Predicate.isString(result.problem))
      return result.problem
  }
  return undefined
}

/** Holds why the run's lessons could not be stored, or null once they have been. */
export const UNLEARNED = "unlearned"

export const learningProblem = ({ effects }: Run): string | undefined => {
  const problem = effects.get(UNLEARNED)?.result
  return typeof problem === "string" ? problem : undefined
}

export const memoryNotes = (run: Run): ReadonlyArray<string> => {
  const unlearned = learningProblem(run)
  const problem = memoryProblem(run) ?? unlearned
  if (problem === undefined) return []
  const more = unlearned === undefined ? "" : " Its lessons are not stored yet: see `rick dead-letters`."
  return [`The run went on without the project's memory. ${problem}${more}`]
}
