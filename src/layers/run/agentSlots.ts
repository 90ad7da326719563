/** Shares the agents among all runs, by asking `admit` about what each last said that it needs. */
import { admit, type Demand, demandOf, usesAgent, whyQueued } from "../../domain/run/admit.ts"
import type { Command } from "../../domain/run/commands.ts"
import { ready } from "../../domain/run/ready.ts"
import type { Run } from "../../domain/run/run.ts"

export interface AgentSlots {
  /** The steps that `run` may start now. Their slots are taken at once, before the start is stored. */
  claim(run: Run, now: string): Command
  whyQueued(run: string, now: string): string | undefined
  /** Notes what `run` holds and wants as stored. Returns the runs that can start something as a result. */
  update(run: Run, now: string): Iterable<string>
  /** Frees what a run held, and likewise returns those that gain. */
  forget(run: string, now: string): Iterable<string>
}

export const agentSlots = (): AgentSlots => {
  const demands = new Map<string, Demand>()
  const forget: AgentSlots["forget"] = (run, now) => (demands.delete(run) ? admit(demands, now).keys() : [])
  return {
    forget,
    claim: (run, now) => {
      const free = ready(run, now).flatMap((step) => (usesAgent(step) ? [] : [step.id]))
      const demand = demandOf(run, now)
      if (demand === undefined) return { type: "start", steps: free }
      const granted = admit(demands.set(run.id, demand), now).get(run.id) ?? new Map<string, string | undefined>()
      const wanted = demand.wanted.filter(({ step }) => !granted.has(step))
      demands.set(run.id, { ...demand, running: demand.running + granted.size, wanted })
      return { type: "start", steps: [...free, ...granted.keys()], backends: granted }
    },
    whyQueued: (run, now) => whyQueued(demands, run, now),
    update: (run, now) => {
      const demand = demandOf(run, now)
      return demand ? admit(demands.set(run.id, demand), now).keys() : forget(run.id, now)
    }
  }
}
