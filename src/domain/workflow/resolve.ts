/** Turns a written workflow into the one that a run pins, given the handlers that exist. */
import { Result, Schema } from "effect"
import { DEFAULT_THRESHOLD } from "../review/hint.ts"
import { suggest } from "../text.ts"
import { Name, type Role, type Step, type StepFile, type Workflow, type WorkflowFile } from "./definition.ts"
import { guardCommit, type Problem, problemIn, upstream } from "./graph.ts"

/** What a graph needs to know about a handler. */
export interface Traits {
  readonly role?: Role | undefined
  /** The handler runs an agent, with this persona unless the step names another. */
  readonly persona?: string | undefined
  /** Present if the handler can say what it means to do. */
  readonly hint?: unknown
  /** A handler that must come earlier in the graph. */
  readonly needs?: string | undefined
  /** It is connected from outside this process. */
  readonly external?: boolean | undefined
}

export type KnownHandlers = ReadonlyMap<string, Traits>

/** The handlers behind `run:` and `persona:`. */
export const RUN_HANDLER = "run"
export const PERSONA_HANDLER = "persona"

/** The handler that passes a step on to an external one. */
export const EXTERNAL_HANDLER = "external"
export const EXTERNAL: Traits = { external: true, hint: true }

const isName = Schema.is(Name)

export const handlerFor = (id: string, file: StepFile, handlers: KnownHandlers): string => {
  if (file.uses !== undefined) return file.uses
  if (file.run !== undefined) return RUN_HANDLER
  return file.persona !== undefined && handlers.get(id)?.persona === undefined ? PERSONA_HANDLER : id
}

export const resolveStep = (id: string, file: StepFile, handlers: KnownHandlers): Result.Result<Step, Problem> => {
  const refuse = (why: string): Result.Result<never, Problem> =>
    Result.fail({ step: id, message: `Step "${id}" ${why}` })
  const uses = handlerFor(id, file, handlers)
  const traits = handlers.get(uses) ?? (file.external ? EXTERNAL : undefined)
  if (!isName(id)) return refuse("needs a name of letters, digits, - and _ that starts with a letter.")
  if (traits === undefined) {
    const hint = suggest(
      uses,
      [...handlers.keys()].filter((name) => name !== EXTERNAL_HANDLER)
    )
    return refuse(
      `has no handler named "${uses}". ${hint} A step of your own needs \`persona\` or \`run\`, or \`external: true\`.`
    )
  }
  if (uses === EXTERNAL_HANDLER) return refuse("must name its handler. Set `uses` to that name, with `external: true`.")
  if (file.external && !traits.external) return refuse(`uses the built-in "${uses}". Remove its \`external\`.`)
  if (file.persona !== undefined && traits.persona === undefined) return refuse("runs no agent. Remove its `persona`.")
  if (file.run !== undefined && uses !== RUN_HANDLER) return refuse("has both `run` and `uses`. Remove one.")
  if (file.run === undefined && uses === RUN_HANDLER) return refuse("needs a command. Add `run`.")
  if (file.hint && traits.hint === undefined) return refuse("cannot give a hint. Remove `hint`, or use `approve`.")
  if (file.may_abstain && !(traits.external && file.feedback_to !== undefined))
    return refuse("is not an external step with `feedback_to`. Remove its `may_abstain`.")
  if (file.feedback_to !== undefined && traits.role === "edit") {
    return refuse("edits files, so it cannot give a verdict. Remove its `feedback_to`.")
  }
  return Result.succeed({
    id,
    ...(traits.external ? { uses: EXTERNAL_HANDLER, external: uses } : { uses }),
    role: traits.role ?? (file.feedback_to === undefined ? "plain" : "judge"),
    after: [...new Set(file.after)],
    persona: file.persona ?? traits.persona,
    run: file.run,
    feedback_to: file.feedback_to,
    ...(file.may_abstain && { may_abstain: true }),
    optional: file.optional ?? false,
    approve: file.approve ?? false,
    hint: file.hint ?? false
  })
}

const unmetNeed = (steps: ReadonlyArray<Step>, handlers: KnownHandlers): Problem | undefined => {
  for (const { id, uses } of steps) {
    const needs = handlers.get(uses)?.needs
    if (needs === undefined) continue
    const earlier = upstream(steps, id)
    if (!steps.some((other) => other.uses === needs && earlier.has(other.id))) {
      return { step: id, message: `Step "${id}" needs a "${needs}" step before it. Add one to its \`after\`.` }
    }
  }
  return undefined
}

export const resolveWorkflow = (file: WorkflowFile, handlers: KnownHandlers): Result.Result<Workflow, Problem> =>
  Result.flatMap(
    Result.all(Object.entries(file.steps).map(([id, step]) => resolveStep(id, step, handlers))),
    (steps) => {
      const problem = problemIn(steps) ?? unmetNeed(steps, handlers)
      if (problem) return Result.fail(problem)
      return Result.succeed({
        id: file.id,
        description: file.description ?? "",
        max_iterations: file.max_iterations,
        on_limit: file.on_limit ?? "pause",
        hint_threshold: file.hint_threshold ?? DEFAULT_THRESHOLD,
        steps: guardCommit(steps)
      })
    }
  )
