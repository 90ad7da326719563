/** A workflow as users write it, and as a run pins it. */
import { Schema } from "effect"

export const Name = Schema.String.check(
  Schema.isPattern(/^[A-Za-z][\w-]{0,63}$/, {
    expected: "a name of letters, digits, - and _ that starts with a letter"
  })
)

export const StepFile = Schema.Struct({
  uses: Schema.optionalKey(Name),
  /** The handler connects over gRPC, and the step waits for it. */
  external: Schema.optionalKey(Schema.Boolean),
  after: Schema.optionalKey(Schema.ArrayEnsure(Schema.String)),
  persona: Schema.optionalKey(Name),
  run: Schema.optionalKey(Schema.String.check(Schema.isPattern(/\S/, { expected: "a command" }))),
  feedback_to: Schema.optionalKey(Schema.String),
  may_abstain: Schema.optionalKey(Schema.Boolean),
  optional: Schema.optionalKey(Schema.Boolean),
  approve: Schema.optionalKey(Schema.Boolean),
  hint: Schema.optionalKey(Schema.Boolean)
})
export type StepFile = typeof StepFile.Type

const OnLimit = Schema.Literals(["pause", "fail"])

export const WorkflowFile = Schema.Struct({
  id: Name,
  description: Schema.optionalKey(Schema.String),
  max_iterations: Schema.optionalKey(Schema.Natural),
  on_limit: Schema.optionalKey(OnLimit),
  hint_threshold: Schema.optionalKey(Schema.Finite.check(Schema.isBetween({ minimum: 0, maximum: 1 }))),
  steps: Schema.Record(Schema.String, StepFile)
})
export type WorkflowFile = typeof WorkflowFile.Type

/** What a step does with the git tree: changes it, gives a verdict on it, commits it, or none of these. */
export const Role = Schema.Literals(["edit", "judge", "commit", "plain"])
export type Role = typeof Role.Type

export const Step = Schema.Struct({
  id: Schema.String,
  uses: Schema.String,
  role: Role,
  after: Schema.Array(Schema.String),
  /** Set on the steps that run an agent, and only on those. */
  persona: Schema.optional(Schema.String),
  run: Schema.optional(Schema.String),
  /** The name of the external handler that does the work. */
  external: Schema.optional(Schema.String),
  /** For a before-hook, the step that waits for it. */
  gates: Schema.optional(Schema.String),
  /** For a step that an event triggered, that event's version. */
  trigger: Schema.optional(Schema.Int),
  feedback_to: Schema.optional(Schema.String),
  /** A judge that may end without a verdict, for as long as it has given none in the run. */
  may_abstain: Schema.optional(Schema.Boolean),
  optional: Schema.Boolean,
  approve: Schema.Boolean,
  /** It runs in two phases: first it says what it means to do. */
  hint: Schema.Boolean
})
export type Step = typeof Step.Type

export const Workflow = Schema.Struct({
  id: Schema.String,
  description: Schema.String,
  max_iterations: Schema.optional(Schema.Int),
  on_limit: OnLimit,
  hint_threshold: Schema.Finite,
  steps: Schema.Array(Step)
})
export type Workflow = typeof Workflow.Type

export const makesCommit = ({ steps }: Workflow): boolean => steps.some(({ role }) => role === "commit")
