/** Gemini CLI writes a message again whenever it changes. Older versions keep one JSON object with all the messages. */
import { message, minuteOf } from "../../../domain/capture/activity.ts"
import { withoutInjected } from "../../../domain/capture/clean.ts"
import { listAt, stringAt, textOf, valueAt } from "../../../domain/capture/loose.ts"
import { geminiCall, geminiReply } from "../../../domain/capture/toolResults.ts"
import { type Step, timeOf, type TranscriptFormat } from "./format.ts"

const fromCall = (call: unknown): Step => {
  const at = timeOf(call)
  const response = valueAt(listAt(call, "result")[0], "functionResponse", "response")
  const hasEnded = ["success", "error"].includes(stringAt(call, "status"))
  const [tool, input] = [stringAt(call, "name"), valueAt(call, "args")]
  return {
    at,
    activity: hasEnded ? geminiCall(at, tool, input, textOf(response), stringAt(response, "error")) : undefined
  }
}

export const gemini: TranscriptFormat = {
  agent: "gemini",
  read: (records) => {
    const header = records.find((record) => stringAt(record, "sessionId") && stringAt(record, "projectHash"))
    if (header === undefined) return undefined
    // `$set` and `$patch` records trim the history for the model's sake. What happened is in the others.
    const written = [...listAt(header, "messages"), ...records]
    const latest = new Map(written.map((record) => [stringAt(record, "id"), record]))
    const steps: Array<Step> = []
    let prompt = ""
    for (const record of latest.values()) {
      const at = timeOf(record)
      const type = stringAt(record, "type")
      const text = withoutInjected(textOf(valueAt(record, "content"))).trim()
      if (type === "user" && text !== "" && !text.startsWith("<session_context>")) {
        prompt = text
        steps.push({ at, activity: message("prompt", minuteOf(at), text) })
      }
      if (type === "gemini" && text !== "") steps.push({ at, activity: geminiReply(at, prompt, text) })
      steps.push(...listAt(record, "toolCalls").map(fromCall))
    }
    return { id: stringAt(header, "sessionId"), cwd: "", steps }
  }
}
