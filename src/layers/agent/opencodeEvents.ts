/** Reads the JSON lines of `opencode run`, and the errors in its log. */
import { Option, Schema } from "effect"
import { addUsage, noUsage, type Usage } from "../../domain/agent/usage.ts"
import { maybe, MaybeText } from "../../domain/schemas.ts"
import type { AgentFailed } from "../../services/agent/Backends.ts"
import type { AgentEvent, Decoder } from "./agentCli.ts"
import { classify, noResult, type Vendor } from "./failures.ts"
import { Count, describeDenied, describeTool, Input } from "./fields.ts"

export const OPENCODE: Vendor = { title: "opencode", logIn: "Run `opencode auth login`." }

const Call = Schema.Struct({ tool: Schema.String, state: Schema.Struct({ input: Input, error: MaybeText }) })
const Finish = Schema.Struct({
  reason: MaybeText,
  cost: Count,
  tokens: Schema.Struct({
    input: Schema.Finite,
    output: Schema.Finite,
    reasoning: Schema.Finite,
    cache: Schema.Struct({ read: Schema.Finite, write: Schema.Finite })
  })
})
const Problem = Schema.Struct({
  name: Schema.String,
  data: maybe(
    Schema.Struct({
      message: MaybeText,
      statusCode: Count,
      responseHeaders: maybe(Schema.Struct({ "retry-after": MaybeText }))
    })
  )
})

const decodeLine = Schema.decodeUnknownOption(
  Schema.fromJsonString(
    Schema.Union([
      Schema.Struct({ type: Schema.Literal("step_start"), sessionID: Schema.String }),
      Schema.Struct({ type: Schema.Literal("text"), part: Schema.Struct({ text: Schema.String }) }),
      Schema.Struct({ type: Schema.Literal("tool_use"), part: Call }),
      Schema.Struct({ type: Schema.Literal("step_finish"), part: Finish }),
      Schema.Struct({ type: Schema.Literal("error"), error: Problem })
    ])
  )
)

/** A model whose price opencode does not know is said to cost 0. */
const usageOf = ({ cost, tokens }: typeof Finish.Type): Usage => ({
  input: tokens.input + tokens.cache.write,
  cached: tokens.cache.read,
  output: tokens.output + tokens.reasoning,
  usd: cost || null
})

const fromCall = ({ state: { error, input }, tool }: typeof Call.Type): AgentEvent => {
  // A tool that is denied outright is not offered, and a call of it comes back as one of `invalid`.
  if (tool === "invalid" && /unavailable tool/.test(String(input?.error)))
    return { type: "denied", tool: String(input?.tool) }
  return /specific tool call/.test(error ?? "")
    ? { type: "denied", tool: describeDenied(tool, input) }
    : { type: "activity", text: describeTool(tool, input) }
}

const failureOf = ({ data, name }: typeof Problem.Type, now: number): AgentFailed => {
  const seconds = Number(data?.responseHeaders?.["retry-after"])
  return classify(
    OPENCODE,
    {
      message: data?.message ?? name,
      status: name === "ProviderAuthError" ? 401 : data?.statusCode,
      resetsAt: seconds > 0 ? now + seconds * 1000 : undefined
    },
    now
  )
}

const STEP_ENDED: AgentEvent = { type: "tool", id: "step", running: false }
const LOGGED_ERROR = /stream error.* small=false.* error[\w.]*="((?:\\.|[^"\\])*)"/

/** opencode waits out a spent quota in silence, for hours if need be. Only its log tells. */
const fromLog = (line: string, now: number): ReadonlyArray<AgentEvent> => {
  const message = LOGGED_ERROR.exec(line)?.[1]?.replace(/^AI_\w+: /, "")
  if (message === undefined) return []
  const failure = classify(OPENCODE, { message }, now)
  return failure.kind === "quota" ? [{ type: "failure", failure }] : [STEP_ENDED, { type: "activity", text: message }]
}

export const opencodeDecoder = (): Decoder => {
  let conversation: string | undefined
  let usage = noUsage
  let said: Array<string> = []
  let isFinished = false
  let failure: AgentFailed | undefined
  return {
    line: (line, from, now) => {
      if (from === "stderr") return fromLog(line, now)
      const event = Option.getOrUndefined(decodeLine(line))
      switch (event?.type) {
        case undefined:
          return []
        case "step_start": {
          const opened: ReadonlyArray<AgentEvent> = conversation ? [] : [{ type: "conversation", id: event.sessionID }]
          conversation = event.sessionID
          said = []
          isFinished = false
          failure = undefined
          // A tool is reported only when it has ended, so one may be running at any time within a step.
          return [...opened, { type: "tool", id: "step", running: true }]
        }
        case "text":
          said.push(event.part.text)
          return [{ type: "activity", text: event.part.text }]
        case "tool_use":
          return [fromCall(event.part)]
        case "step_finish":
          usage = addUsage(usage, usageOf(event.part))
          isFinished = event.part.reason === "stop"
          return [STEP_ENDED, { type: "usage", usage }]
        case "error":
          failure ??= failureOf(event.error, now)
          return []
      }
    },
    // No event is final: when the context is full, an error and a summary that stops are followed by more work.
    exit: (exit) => failure ?? (isFinished ? said.join("\n") : noResult(OPENCODE.title, exit))
  }
}
