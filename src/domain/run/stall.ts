/** Whether a run has stopped getting anywhere. Waiting for a person, a deadline or a free agent is not that. */
import { usesAgent } from "./admit.ts"
import { ready } from "./ready.ts"
import { isActive, type Run, stepsThatAre } from "./run.ts"

/** `heardAt` is when a step of the run last reported anything, in milliseconds. */
export const whyStalled = (run: Run, now: number, heardAt = 0): string | undefined => {
  const quiet = now - Math.max(Date.parse(run.updated_at), heardAt)
  if (!isActive(run) || run.stalled !== undefined || quiet < run.plan.settings.timeouts.stall) return undefined
  const longAgo = new Date(now - run.plan.settings.timeouts.stall).toISOString()
  const stuck = [...stepsThatAre(run, "running"), ...ready(run, longAgo).filter((step) => !usesAgent(step))]
  return stuck.length > 0
    ? `Nothing was heard from ${stuck.map(({ id }) => id).join(" or ")} in the ${Math.round(quiet / 60_000)} minutes to ${new Date(now).toISOString()}`
    : undefined
}
