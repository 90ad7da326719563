/** What a judging step says about a tree. */
import { Schema } from "effect"

export const Finding = Schema.Struct({
  /** Given by the engine, and the same in every round that repeats it. */
  id: Schema.optional(Schema.String),
  /** The base commit fails in the same way. */
  shared: Schema.optional(Schema.Boolean),
  severity: Schema.Literals(["critical", "major", "minor"]),
  description: Schema.String,
  file: Schema.optional(Schema.String),
  line: Schema.optional(Schema.Int)
})
export type Finding = typeof Finding.Type

export const Verdict = Schema.Struct({
  verdict: Schema.Literals(["pass", "fail"]),
  summary: Schema.String,
  findings: Schema.Array(Finding)
})
export type Verdict = typeof Verdict.Type

/** A verdict as the run records it: who gave it, when, and on which git tree. */
export const Judgement = Schema.Struct({
  persona: Schema.String,
  round: Schema.Int,
  tree: Schema.NullOr(Schema.String),
  ...Verdict.fields
})
export type Judgement = typeof Judgement.Type

export const passing = (summary: string): Verdict => ({ verdict: "pass", summary, findings: [] })

export const failing = (summary: string, description: string): Verdict => ({
  verdict: "fail",
  summary,
  findings: [{ severity: "major", description }]
})

export const blocks = (finding: Finding): boolean => finding.severity !== "minor"

export const describeFinding = ({ description, file, id, line, severity }: Finding): string =>
  `[${id === undefined ? "" : `${id}, `}${severity}] ${file === undefined ? "" : `${file}${line === undefined ? "" : `:${line}`}: `}${description}`
