/** Antigravity's `agy`. Unverified: this follows published accounts of it, and has never met the real program. */
import { Effect, FileSystem, Option, Schema } from "effect"
import { join } from "node:path"
import { unknownUsage } from "../../domain/agent/usage.ts"
import { maybe, MaybeText } from "../../domain/schemas.ts"
import { matching } from "../../domain/settings/variables.ts"
import type { AgentRequest } from "../../services/agent/Backends.ts"
import type { AgentEvent, Decoder, KnownCli } from "./agentCli.ts"
import { partsOf } from "./compound.ts"
import { classify, noResult, type Vendor, wouldRun } from "./failures.ts"
import { Count, describeTool, Input } from "./fields.ts"
import { geminiState } from "./geminiHome.ts"

const AGY: Vendor = { title: "Antigravity", logIn: "Run `agy`." }

/** No switch is known that stops it from loading these. */
const TREE_SETTINGS = [".agents/hooks.json", ".agents/mcp_config.json"]

const body = {
  conversation_id: MaybeText,
  tool_info: maybe(Schema.Struct({ name: MaybeText, parameters: Input })),
  status: MaybeText,
  response: MaybeText,
  error: Schema.optional(Schema.Unknown),
  usage: maybe(Schema.Struct({ input_tokens: Count, cache_read_tokens: Count, output_tokens: Count })),
  denied_actions: maybe(Schema.Array(Schema.Unknown))
}
const Body = Schema.Struct(body)

/** An event's fields may stand beside its name or under it. */
const decodeLine = Schema.decodeUnknownOption(
  Schema.fromJsonString(
    Schema.Struct({ event: Schema.String, ...body, init: maybe(Body), step_update: maybe(Body), result: maybe(Body) })
  )
)

const asText = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value))

/** A resumed conversation's totals may include the earlier calls, so they are not counted. */
const decoder = (isResumed: boolean): Decoder => {
  let problem: string | undefined
  const ending = ({ denied_actions, error, response, status, usage }: typeof Body.Type): ReadonlyArray<AgentEvent> => {
    const spent = {
      input: usage?.input_tokens ?? 0,
      cached: usage?.cache_read_tokens ?? 0,
      output: usage?.output_tokens ?? 0,
      usd: null
    }
    const events: ReadonlyArray<AgentEvent> = [
      { type: "usage", usage: isResumed ? unknownUsage : spent },
      ...(denied_actions ?? []).map((action): AgentEvent => ({ type: "denied", tool: asText(action) }))
    ]
    if (status?.toLowerCase() === "success") return [...events, { type: "answer", text: response ?? "" }]
    problem ??= asText(error ?? `Antigravity ended with the status ${status}.`)
    return events
  }
  return {
    line: (line, from) => {
      if (from === "stderr") problem = /^AGY_ERROR: (.*)/.exec(line)?.[1] ?? problem
      const event = from === "stdout" ? Option.getOrUndefined(decodeLine(line)) : undefined
      const fields = { ...event, ...event?.init, ...event?.step_update, ...event?.result }
      if (fields.event === "init" && fields.conversation_id)
        return [{ type: "conversation", id: fields.conversation_id }]
      if (fields.event === "result") return ending(fields)
      const tool = fields.tool_info
      return tool ? [{ type: "activity", text: describeTool(tool.name ?? "Tool", tool.parameters) }] : []
    },
    exit: (exit, now) => classify(AGY, { message: problem ?? noResult(AGY.title, exit).message }, now)
  }
}

const permissionsFor = ({ access, allow, cwd }: AgentRequest): object => {
  const deny = ["mcp(*)", "read_url(*)", "execute_url(*)"]
  const commands = allow.flatMap((command) => [command, ...partsOf(command)]).map((command) => `command(${command})`)
  return access === "read"
    ? { deny: [...deny, "write_file(*)", "command(*)"] }
    : { deny, allow: [`write_file(${cwd})`, ...commands] }
}

export const antigravity: KnownCli = {
  name: "antigravity",
  program: "agy",
  binVariable: "RICK_ANTIGRAVITY_BIN",
  install: "see antigravity.google",
  // How it marks the start and end of a tool is not known, and a long tool must not be cut short.
  reportsProgress: false,
  variables: (all) =>
    matching(all, /^(AGY_|ANTIGRAVITY_|(GEMINI_API_KEY|GOOGLE_GEMINI_BASE_URL|DBUS_SESSION_BUS_ADDRESS)$)/),
  needs: ({ HOME = "" }) => ({ state: [geminiState(HOME)] }),
  launch: Effect.fnUntraced(function* (request) {
    const { access, conversation, cwd, model, prompt } = request
    const fs = yield* FileSystem.FileSystem
    const [found] = yield* Effect.filter(TREE_SETTINGS, (name) => fs.exists(join(cwd, name)))
    if (found !== undefined) return yield* wouldRun(AGY.title, found)
    return {
      args: [
        // Its own deadline exits with 0, so it is put beyond Rick's.
        ...["--input-format", "stream-json", "--output-format", "stream-json", "--print-timeout", "720h"],
        ...["--settings", JSON.stringify({ permissions: permissionsFor(request) })],
        ...(access === "read" ? ["--mode", "plan"] : []),
        ...(model === undefined ? [] : ["--model", model]),
        ...(conversation === undefined ? [] : ["--conversation", conversation])
      ],
      stdin: `${JSON.stringify({ event: "user", message: { content: prompt } })}\n`,
      decoder: decoder(conversation !== undefined)
    }
  }),
  forgot: ({ message }) => /conversation.{0,80}not found|(no such|unknown) conversation/i.test(message)
}
