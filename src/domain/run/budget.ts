/** What a run may still spend. */
import { tokensOf, type Usage } from "../agent/usage.ts"
import type { Run } from "./run.ts"

export interface Spend {
  readonly tokens: number
  /** The known part: a backend that reports no cost adds none. */
  readonly usd: number
}

export const NO_SPEND: Spend = { tokens: 0, usd: 0 }

export const addSpend = (spend: Spend, usage: Usage): Spend => ({
  tokens: spend.tokens + tokensOf(usage),
  usd: spend.usd + (usage.usd ?? 0)
})

/** Which budget `spend` has used up, in words. */
export const spentBudget = (run: Run, spend: Spend = run.spend): string | undefined => {
  const { tokens, usd } = run.plan.settings.budget
  if (usd !== undefined && spend.usd >= usd) return `$${usd}`
  return spend.tokens >= tokens ? `${tokens} tokens` : undefined
}
