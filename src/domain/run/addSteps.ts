/** The rules for growing a run's graph. */
import { Result } from "effect"
import { LIMITS } from "../limits.ts"
import { problemIn } from "../workflow/graph.ts"
import type { Addition } from "./commands.ts"
import type { Fact } from "./events.ts"
import { type Run, type StepState, stepOf } from "./run.ts"

/** Steps that the run already has are left as they are, so a step may add the same ones in every round. */
export const addSteps = (run: Run, addition: Addition, by?: StepState): Result.Result<ReadonlyArray<Fact>, string> => {
  const { before } = addition
  const steps = addition.steps
    .filter((step, index, all) => !stepOf(run, step.id) && all.findIndex(({ id }) => id === step.id) === index)
    .map((step) => (by && !step.after.includes(by.id) ? { ...step, after: [...step.after, by.id] } : step))
  if (steps.length === 0) return Result.succeed([])

  const depth = (by?.depth ?? 0) + 1
  if (depth > LIMITS.chainDepth.most)
    return Result.fail(`Steps may add one another only ${LIMITS.chainDepth.most} deep.`)
  const writer = steps.find((step) => step.role === "edit" || step.role === "commit")
  if (writer) return Result.fail(`Step "${writer.id}" ${writer.role}s, so it must be in the workflow from the start.`)

  const committers = steps.some((step) => step.role === "judge")
    ? run.steps.filter((step) => step.role === "commit")
    : []
  const late = [...before, ...committers.map((step) => step.id)].find((id) => stepOf(run, id)?.status !== "pending")
  if (late !== undefined)
    return Result.fail(`Nothing can be added before "${late}": it is unknown or has already started.`)

  const ids = steps.map((step) => step.id)
  const held = run.steps.map((step) => (before.includes(step.id) ? { ...step, after: [...step.after, ...ids] } : step))
  const problem = problemIn([...held, ...steps])
  return problem
    ? Result.fail(problem.message)
    : Result.succeed([{ type: "steps.added", payload: { steps, before, depth } }])
}
