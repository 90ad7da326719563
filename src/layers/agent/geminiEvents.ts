/** Reads the JSON lines of `gemini --output-format stream-json`. */
import { Option, Schema } from "effect"
import { maybe, MaybeText } from "../../domain/schemas.ts"
import type { AgentEvent, Decoder } from "./agentCli.ts"
import { classify, noResult, notLoggedIn, type Vendor } from "./failures.ts"
import { describeDenied, describeTool, Input } from "./fields.ts"

export const GEMINI: Vendor = { title: "Gemini CLI", logIn: "Set GEMINI_API_KEY, or run `gemini` and use /auth." }

const NO_LOGIN = 41
/** An API error's exit code is its HTTP status, modulo 256. */
const STATUSES = [401, 403, 408, 429, 500, 502, 503, 504]

const Problem = maybe(Schema.Struct({ type: MaybeText, message: MaybeText }))
const Stats = Schema.Struct({ total_tokens: Schema.Finite, input_tokens: Schema.Finite, cached: Schema.Finite })

const decodeLine = Schema.decodeUnknownOption(
  Schema.fromJsonString(
    Schema.Union([
      Schema.Struct({ type: Schema.Literal("init"), session_id: Schema.String }),
      Schema.Struct({ type: Schema.Literal("message"), role: Schema.Literal("assistant"), content: Schema.String }),
      Schema.Struct({
        type: Schema.Literal("tool_use"),
        tool_id: Schema.String,
        tool_name: Schema.String,
        parameters: Input
      }),
      Schema.Struct({ type: Schema.Literal("tool_result"), tool_id: Schema.String, error: Problem }),
      Schema.Struct({ type: Schema.Literal("error"), message: Schema.String }),
      Schema.Struct({ type: Schema.Literal("result"), status: Schema.String, error: Problem, stats: maybe(Stats) })
    ])
  )
)

/** A tool that the policy denies outright is never registered. */
const DENIALS = /^(policy_violation|tool_not_registered)$/

/** Its `output_tokens` leaves out the thoughts, which the total includes. */
const usageOf = ({ cached, input_tokens, total_tokens }: typeof Stats.Type): AgentEvent => ({
  type: "usage",
  usage: { input: input_tokens - cached, cached, output: total_tokens - input_tokens, usd: null }
})

export const geminiDecoder = (): Decoder => {
  const calls = new Map<string, string>()
  let said = ""
  let warning: string | undefined
  let problem: string | undefined
  let isQuota = false
  /** MaybeText comes in fragments, and is whole once something else follows. */
  const flush = (): ReadonlyArray<AgentEvent> => {
    const text = said
    said = ""
    return text ? [{ type: "activity", text }] : []
  }
  return {
    line: (line, from) => {
      isQuota ||= from === "stderr" && /^Error when talking.*TerminalQuotaError/.test(line)
      const event = from === "stdout" ? Option.getOrUndefined(decodeLine(line)) : undefined
      switch (event?.type) {
        case undefined:
          return []
        case "init":
          return [{ type: "conversation", id: event.session_id }]
        case "message":
          said += event.content
          return []
        case "tool_use":
          calls.set(event.tool_id, describeDenied(event.tool_name, event.parameters))
          return [
            ...flush(),
            { type: "tool", id: event.tool_id, running: true },
            { type: "activity", text: describeTool(event.tool_name, event.parameters) }
          ]
        case "tool_result": {
          const ended: AgentEvent = { type: "tool", id: event.tool_id, running: false }
          const isDenied = DENIALS.test(event.error?.type ?? "")
          return isDenied ? [ended, { type: "denied", tool: calls.get(event.tool_id) ?? event.tool_id }] : [ended]
        }
        case "error":
          warning = event.message
          return [{ type: "activity", text: event.message }]
        case "result": {
          const answer: AgentEvent = { type: "answer", text: said }
          const events = [...flush(), ...(event.stats ? [usageOf(event.stats)] : [])]
          if (event.status === "success") return [...events, answer]
          // The kind of failure is in the exit code, which is still to come.
          problem = event.error?.message ?? warning
          return events
        }
      }
    },
    exit: (exit, now) => {
      if (exit.code === NO_LOGIN) return notLoggedIn(GEMINI, problem ?? exit.stderr.replace(/^Warning: .*/gm, ""))
      if (problem === undefined) return noResult(GEMINI.title, exit)
      const status = STATUSES.find((each) => each % 256 === exit.code)
      return classify(GEMINI, { message: problem, status, isQuota }, now)
    }
  }
}
