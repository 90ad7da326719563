/** Which ready agent steps do start, and on which backend, given the width limit and spent quotas across all runs. */
import { backendsOf } from "../settings/settings.ts"
import { ready } from "./ready.ts"
import { isOver, type Run, type StepState } from "./run.ts"

/** What one run holds and wants. */
export interface Demand {
  readonly running: number
  readonly wanted: ReadonlyArray<{ readonly step: string; readonly backends: ReadonlyArray<string | undefined> }>
  readonly width: number
  /** What it has learned about spent quotas, which holds for every run. */
  readonly resets: Run["resets"]
}

type Demands = ReadonlyMap<string, Demand>

/** Steps that use no agent always start. */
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
      .map((step) => ({ step: step.id, backends: backendsOf(settings, step.id) })),
    width: settings.width,
    resets: run.resets
  }
  return demand.running + demand.wanted.length + demand.resets.size > 0 ? demand : undefined
}

const spentQuotas = (demands: Demands, now: string): ReadonlyMap<string | undefined, string> =>
  new Map([...demands.values()].flatMap(({ resets }) => [...resets].filter(([, until]) => until > now)))

const running = (demands: Demands): number => [...demands.values()].reduce((sum, demand) => sum + demand.running, 0)

/** By run, each step to start with its backend. Runs are served in the map's order, and what is left out stays queued. */
export const admit = (demands: Demands, now: string): ReadonlyMap<string, ReadonlyMap<string, string | undefined>> => {
  const spent = spentQuotas(demands, now)
  let busy = running(demands)
  const admitted = new Map<string, ReadonlyMap<string, string | undefined>>()
  for (const [run, { wanted, width }] of demands) {
    if (busy >= width) continue
    const steps = wanted
      .flatMap(({ backends, step }) =>
        backends
          .filter((backend) => !spent.has(backend))
          .slice(0, 1)
          .map((backend) => [step, backend] as const)
      )
      .slice(0, width - busy)
    busy += steps.length
    if (steps.length > 0) admitted.set(run, new Map(steps))
  }
  return admitted
}

/** Why a run's ready steps have not been admitted. */
export const whyQueued = (demands: Demands, run: string, now: string): string | undefined => {
  const demand = demands.get(run)
  const [first] = demand?.wanted ?? []
  if (demand === undefined || first === undefined) return undefined
  const spent = spentQuotas(demands, now)
  if (first.backends.every((backend) => spent.has(backend))) {
    return `${first.step} waits until ${first.backends.map((backend) => spent.get(backend)).toSorted()[0]} for the quota of ${first.backends.join(" or ")}`
  }
  const place = [...demands].filter(([, { wanted }]) => wanted.length > 0).findIndex(([id]) => id === run) + 1
  return `${first.step} is queued for a free agent, in place ${place}, with ${running(demands)} of ${demand.width} at work`
}
