/** Reads the JSON lines of `codex exec`. */
import { Option, Schema } from "effect"
import { unknownUsage, type Usage } from "../../domain/agent/usage.ts"
import { maybe, MaybeText } from "../../domain/schemas.ts"
import { headline } from "../../domain/text.ts"
import type { AgentFailed } from "../../services/agent/Backends.ts"
import type { AgentEvent, Decoder } from "./agentCli.ts"
import { classify, noResult, notLoggedIn, type Vendor } from "./failures.ts"
import { Count } from "./fields.ts"

export const CODEX: Vendor = { title: "Codex", logIn: "Run `codex login`." }

/** Input includes what was cached, output includes reasoning, and both count from the start of the conversation. */
export const Tokens = Schema.Struct({
  input_tokens: Schema.Finite,
  cached_input_tokens: Count,
  output_tokens: Schema.Finite
})
export type Tokens = typeof Tokens.Type

const Item = Schema.Struct({
  id: Schema.String,
  type: Schema.String,
  status: MaybeText,
  text: MaybeText,
  message: MaybeText,
  command: MaybeText,
  tool: MaybeText,
  changes: maybe(Schema.Array(Schema.Struct({ path: Schema.String })))
})

const decodeLine = Schema.decodeUnknownOption(
  Schema.fromJsonString(
    Schema.Union([
      Schema.Struct({ type: Schema.Literal("thread.started"), thread_id: Schema.String }),
      Schema.Struct({ type: Schema.Literals(["item.started", "item.completed"]), item: Item }),
      Schema.Struct({ type: Schema.Literal("turn.completed"), usage: maybe(Tokens) }),
      Schema.Struct({ type: Schema.Literal("turn.failed"), error: Schema.Struct({ message: Schema.String }) }),
      Schema.Struct({ type: Schema.Literal("error"), message: Schema.String })
    ])
  )
)

/** A `todo_list` also starts and completes, but stays open for the whole turn. */
const TOOLS = /^(command_execution|file_change|\w+_tool_call|web_search)$/

const describe = ({ changes, command, tool, type }: typeof Item.Type): string =>
  command?.replace(/^\S+ -l?c (?:(['"])(.*)\1|(\S+))$/s, "$2$3") ??
  (changes ? `Edit ${changes.map(({ path }) => path).join(" ")}` : (tool ?? type))

const usageSince = (before: Tokens, after: Tokens): Usage => {
  const cached = (after.cached_input_tokens ?? 0) - (before.cached_input_tokens ?? 0)
  return {
    input: Math.max(0, after.input_tokens - before.input_tokens - cached),
    cached: Math.max(0, cached),
    output: Math.max(0, after.output_tokens - before.output_tokens),
    usd: null
  }
}

/** "11:24 AM" today, or "Jan 5th, 2027 11:24 AM", in local time. The seconds are cut off, so a minute is added. */
const resetOf = (message: string, now: number): number | undefined => {
  const [, day, time] = /try again at (\w+ \d+\w*, \d{4} )?(\d+:\d\d [AP]M)/i.exec(message) ?? []
  const at = Date.parse(`${day?.replace(/(?<=\d)[a-z]+/, "") ?? new Date(now).toDateString()} ${time}`)
  return time === undefined || Number.isNaN(at) ? undefined : at + 60_000
}

const failureOf = (message: string, now: number): AgentFailed =>
  message.startsWith("Missing environment variable")
    ? notLoggedIn({ ...CODEX, logIn: "Name its variable in `backends.codex.env`, or run `codex login`." }, message)
    : classify(CODEX, { message, resetsAt: resetOf(message, now) }, now)

/** `counted` is what earlier calls have reported of this conversation. Where that is unknown, so is the usage. */
export const codexDecoder = (counted: Tokens | undefined): Decoder => {
  let answer = ""
  const fromItem = (item: typeof Item.Type, running: boolean): ReadonlyArray<AgentEvent> => {
    if (TOOLS.test(item.type)) {
      const tool: AgentEvent = { type: "tool", id: item.id, running }
      if (running) return [tool, { type: "activity", text: describe(item) }]
      return item.status === "declined" ? [tool, { type: "denied", tool: headline(describe(item)) }] : [tool]
    }
    if (item.type === "agent_message") answer = item.text ?? ""
    const text = item.text ?? item.message
    return text && !running ? [{ type: "activity", text }] : []
  }
  return {
    line: (line, from, now) => {
      // A patch that the sandbox refuses has no event.
      if (from === "stderr") return /error=patch rejected/.test(line) ? [{ type: "denied", tool: "apply_patch" }] : []
      const event = Option.getOrUndefined(decodeLine(line))
      switch (event?.type) {
        case undefined:
          return []
        case "thread.started":
          return [{ type: "conversation", id: event.thread_id }]
        case "item.started":
        case "item.completed":
          return fromItem(event.item, event.type === "item.started")
        case "error":
          // Only a warning: what is fatal comes again as `turn.failed`.
          return [{ type: "activity", text: event.message }]
        case "turn.failed":
          return [{ type: "failure", failure: failureOf(event.error.message, now) }]
        case "turn.completed":
          return [
            { type: "usage", usage: counted && event.usage ? usageSince(counted, event.usage) : unknownUsage },
            { type: "answer", text: answer }
          ]
      }
    },
    exit: (exit) => noResult(CODEX.title, exit)
  }
}
