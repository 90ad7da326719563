/** `opencode export` prints one JSON object: the session, and its messages with their parts. */
import { message } from "../../../domain/capture/activity.ts"
import { listAt, stringAt, valueAt } from "../../../domain/capture/loose.ts"
import { opencodeCall, opencodeText } from "../../../domain/capture/toolResults.ts"
import type { Step, TranscriptFormat } from "./format.ts"

const stepsOf = (entry: unknown): ReadonlyArray<Step> => {
  const info = valueAt(entry, "info")
  const parts = listAt(entry, "parts")
  const created = Number(valueAt(info, "time", "created"))
  const kind = stringAt(info, "role") === "user" ? "prompt" : "reply"
  const isSummary = valueAt(info, "summary") === true
  return [
    { at: created, activity: isSummary ? undefined : message(kind, stringAt(info, "id"), opencodeText(parts)) },
    ...parts.map((part) => ({ at: Number(valueAt(part, "state", "time", "end")), activity: opencodeCall(part) }))
  ]
}

export const opencode: TranscriptFormat = {
  agent: "opencode",
  read: ([session]) => {
    const id = stringAt(session, "info", "id")
    if (!id.startsWith("ses_")) return undefined
    return { id, cwd: stringAt(session, "info", "directory"), steps: listAt(session, "messages").flatMap(stepsOf) }
  }
}
