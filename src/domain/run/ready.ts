/** What may start. Dispatch follows from this alone, so no wake-up can be lost and no join can fire twice. */
import { backendsOf } from "../settings/settings.ts"
import { isActive, isDone, type Run, type StepState } from "./run.ts"

/** Steps that have yet to run in this round, and whose dependencies are all done. */
export const unblocked = (run: Run): ReadonlyArray<StepState> => {
  const done = new Set(run.steps.filter(isDone).map((step) => step.id))
  return run.steps.filter(
    (step) => (step.status === "pending" || step.status === "waiting") && step.after.every((id) => done.has(id))
  )
}

/** Its next attempt only says what it means to do. */
export const owesHint = (step: StepState): boolean => step.hint && step.intention === undefined

export const needsApproval = (step: StepState): boolean =>
  (step.approve || step.hint) && !step.approved && !owesHint(step)

/** A wait for one backend's quota also ends when a fallback has some. */
const isDue = (run: Run, { id, wait }: StepState, now: string): boolean =>
  wait === undefined ||
  wait.until <= now ||
  (wait.backend !== undefined &&
    backendsOf(run.plan.settings, id).some(
      (backend) => backend !== undefined && (run.resets.get(backend) ?? now) <= now
    ))

export const ready = (run: Run, now: string): ReadonlyArray<StepState> =>
  isActive(run) ? unblocked(run).filter((step) => !needsApproval(step) && isDue(run, step, now)) : []

/** When the next stored wait runs out. */
export const nextDeadline = (run: Run, now: string): string | undefined =>
  [...run.steps.flatMap((step) => step.wait?.until ?? []), ...run.resets.values()]
    .filter((until) => until > now)
    .toSorted()
    .at(0)
