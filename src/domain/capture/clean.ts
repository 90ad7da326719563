/** Makes a turn fit to store: no secrets, nothing of Rick's own, and no more text than is worth keeping. */
import { redact } from "./redact.ts"
import { BRIEFING_TAG, type Turn } from "./turn.ts"

const INJECTED = new RegExp(`<(${BRIEFING_TAG}|hook_context|system-reminder)>[^]*?</\\1>`, "g")

const budgetOf = ({ failed, kind }: Turn): number => {
  if (kind === "prompt" || kind === "reply") return 8000
  if (kind === "read") return 0
  return failed ? 3000 : kind === "edit" || kind === "change" ? 1500 : 400
}

/** Errors tend to come last, so the end gets as much room as the start. The result fits the budget, and is not cut again. */
const cap = (text: string, budget: number): string =>
  text.length <= budget ? text : budget === 0 ? "" : `${text.slice(0, budget / 2)}\n…\n${text.slice(3 - budget / 2)}`

/** Redacts before it caps, so that no secret is cut into a shape that the rules miss. */
export const cleanTurn = (turn: Turn): Turn => ({
  ...turn,
  text: turn.kind === "read" ? "" : cap(redact(turn.text.replace(INJECTED, "")).trim(), budgetOf(turn)),
  command: turn.command === undefined ? undefined : cap(redact(turn.command), 1000),
  files: turn.files?.slice(0, 50)
})
