/** Which ready agent steps do start, given the width limit and spent quotas across all runs. Other steps always do. */
import { backendOf } from "../settings/settings.ts"
import { ready } from "./ready.ts"
import { isOver, type Run, type StepState, type Wait } from "./run.ts"

/** What one run holds and wants. */
export interface Demand {
  readonly running: number
  readonly wanted: ReadonlyArray<{ readonly step: string; readonly backend: string | undefined }>
  readonly width: number
  readonly quotaWaits: ReadonlyArray<Wait>
}

export const usesAgent = (step: StepState): boolean => step.persona !== undefined

/** Nothing when the run neither holds nor wants an agent. */
export const demandOf = (run: Run, now: string): Demand | undefined => {
  const agents = run.steps.filter(usesAgent)
  if (agents.length === 0 || isOver(run)) return undefined
  const { settings } = run.plan
  const demand = {
    running: agents.filter((step) => step.status === "running").length,
    wanted: ready(run, now)
      .filter(usesAgent)
      .map((step) => ({ step: step.id, backend: backendOf(settings, step.id) })),
    width: settings.width,
    quotaWaits: agents.flatMap((step) => (step.wait?.backend === undefined ? [] : [step.wait]))
  }
  return demand.running + demand.wanted.length + demand.quotaWaits.length > 0 ? demand : undefined
}

/** The steps to start, by run. Runs are served in the map's order, and what is left out stays queued. */
export const admit = (
  demands: ReadonlyMap<string, Demand>,
  now: string
): ReadonlyMap<string, ReadonlyArray<string>> => {
  const all = [...demands.values()]
  const spent = new Set(
    all.flatMap(({ quotaWaits }) => quotaWaits.filter((wait) => wait.until > now).map((wait) => wait.backend))
  )
  let busy = all.reduce((sum, demand) => sum + demand.running, 0)
  const admitted = new Map<string, ReadonlyArray<string>>()
  for (const [run, { wanted, width }] of demands) {
    const steps = wanted.filter(({ backend }) => !spent.has(backend)).slice(0, Math.max(0, width - busy))
    if (steps.length === 0) continue
    busy += steps.length
    admitted.set(
      run,
      steps.map(({ step }) => step)
    )
  }
  return admitted
}
