/** What an agent did, as its hook or its transcript tells it, and how that becomes a turn. */
import type { Turn } from "./turn.ts"

export const RECORDED_AGENTS = ["claude", "codex", "gemini", "opencode"] as const
export type RecordedAgent = (typeof RECORDED_AGENTS)[number]

export interface Activity extends Pick<Turn, "kind" | "text" | "tool" | "command" | "failed"> {
  /** Tells it from others in its conversation. A hook and a transcript give the same key, so importing adds no copy. */
  readonly key: string
  /** As the agent names them: absolute, or relative to its working directory. */
  readonly paths?: ReadonlyArray<string> | undefined
}

export interface Setting extends Pick<Turn, "at" | "branch" | "commit"> {
  readonly agent: RecordedAgent
  readonly conversation: string
  /** A path relative to the checkout, or undefined for one outside it. */
  readonly fileOf: (path: string) => string | undefined
}

/** Stands in for an id where an agent gives none: the hook's clock and the transcript's differ by a moment. */
export const minuteOf = (at: number): string => String(Math.floor(at / 60_000))

/** `exchange` is the agent's id for a prompt and all that follows from it. Several messages can share one. */
export const message = (kind: "prompt" | "reply", exchange: string, text: string): Activity => ({
  kind,
  key: `${exchange} ${text.trim()}`,
  text
})

const HASHED = 4000

/** 64 bits from two multiplicative hashes. Loading node:crypto would take longer than the rest of the hook. */
const digest = (text: string): string => {
  const sample = text.length > HASHED ? text.slice(0, HASHED / 2) + text.slice(-HASHED / 2) : text
  return [0x9e3779b1, 0x5f356495]
    .map((factor) => {
      let hash = text.length
      for (let index = 0; index < sample.length; index++) {
        hash = Math.imul(hash ^ sample.charCodeAt(index), factor)
        hash ^= hash >>> 15
      }
      return (hash >>> 0).toString(16).padStart(8, "0")
    })
    .join("")
}

const STARTING_CD = /^cd\s+(["']?)(\/[^"'&;\n]*?)\1(?<!\s)(?=\s*(?:&&|;))/

/** Undefined for an empty message, and for work on files that are all outside the project. */
export const toTurn = (
  { key, paths = [], ...activity }: Activity,
  { agent, conversation, fileOf, ...when }: Setting
): Turn | undefined => {
  const files = paths.flatMap((path) => fileOf(path) ?? [])
  if (paths.length > 0 && files.length === 0) return undefined
  if (isEmptyMessage(activity)) return undefined
  const session = `${agent}:${conversation}`
  const id = digest(`${session} ${activity.kind} ${key}`)
  // Like files, the directory that a command begins in is relative to the checkout.
  const command = activity.command?.replace(STARTING_CD, (whole, quote, path) => {
    const inner = fileOf(path)
    return inner === undefined ? whole : `cd ${quote}${inner}${quote}`
  })
  return {
    id,
    session,
    source: agent,
    ...when,
    ...activity,
    ...(command !== undefined && { command }),
    ...(files.length > 0 && { files })
  }
}

export const isEmptyMessage = ({ kind, text }: Pick<Turn, "kind" | "text">): boolean =>
  (kind === "prompt" || kind === "reply") && text.trim() === ""
