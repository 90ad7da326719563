/** How Codex, Gemini CLI and opencode report their work, the same in their hooks as in their transcripts. */
import { type Activity, minuteOf } from "./activity.ts"
import { stringAt, valueAt } from "./loose.ts"
import { SIGNS_OF_FAILURE, fromToolCall } from "./toolCall.ts"

const EXIT_CODE = /^(?:Exit code:|Process exited with code) (-?\d+)$/m
const CODEX_HEADER =
  /^(?:(?:Chunk ID|Wall time|Exit code|Process|Original token count|Total output lines)\b.*\n)+Output:\n/

/** Without an exit code, from the caller or in the header that some results have, the output has to tell. */
export const codexResult = (result: string, exitCode?: string): { output: string; failed: boolean } => {
  const header = CODEX_HEADER.exec(result)?.[0] ?? ""
  const output = result.slice(header.length)
  const code = exitCode ?? EXIT_CODE.exec(header)?.[1]
  return { output, failed: code === undefined ? SIGNS_OF_FAILURE.test(output) : code !== "0" }
}

const GEMINI_WRAPPING = /^<untrusted_context>\n|\n<\/untrusted_context>$/g
const GEMINI_STATUS = /^(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*\n?/gm

/** Gemini's hooks give a call no id. A command's result names its process group, which tells two runs apart. */
export const geminiCall = (
  at: number,
  tool: string,
  input: unknown,
  result: string,
  error: string
): Activity | undefined => {
  const text = (error || result).replace(GEMINI_WRAPPING, "")
  const isShell = tool === "run_shell_command"
  return fromToolCall({
    key: `${minuteOf(at)} ${tool} ${JSON.stringify(input)} ${isShell ? text : ""}`,
    tool,
    input,
    output: isShell ? text.replace(/^Output: (\(empty\))?/, "").replace(GEMINI_STATUS, "") : text,
    failed: error !== "" || (isShell && /^(Exit Code: -?[1-9]\d*|Signal: \w+)$/m.test(text.slice(-300)))
  })
}

/** Known by its prompt, because the hook joins all that the model said since, and the transcript does not. */
export const geminiReply = (at: number, prompt: string, text: string): Activity => ({
  kind: "reply",
  key: `${minuteOf(at)} ${prompt.trim()}`,
  text
})

/** A message's part of type `tool`. Undefined until the call has ended. */
export const opencodeCall = (part: unknown): Activity | undefined => {
  const state = valueAt(part, "state")
  const status = stringAt(state, "status")
  if (status !== "completed" && status !== "error") return undefined
  const exit = valueAt(state, "metadata", "exit")
  return fromToolCall({
    key: stringAt(part, "id"),
    tool: stringAt(part, "tool"),
    input: valueAt(state, "input"),
    output: stringAt(state, "error") || stringAt(state, "output"),
    failed: status === "error" || (exit !== undefined && exit !== 0)
  })
}

/** The text parts of a message, without those that opencode adds itself, such as the content of attached files. */
export const opencodeText = (parts: ReadonlyArray<unknown>): string =>
  parts
    .filter((part) => stringAt(part, "type") === "text" && valueAt(part, "synthetic") !== true)
    .map((part) => stringAt(part, "text"))
    .join("\n")
