/** An event in one line. */
import type { RunEvent } from "../../../src/domain/run/events.ts"
import type { Tone } from "../components/tone.ts"

const TELLING = ["prompt", "reason", "error", "summary", "content", "key", "branch", "path", "backend", "targets"]
const LONGEST = 240

export const stepOf = ({ payload }: RunEvent): string => ("persona" in payload && payload.persona) || ""

export const gistOf = ({ payload }: RunEvent): string => {
  const fields = new Map(Object.entries(payload))
  return String(TELLING.map((key) => fields.get(key)).find(Boolean) ?? "").slice(0, LONGEST)
}

export const toneOf = (event: RunEvent): Tone => {
  if (event.type === "verdict.rendered") return event.payload.verdict === "pass" ? "good" : "bad"
  if (/failed|rejected/.test(event.type)) return "bad"
  if (/paused|stalled|waiting|interrupted|feedback|hint\.emitted/.test(event.type)) return "warn"
  if (/completed|approved|commit\./.test(event.type)) return "good"
  return /requested|guidance/.test(event.type) ? "accent" : "neutral"
}
