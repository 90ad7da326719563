/** What may start. Dispatch follows from this alone, so no wake-up can be lost and no join can fire twice. */
import { isActive, isDone, type Run, type StepState } from "./run.ts"

/** Steps that have yet to run in this round, and whose dependencies are all done. */
export const unblocked = (run: Run): ReadonlyArray<StepState> => {
  const done = new Set(run.steps.filter(isDone).map((step) => step.id))
  return run.steps.filter(
    (step) => (step.status === "pending" || step.status === "waiting") && step.after.every((id) => done.has(id))
  )
}

export const needsApproval = (step: StepState): boolean => step.approve && !step.approved

export const ready = (run: Run, now: string): ReadonlyArray<StepState> =>
  isActive(run) ? unblocked(run).filter((step) => !needsApproval(step) && (step.wait?.until ?? now) <= now) : []

/** When the next stored wait runs out. */
export const nextDeadline = (run: Run, now: string): string | undefined =>
  run.steps
    .flatMap((step) => (step.wait !== undefined && step.wait.until > now ? [step.wait.until] : []))
    .toSorted()
    .at(0)
