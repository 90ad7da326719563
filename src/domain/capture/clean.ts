/** Makes a turn fit to store: no secrets, nothing of Rick's own, and no more text than is worth keeping. */
import { redact, REDACTED } from "./redact.ts"
import { withoutSecretFiles } from "./secretFiles.ts"
import { BRIEFING_TAG, type Turn } from "./turn.ts"

const INJECTED = new RegExp(`<(${BRIEFING_TAG}|hook_context|system-reminder)>(?:(?!<\\1>)[^])*?</\\1>`, "g")

/** Drops the briefing, and what else an agent adds to the words of its user. */
export const withoutInjected = (text: string): string => text.replace(INJECTED, "")

// oxlint-disable-next-line no-control-regex
const COLOUR = /\x1b\[[\d;?]*[A-Za-z]/g

/** Longer than any one secret. */
const MARGIN = 12_000
const WINDOW = 2 * MARGIN

const scrub = (text: string): string => redact(text.replace(COLOUR, ""))

/** Only the two ends of a huge text are kept, so only they are searched. A secret cut by a window is in its margin. */
const redactEnds = (text: string): string =>
  text.length <= 2 * WINDOW
    ? scrub(text)
    : `${scrub(text.slice(0, WINDOW)).slice(0, -MARGIN)}\n…\n${scrub(text.slice(-WINDOW)).slice(MARGIN)}`

const budgetOf = ({ failed, kind }: Turn): number => {
  if (kind === "prompt" || kind === "reply") return 8000
  return failed ? 3000 : kind === "edit" || kind === "change" ? 1500 : 400
}

/** Errors tend to come last, so the end gets as much room as the start. The result fits the budget, and is not cut again. */
const cap = (text: string, budget: number): string =>
  text.length <= budget ? text : `${text.slice(0, budget / 2)}\n…\n${text.slice(3 - budget / 2)}`

/** What such a command prints is a bare secret, which no pattern could tell from any other word. */
const PRINTS_SECRET =
  /\b(printenv|echo|printf)\b[^|;&]*\b\w*(PASS|SECRET|TOKEN|_KEY)\w*\b(?!=)|\bgh auth token\b|print-access-token/

/** Redacts before it caps, so that no secret is cut into a shape that the rules miss. */
export const cleanTurn = (raw: Turn): Turn => {
  const turn = withoutSecretFiles(raw)
  return {
    ...turn,
    session: redact(turn.session),
    text:
      turn.kind === "read"
        ? ""
        : PRINTS_SECRET.test(turn.command?.slice(0, 2000) ?? "") && !turn.failed
          ? REDACTED
          : cap(redactEnds(withoutInjected(turn.text)).trim(), budgetOf(turn)),
    command: turn.command === undefined ? undefined : cap(redactEnds(turn.command), 1000),
    files: turn.files?.slice(0, 50)
  }
}
