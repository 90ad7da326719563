/** The events that Rick listens to in each agent, and what each one's payload means. */
import { type Activity, message, minuteOf, type RecordedAgent } from "./activity.ts"
import { withoutInjected } from "./clean.ts"
import { listAt, stringAt, textOf, valueAt } from "./loose.ts"
import { fromToolCall } from "./toolCall.ts"
import { codexResult, geminiCall, geminiReply, opencodeCall, opencodeText } from "./toolResults.ts"

export interface Delivery {
  readonly at: number
  /** Reads the end of the conversation's transcript. */
  readonly transcriptTail: () => string
}

type Reader = (payload: unknown, delivery: Delivery) => Activity | undefined

/** A conversation starts and ends again each time it is resumed. */
const boundary =
  (kind: "start" | "end"): Reader =>
  (_, { at }) => ({ kind, key: String(at), text: "" })

const said =
  (kind: "prompt" | "reply", idField: string, textField: string): Reader =>
  (payload, { at }) =>
    message(kind, stringAt(payload, idField) || minuteOf(at), stringAt(payload, textField))

const toolUse = (payload: unknown, at: number, output: string, failed: boolean): Activity | undefined =>
  fromToolCall({
    key: stringAt(payload, "tool_use_id") || String(at),
    tool: stringAt(payload, "tool_name"),
    input: valueAt(payload, "tool_input"),
    output,
    failed
  })

/** Codex leaves a command's exit code out of the payload, but has just written it to the transcript. */
const codexToolUse: Reader = (payload, { at, transcriptTail }) => {
  const response = valueAt(payload, "tool_response")
  const tool = stringAt(payload, "tool_name")
  if (tool !== "Bash" && tool !== "apply_patch") {
    return toolUse(payload, at, textOf(response), valueAt(response, "isError") === true)
  }
  const tail = transcriptTail()
  const item = tail.lastIndexOf(`"id":"${stringAt(payload, "tool_use_id")}"`)
  const exitCode = item < 0 ? undefined : /^.*?"exit_code":(-?\d+)/.exec(tail.slice(item))?.[1]
  const { failed, output } = codexResult(textOf(response), exitCode)
  return toolUse(payload, at, output, failed)
}

/** Every payload also has `hook_event_name`, `session_id` and `cwd`. opencode's come from Rick's own plugin. */
export const HOOK_EVENTS: Readonly<Record<RecordedAgent, Readonly<Record<string, Reader>>>> = {
  claude: {
    SessionStart: boundary("start"),
    UserPromptSubmit: said("prompt", "prompt_id", "prompt"),
    PostToolUse: (payload, { at }) => toolUse(payload, at, textOf(valueAt(payload, "tool_response")), false),
    PostToolUseFailure: (payload, { at }) =>
      valueAt(payload, "is_interrupt") === true ? undefined : toolUse(payload, at, stringAt(payload, "error"), true),
    Stop: said("reply", "prompt_id", "last_assistant_message"),
    SessionEnd: boundary("end")
  },
  codex: {
    SessionStart: boundary("start"),
    UserPromptSubmit: said("prompt", "turn_id", "prompt"),
    PostToolUse: codexToolUse,
    Stop: said("reply", "turn_id", "last_assistant_message"),
    SessionEnd: boundary("end")
  },
  gemini: {
    SessionStart: boundary("start"),
    BeforeAgent: (payload, { at }) => message("prompt", minuteOf(at), withoutInjected(stringAt(payload, "prompt"))),
    AfterTool: (payload, { at }) =>
      geminiCall(
        at,
        stringAt(payload, "tool_name"),
        valueAt(payload, "tool_input"),
        textOf(valueAt(payload, "tool_response", "llmContent")),
        stringAt(payload, "tool_response", "error", "message")
      ),
    AfterAgent: (payload, { at }) =>
      geminiReply(at, withoutInjected(stringAt(payload, "prompt")), stringAt(payload, "prompt_response")),
    SessionEnd: boundary("end")
  },
  opencode: {
    SessionStart: boundary("start"),
    Prompt: (payload) => message("prompt", stringAt(payload, "message_id"), opencodeText(listAt(payload, "parts"))),
    ToolPart: (payload) => opencodeCall(valueAt(payload, "part")),
    Reply: said("reply", "message_id", "text"),
    SessionEnd: boundary("end")
  }
}
