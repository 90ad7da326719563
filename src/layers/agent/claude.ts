/** Claude Code, through `claude -p` and its stream of JSON lines. */
import { Effect, Option, Schema } from "effect"
import { join } from "node:path"
import { addUsage, noUsage, type Usage } from "../../domain/agent/usage.ts"
import { maybe, MaybeText } from "../../domain/schemas.ts"
import { matching } from "../../domain/settings/variables.ts"
import { AgentFailed, type AgentRequest } from "../../services/agent/Backends.ts"
import type { AgentEvent, Decoder, KnownCli } from "./agentCli.ts"
import { partsOf } from "./compound.ts"
import { noResult } from "./failures.ts"
import { Count, describeDenied, describeTool, Input } from "./fields.ts"
import { RECALL, type RecallServer } from "./recall.ts"

const Tokens = Schema.Struct({
  input_tokens: Count,
  cache_creation_input_tokens: Count,
  cache_read_input_tokens: Count,
  output_tokens: Count
})
const Block = Schema.Struct({
  type: Schema.String,
  text: MaybeText,
  id: MaybeText,
  name: MaybeText,
  input: Input,
  tool_use_id: MaybeText
})

const Result = Schema.Struct({
  type: Schema.Literal("result"),
  is_error: Schema.Boolean,
  result: MaybeText,
  errors: maybe(Schema.Array(Schema.String)),
  api_error_status: Count,
  usage: maybe(Tokens),
  total_cost_usd: Count,
  model_usage_since_last_result: maybe(Schema.Record(Schema.String, Schema.Struct({ costUSD: Count }))),
  permission_denials: maybe(Schema.Array(Schema.Struct({ tool_name: Schema.String, tool_input: Input })))
})

const decodeLine = Schema.decodeUnknownOption(
  Schema.fromJsonString(
    Schema.Union([
      Schema.Struct({
        type: Schema.Literal("system"),
        subtype: Schema.String,
        session_id: MaybeText,
        error_status: Count,
        attempt: Count
      }),
      Schema.Struct({
        type: Schema.Literals(["assistant", "user"]),
        message: Schema.Struct({ id: MaybeText, content: Schema.Array(Block), usage: maybe(Tokens) })
      }),
      Schema.Struct({
        type: Schema.Literal("rate_limit_event"),
        rate_limit_info: Schema.Struct({ status: Schema.String, resetsAt: Count })
      }),
      Result
    ])
  )
)

