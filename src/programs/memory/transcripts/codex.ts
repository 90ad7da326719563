/** Codex writes each finished item as an event. Older versions have only the messages and the model's raw calls. */
import { Option, Schema } from "effect"
import { type Activity, message, minuteOf } from "../../../domain/capture/activity.ts"
import { isRecord, listAt, stringAt, textOf, valueAt } from "../../../domain/capture/loose.ts"
import { changedLines, fromToolCall } from "../../../domain/capture/toolCall.ts"
import { codexResult } from "../../../domain/capture/toolResults.ts"
import { timeOf, type TranscriptFormat } from "./format.ts"

const parse = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.Unknown))

/** `["/bin/bash", "-lc", "npm test"]` is `npm test`. */
const commandLine = (words: ReadonlyArray<unknown>): string =>
  /^-(l?c|Command)$/.test(stringAt(words.at(-2))) ? stringAt(words.at(-1)) : words.join(" ")

const diffOf = (change: unknown): string =>
  changedLines(stringAt(change, "unified_diff")) ||
  stringAt(change, "content").replace(/^(?=.)/gm, stringAt(change, "type") === "delete" ? "-" : "+")

const fromItem = (item: unknown, exchange: string): Activity | undefined => {
  const key = stringAt(item, "id")
  const failed = stringAt(item, "status") !== "completed"
  switch (stringAt(item, "type")) {
    case "UserMessage":
      return message("prompt", exchange, textOf(item))
    case "AgentMessage":
      return message("reply", exchange, textOf(item))
    case "CommandExecution": {
      const input = { command: commandLine(listAt(item, "command")) }
      return fromToolCall({ key, tool: "Bash", input, output: stringAt(item, "aggregated_output"), failed })
    }
    case "FileChange": {
      const changes = valueAt(item, "changes")
      if (failed || !isRecord(changes)) return undefined
      const text = Object.values(changes).map(diffOf).join("\n")
      return { kind: "edit", key, tool: "apply_patch", failed, paths: Object.keys(changes), text }
    }
    case "McpToolCall": {
      const tool = `mcp__${stringAt(item, "server")}__${stringAt(item, "tool")}`
      return fromToolCall({ key, tool, input: valueAt(item, "arguments"), output: textOf(item), failed })
    }
    default:
      return undefined
  }
}

const fromRawCall = (call: unknown, result: unknown): Activity | undefined => {
  const input = Option.getOrElse(parse(stringAt(call, "arguments")), () => call)
  const words = listAt(input, "command")
  return fromToolCall({
    key: stringAt(call, "call_id"),
    tool: stringAt(call, "name"),
    input: words.length > 0 ? { command: commandLine(words) } : input,
    ...codexResult(textOf(result))
  })
}

export const codex: TranscriptFormat = {
  agent: "codex",
  read: (records) => {
    const header = records.find((record) => stringAt(record, "type") === "session_meta")
    const id = stringAt(header, "payload", "id")
    if (id === "") return undefined
    const hasItems = records.some((record) => stringAt(record, "payload", "item", "type") === "UserMessage")
    const calls = new Map<string, unknown>()

    const fromOlder = (event: unknown, at: number): Activity | undefined => {
      const type = stringAt(event, "type")
      if (type === "user_message") return message("prompt", minuteOf(at), stringAt(event, "message"))
      if (type === "agent_message") return message("reply", minuteOf(at), stringAt(event, "message"))
      if (type.endsWith("_call")) calls.set(stringAt(event, "call_id"), event)
      return type.endsWith("_call_output") ? fromRawCall(calls.get(stringAt(event, "call_id")), event) : undefined
    }

    const branch = stringAt(header, "payload", "git", "branch") || undefined
    const commit = stringAt(header, "payload", "git", "commit_hash") || undefined
    const steps = records.map((record) => {
      const event = valueAt(record, "payload")
      const at = timeOf(record)
      const activity = hasItems ? fromItem(valueAt(event, "item"), stringAt(event, "turn_id")) : fromOlder(event, at)
      return { at, branch, commit, activity }
    })
    return { id, cwd: stringAt(header, "payload", "cwd"), steps }
  }
}
