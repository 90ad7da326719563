/** Whether a graph publishes its commit is a setting, so the step comes and goes with it. */
import type { Step } from "./definition.ts"
import { without } from "./graph.ts"

export const PUBLISHER = "publisher"

export const publisherAfter = (id: string, after: ReadonlyArray<string>): Step => ({
  id,
  uses: PUBLISHER,
  role: "plain",
  after,
  optional: false,
  approve: false,
  hint: false
})

const publishes = (step: Step): boolean => step.uses === PUBLISHER

export const withPublisher = (steps: ReadonlyArray<Step>, isWanted: boolean): ReadonlyArray<Step> => {
  if (!isWanted) return without(steps, publishes)
  const committers = steps.filter(({ role }) => role === "commit").map(({ id }) => id)
  return steps.some(publishes) ? steps : [...steps, publisherAfter(PUBLISHER, committers)]
}
