/** Claude Code writes a record per message. A tool's result is a block in a later message of the user's. */
import { message, minuteOf } from "../../../domain/capture/activity.ts"
import { withoutInjected } from "../../../domain/capture/clean.ts"
import { listAt, stringAt, textOf, valueAt } from "../../../domain/capture/loose.ts"
import { fromToolCall } from "../../../domain/capture/toolCall.ts"
import { type Step, timeOf, type TranscriptFormat } from "./format.ts"

/** Records in the user's name that the user did not write, and errors in the model's. */
const NOT_SAID = ["isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage"]
const MADE_BY_CLAUDE = /^(?:<(?:command-|local-command-|bash-|task-notification)|\[Request interrupted)/

const isMessage = (record: unknown): boolean =>
  ["user", "assistant"].includes(stringAt(record, "type")) &&
  stringAt(record, "sessionId") !== "" &&
  valueAt(record, "message") !== undefined

export const claude: TranscriptFormat = {
  agent: "claude",
  read: (records) => {
    const messages = records.filter(isMessage)
    if (messages.length === 0) return undefined
    const calls = new Map<string, unknown>()
    const steps: Array<Step> = []
    let exchange = ""
    for (const record of messages) {
      const when = { at: timeOf(record), branch: stringAt(record, "gitBranch") || undefined }
      const blocks = listAt(record, "message", "content")
      for (const block of blocks) {
        if (stringAt(block, "type") === "tool_use") calls.set(stringAt(block, "id"), block)
        if (stringAt(block, "type") !== "tool_result") continue
        const key = stringAt(block, "tool_use_id")
        const call = calls.get(key)
        const result = { output: textOf(block), failed: valueAt(block, "is_error") === true }
        const activity = fromToolCall({ key, tool: stringAt(call, "name"), input: valueAt(call, "input"), ...result })
        steps.push({ ...when, activity })
      }
      const words = textOf(blocks.filter((block) => stringAt(block, "type") === "text"))
      const text = withoutInjected(stringAt(record, "message", "content") || words).trim()
      const kind = stringAt(record, "type") === "user" ? "prompt" : "reply"
      if (kind === "prompt") exchange = stringAt(record, "promptId") || exchange
      if (text === "" || MADE_BY_CLAUDE.test(text) || NOT_SAID.some((flag) => valueAt(record, flag) === true)) continue
      steps.push({ ...when, activity: message(kind, exchange || minuteOf(when.at), text) })
    }
    // A forked conversation begins with a copy of another's records.
    return { id: stringAt(messages.at(-1), "sessionId"), cwd: stringAt(messages[0], "cwd"), steps }
  }
}
