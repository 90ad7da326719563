/** Going back: judging files that changed outside an editing step, and running again from a named step. */
import { downstream, upstream } from "../workflow/graph.ts"
import type { Fact } from "./events.ts"
import { interrupted } from "./facts.ts"
import type { Run, StepState } from "./run.ts"

/** Whoever judged the earlier files judges these, unless an editor has since worked on what they passed. */
export const adopt = (run: Run, tree: string, finder?: StepState): ReadonlyArray<Fact> => {
  const begun = run.steps.filter(({ role, status }) => role === "edit" && status !== "pending")
  const superseded = upstream(run.steps, ...begun.map(({ id }) => id))
  const roots = run.steps
    .filter((step) => step === finder || step.role === "commit" || (step.role === "judge" && !superseded.has(step.id)))
    .map(({ id }) => id)
  const voided = new Set([...roots, ...downstream(run.steps, roots)])
  return [
    ...run.steps
      .filter((step) => voided.has(step.id) && step.status === "running")
      .map((step) => interrupted(step, "The files changed, so they are judged again")),
    { type: "workspace.adopted", payload: { tree, voided: [...voided] } }
  ]
}

/** Files that differ are a person's only if nothing is at work on them, and no editor was cut short. */
export const mayAdopt = (run: Run): boolean =>
  run.commit === undefined &&
  run.steps.every(
    (step) =>
      step.status !== "running" &&
      (step.role !== "edit" || step.input === undefined || step.status === "passed" || step.status === "rejected")
  ) &&
  run.steps.some((step) => step.role === "edit" && (step.status === "passed" || step.status === "rejected"))

/** The files go back to how the first editor that runs again found them, or, if all do, to how `from` found them. */
export const rewind = (run: Run, from: StepState): ReadonlyArray<Fact> => {
  const voided = new Set([from.id, ...downstream(run.steps, [from.id])])
  const editors = run.steps.filter(({ role }) => role === "edit")
  const again = editors.filter(({ id }) => voided.has(id))
  const later = downstream(
    run.steps,
    again.map(({ id }) => id)
  )
  const first = again.find(({ id }) => !later.has(id))
  const start =
    again.length > 0 && again.length === editors.length && from.attempt > 0
      ? (from.input ?? first?.input)
      : first?.input
  const { repo } = run.plan
  // The base of a merge lacks what the other parent brings.
  const isFromBase = from.uses === "workspace" && run.tree !== undefined && repo?.merges === undefined
  const tree = isFromBase ? repo?.base_tree : start
  return [{ type: "workspace.rewound", payload: { from: from.id, voided: [...voided], tree } }]
}