const LOG_IN = "Claude Code is not logged in, or its key was refused. Run `claude` and use /login."
const LIMIT_NOTICE =
  /^(You've hit your .{0,40}limit|Claude (AI )?usage limit reached|Credit balance is too low).{0,200}$/is

const usageOf = (tokens: typeof Tokens.Type | null | undefined, usd: number | null): Usage => ({
  input: (tokens?.input_tokens ?? 0) + (tokens?.cache_creation_input_tokens ?? 0),
  cached: tokens?.cache_read_input_tokens ?? 0,
  output: tokens?.output_tokens ?? 0,
  usd
})

const failureOf = (result: typeof Result.Type, resetsAt: number | undefined): AgentFailed | undefined => {
  const message = result.result || result.errors?.join(" ") || "Claude Code failed without saying why."
  const status = result.api_error_status ?? 0
  if (LIMIT_NOTICE.test(message) || (result.is_error && resetsAt !== undefined))
    return new AgentFailed({ kind: "quota", message, resetsAt })
  if (!result.is_error) return undefined
  if (status === 401 || status === 403 || /not logged in|\/login/i.test(message))
    return new AgentFailed({ kind: "auth", message: LOG_IN })
  const isTransient = status === 429 || status >= 500 || /connect|timed? ?out|overloaded/i.test(message)
  return new AgentFailed({ kind: isTransient ? "transient" : "crash", message })
}

const ending = (result: typeof Result.Type, resetsAt: number | undefined): ReadonlyArray<AgentEvent> => {
  // After a resume the total includes the earlier calls, which were counted then.
  const recent = result.model_usage_since_last_result
  const usd = recent
    ? Object.values(recent).reduce((sum, model) => sum + (model.costUSD ?? 0), 0)
    : (result.total_cost_usd ?? null)
  const failure = failureOf(result, resetsAt)
  return [
    { type: "usage", usage: usageOf(result.usage, usd) },
    ...(result.permission_denials ?? []).map(({ tool_input, tool_name }): AgentEvent => ({
      type: "denied",
      tool: describeDenied(tool_name, tool_input)
    })),
    failure ? { type: "failure", failure } : { type: "answer", text: result.result ?? "" }
  ]
}

const fromBlock = (block: typeof Block.Type, isAgent: boolean): ReadonlyArray<AgentEvent> => {
  if (block.type === "tool_result") return [{ type: "tool", id: block.tool_use_id ?? "", running: false }]
  if (block.type !== "tool_use") return isAgent && block.text ? [{ type: "activity", text: block.text }] : []
  return [
    { type: "tool", id: block.id ?? "", running: true },
    { type: "activity", text: describeTool(block.name ?? "Tool", block.input) }
  ]
}

const decoder = (): Decoder => {
  // Every block of a message repeats that message's usage.
  const spent = new Map<string, Usage>()
  let resetsAt: number | undefined
  return {
    line: (line, from) => {
      const event = from === "stdout" ? Option.getOrUndefined(decodeLine(line)) : undefined
      switch (event?.type) {
        case undefined:
          return []
        case "system":
          if (event.subtype === "init" && event.session_id) return [{ type: "conversation", id: event.session_id }]
          if (event.subtype !== "api_retry") return []
          // The first retries may refresh a token. Left alone, the rest go on for three minutes.
          return event.error_status === 401 && (event.attempt ?? 0) >= 3
            ? [{ type: "failure", failure: new AgentFailed({ kind: "auth", message: LOG_IN }) }]
            : [{ type: "activity", text: `Retrying the model (${event.error_status ?? "no connection"})` }]
        case "user":
          return event.message.content.flatMap((block) => fromBlock(block, false))
        case "assistant":
          spent.set(event.message.id ?? "", usageOf(event.message.usage, null))
          return [
            ...event.message.content.flatMap((block) => fromBlock(block, true)),
            { type: "usage", usage: [...spent.values()].reduce(addUsage, noUsage) }
          ]
        case "rate_limit_event": {
          const { resetsAt: seconds, status } = event.rate_limit_info
          resetsAt = status === "rejected" && seconds ? seconds * 1000 : undefined
          return []
        }
        case "result":
          return ending(event, resetsAt)
      }
    },
    exit: (exit) => noResult("Claude Code", exit)
  }
}

/** A `*` in a part matches any text. */
const rulesFor = (command: string): ReadonlyArray<string> =>
  [`${command}:*`, ...partsOf(command)].map((rule) => `Bash(${rule.replace(/[\\()]/g, "\\$&")})`)

const permissions = ({ access, allow, toolless }: AgentRequest): ReadonlyArray<string> =>
  access === "read"
    ? ["--permission-mode", "dontAsk", "--tools", toolless ? "" : "Read,Grep,Glob"]
    : [
        ...["--permission-mode", "acceptEdits", "--tools", "Read,Grep,Glob,Edit,Write,NotebookEdit,Bash"],
        ...allow.flatMap(rulesFor).flatMap((rule) => ["--allowedTools", rule])
      ]

const offering = (server: RecallServer): ReadonlyArray<string> => [
  `--mcp-config=${JSON.stringify({ mcpServers: { [RECALL]: server } })}`,
  `--allowedTools=mcp__${RECALL}`
]

const argsFor = (request: AgentRequest, recall: RecallServer | undefined): ReadonlyArray<string> => [
  ...["-p", "--output-format", "stream-json", "--verbose"],
  // The tree under work brings no settings, hooks, commands or MCP servers of its own.
  ...[
    "--setting-sources",
    "user",
    "--settings",
    '{"disableAllHooks":true}',
    "--strict-mcp-config",
    "--disable-slash-commands"
  ],
  ...(request.model === undefined ? [] : [`--model=${request.model}`]),
  ...(request.conversation === undefined ? [] : [`--resume=${request.conversation}`]),
  ...(recall ? offering(recall) : []),
  ...permissions(request)
]

/** Set by a Claude Code that started Rick, and meaningless to the ones that Rick starts. */
const PARENT_SESSION = /^CLAUDE_(CODE_(ENTRYPOINT|SSE_PORT|SESSION_ID|EXECPATH)|PROJECT_DIR|ENV_FILE)$/

export const claude: KnownCli = {
  name: "claude",
  binVariable: "RICK_CLAUDE_BIN",
  install: "`npm install -g @anthropic-ai/claude-code`",
  login: {
    variables: /^(ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_(OAUTH_TOKEN|USE_BEDROCK|USE_VERTEX))$/,
    files: ({ CLAUDE_CONFIG_DIR, HOME = "" }) => [
      join(CLAUDE_CONFIG_DIR || join(HOME, ".claude"), ".credentials.json")
    ],
    fix: "Run `claude` and use /login."
  },
  reportsProgress: true,
  variables: (all) => {
    const own = matching(
      all,
      /^(ANTHROPIC_|CLAUDE_|DISABLE_|DBUS_SESSION_BUS_ADDRESS$)/,
      ...(all.CLAUDE_CODE_USE_BEDROCK ? [/^AWS_/] : []),
      ...(all.CLAUDE_CODE_USE_VERTEX ? [/^(CLOUD_ML_REGION|VERTEX_\w+|GOOGLE_APPLICATION_CREDENTIALS)$/] : [])
    )
    return Object.fromEntries(Object.entries(own).filter(([name]) => !PARENT_SESSION.test(name)))
  },
  needs: ({ CLAUDE_CONFIG_DIR, HOME = "" }) => ({
    state: [
      {
        path: CLAUDE_CONFIG_DIR || join(HOME, ".claude"),
        guarded: [
          "settings.json",
          "CLAUDE.md",
          "agents/",
          "commands/",
          "plugins/",
          "rules/",
          "skills/",
          ...(CLAUDE_CONFIG_DIR ? [".claude.json"] : [])
        ],
        watched: ["settings.local.json", ".config.json", "local"],
        // The user's own sessions run the first two as shell code, and the last holds the way into their editor.
        throwaway: ["shell-snapshots", "session-env", "ide"]
      }
    ],
    // It rewrites this at every start, and it names the MCP servers of the user's own sessions.
    copies: [join(CLAUDE_CONFIG_DIR || HOME, ".claude.json")]
  }),
  launch: (request, _env, recall) => Effect.sync(() => ({ args: argsFor(request, recall), decoder: decoder() })),
  forgot: ({ message }) => /No conversation found/i.test(message)
}
