/** Tells the kinds of failure apart, for the agents that pass on their providers' errors as prose. */
import { excerpt } from "../../domain/review/excerpt.ts"
import { headline } from "../../domain/text.ts"
import { AgentFailed } from "../../services/agent/Backends.ts"
import type { Exit } from "./agentCli.ts"

export interface Vendor {
  readonly title: string
  /** What to do about a missing login. It ends with the command. */
  readonly logIn: string
}

export interface ProviderError {
  readonly message: string
  readonly status?: number | null | undefined
  /** Set where the agent itself says that waiting a moment will not help. */
  readonly isQuota?: boolean
  readonly resetsAt?: number | undefined
}

const QUOTA =
  /usage.?limit|(daily|monthly|weekly|current|individual) quota|quota (exceeded\.|reached|will reset)|(insufficient.|exhausted your )(quota|balance|capacity|credits)|out of credits|credit balance|spend(ing)? (cap|limit)/i
const AUTH =
  /unauthori[sz]ed|unauthenticated|authentication (failed|required)|(invalid|incorrect|missing).{0,3}api.?key|api.?key (is )?(not valid|missing|expired)|not (logged|signed) in|(log|sign) ?in again/i
const TRANSIENT =
  /rate.?limit|too many requests|resource.exhausted|overloaded|high demand|at capacity|unavailable|connect|fetch failed|error sending request|timed? ?out/i

const MILLIS: Readonly<Record<string, number>> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 }
const DELAY = /(?:resets? (?:after|in)|(?:try again|retry) in) ((?:[\d.]+ ?(?!ms)[dhms][a-z]*[ ,]*)+)/i

/** Reads "will reset after 2h3m4s" and "try again in 1 day 2 hours". */
const resetIn = (message: string, now: number): number | undefined => {
  const parts = [...(DELAY.exec(message)?.[1] ?? "").toLowerCase().matchAll(/([\d.]+) ?([dhms])/g)]
  const delay = parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (MILLIS[unit] ?? 0), 0)
  return delay > 0 ? now + Math.ceil(delay) : undefined
}

export const notLoggedIn = ({ logIn, title }: Vendor, reason: string): AgentFailed =>
  new AgentFailed({
    kind: "auth",
    message: `${title} is not logged in, or its key was refused (${headline(reason, 200)}). ${logIn}`
  })

export const classify = (vendor: Vendor, error: ProviderError, now: number): AgentFailed => {
  const message = excerpt(error.message, 2000)
  const status = error.status ?? Number(/\b(?:status|code)\W{1,3}([45]\d\d)\b/i.exec(message)?.[1])
  if (error.isQuota || status === 402 || QUOTA.test(message))
    return new AgentFailed({ kind: "quota", message, resetsAt: error.resetsAt ?? resetIn(message, now) })
  if (status === 401 || status === 403 || AUTH.test(message)) return notLoggedIn(vendor, message)
  const isTransient = status === 408 || status === 429 || status >= 500 || TRANSIENT.test(message)
  return new AgentFailed({ kind: isTransient ? "transient" : "crash", message })
}

export const noResult = (title: string, { code, stderr }: Exit): AgentFailed =>
  new AgentFailed({
    kind: "crash",
    message: `${title} exited with ${code} and no result: ${excerpt(stderr, 2000) || "no output"}`
  })

/** For an agent that cannot be told to leave the tree's own hooks or plugins alone. */
export const wouldRun = (title: string, file: string): AgentFailed =>
  new AgentFailed({
    kind: "crash",
    message: `${title} would run code from this tree's ${file}, unconfined. Remove that, or choose another backend.`
  })
