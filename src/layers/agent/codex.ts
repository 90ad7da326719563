/** Codex, through `codex exec`. Its own sandbox confines it, in the place of a list of commands. */
import { Effect, FileSystem, Option, type PlatformError, Schema, Stream } from "effect"
import * as Toml from "effect/encoding/Toml"
import { rmdir } from "node:fs/promises"
import { join } from "node:path"
import { maybe } from "../../domain/schemas.ts"
import { HOST, matching, type Variables } from "../../domain/settings/variables.ts"
import { AgentFailed, type AgentRequest } from "../../services/agent/Backends.ts"
import { MARK } from "../system/marked.ts"
import type { KnownCli } from "./agentCli.ts"
import { CODEX, codexDecoder, Tokens } from "./codexEvents.ts"
import { RECALL, type RecallServer } from "./recall.ts"

const NOTHING: Tokens = { input_tokens: 0, output_tokens: 0 }

/** The sandbox makes these to mount over, and leaves them behind when it is cut short. */
const MOUNT_POINTS = [".agents", ".aws", ".codex"]

const SANDBOX_NOTE =
  "Your sandbox may refuse sockets and child processes' pipes with EPERM. That is no fault of the project, so do not change it to suit: its checks are run again afterwards, outside your sandbox."

const homeIn = (env: Variables): string => env.CODEX_HOME || join(env.HOME ?? "", ".codex")

const decodeRecord = Schema.decodeUnknownOption(
  Schema.fromJsonString(
    Schema.Struct({
      payload: Schema.Struct({
        type: Schema.Literals(["token_count", "task_complete"]),
        info: maybe(Schema.Struct({ total_token_usage: Tokens })),
        error: Schema.optional(Schema.Unknown)
      })
    })
  )
)

/** The total at the last turn that succeeded. Turns that failed or were cut short reported nothing, and count now. */
const countedIn = Effect.fnUntraced(function* (
  conversation: string,
  env: Variables
): Effect.fn.Return<Tokens | undefined, PlatformError.PlatformError, FileSystem.FileSystem> {
  const fs = yield* FileSystem.FileSystem
  const sessions = join(homeIn(env), "sessions")
  const names = (yield* fs.exists(sessions)) ? yield* fs.readDirectory(sessions, { recursive: true }) : []
  const name = names.find((each) => each.endsWith(`${conversation}.jsonl`))
  if (name === undefined) return undefined
  let total = NOTHING
  let counted = NOTHING
  yield* fs.stream(join(sessions, name)).pipe(
    Stream.decodeText(),
    Stream.splitLines,
    Stream.runForEach((line) =>
      Effect.sync(() => {
        const record = Option.getOrUndefined(decodeRecord(line))?.payload
        total = record?.info?.total_token_usage ?? total
        if (record?.type === "task_complete" && !record.error) counted = total
      })
    )
  )
  return counted
})

/** Codex merges this with the user's servers, any of which may be Rick with all its tools, so each is switched off. */
const serversFor = Effect.fnUntraced(function* (
  env: Variables,
  recall: RecallServer | undefined
): Effect.fn.Return<string, AgentFailed, FileSystem.FileSystem> {
  const file = join(homeIn(env), "config.toml")
  const text = yield* Effect.orElseSucceed((yield* FileSystem.FileSystem).readFileString(file), () => "")
  // Codex may accept a file that this parser does not. The parser's message could quote a secret.
  const config = yield* Effect.mapError(
    Effect.fromResult(Toml.parse(text.includes("mcp_servers") ? text : "")),
    () =>
      new AgentFailed({
        kind: "crash",
        message: `Rick cannot read ${file} as TOML, and so cannot switch off its MCP servers. Correct it, or point CODEX_HOME at another directory.`
      })
  )
  const own = Object.keys(config.mcp_servers ?? {})
  const off = own.filter((name) => name !== RECALL).map((name) => `${JSON.stringify(name)}={enabled=false}`)
  if (recall === undefined) return `mcp_servers={${off.join()}}`
  const fields = Object.entries({
    ...recall,
    env_vars: [MARK, ...Object.keys(matching(env, HOST))],
    default_tools_approval_mode: "approve"
  }).map(([key, value]) => `${key}=${JSON.stringify(value)}`)
  return `mcp_servers={${[...off, `${RECALL}={${fields.join()}}`].join()}}`
})

const argsFor = (
  { access, conversation, cwd, model, toolless }: AgentRequest,
  servers: string
): ReadonlyArray<string> => [
  // A rule that allows a command runs it outside the sandbox.
  ...["exec", "--json", "--skip-git-repo-check", "--ignore-rules"],
  `--sandbox=${access === "read" ? "read-only" : "workspace-write"}`,
  ...[
    'approval_policy="never"',
    'web_search="disabled"',
    "notify=[]",
    servers,
    // On a busy machine, its first turn would otherwise begin without the memory's tools.
    "mcp_optional_startup_grace_ms=10000",
    // A worktree inherits the trust of the user's checkout, and with it Codex would load the tree's own settings.
    `projects={${JSON.stringify(cwd)}={trust_level="untrusted"}}`,
    // Unlike `--disable`, this form is accepted by a release that does not know the feature.
    ...["hooks", "plugins", "apps", "unbounded_connection_retries"].map((feature) => `features.${feature}=false`),
    ...(toolless ? ["shell_tool", "view_image", "multi_agent"] : []).map((feature) => `features.${feature}=false`)
  ].map((setting) => `--config=${setting}`),
  ...(model === undefined ? [] : [`--model=${model}`]),
  ...(conversation === undefined ? [] : ["resume", conversation]),
  "-"
]

export const codex: KnownCli = {
  name: "codex",
  binVariable: "RICK_CODEX_BIN",
  install: "`npm install -g @openai/codex`",
  login: {
    variables: /^CODEX_(API_KEY|ACCESS_TOKEN)$/,
    files: (env) => [join(homeIn(env), "auth.json")],
    fix: CODEX.logIn
  },
  reportsProgress: true,
  // The other CODEX_ variables describe a Codex that started Rick.
  variables: (all) =>
    matching(
      all,
      /^(OPENAI_|CODEX_(HOME|SQLITE_HOME|API_KEY|ACCESS_TOKEN|CA_CERTIFICATE|OSS_\w+)$|DBUS_SESSION_BUS_ADDRESS$)/
    ),
  nested: "Codex",
  needs: (env) => ({
    state: [
      {
        path: homeIn(env),
        guarded: ["config.toml", "hooks.json", "AGENTS.md", "agents/", "plugins/", "prompts/", "rules/", "skills/"],
        watched: [".env", "AGENTS.override.md", "managed_config.toml", "packages"],
        throwaway: ["shell_snapshots", "tmp", ".tmp"]
      },
      ...(env.CODEX_SQLITE_HOME ? [{ path: env.CODEX_SQLITE_HOME }] : [])
    ]
  }),
  launch: Effect.fnUntraced(function* (request, env, recall) {
    const { access, conversation, cwd, prompt } = request
    const decoder = codexDecoder(conversation === undefined ? NOTHING : yield* countedIn(conversation, env))
    const args = argsFor(request, yield* serversFor(env, recall))
    if (access === "read") return { args, decoder }
    // `rmdir` fails on whatever is missing or holds something, which is what should happen.
    yield* Effect.addFinalizer(() =>
      Effect.promise(() => Promise.allSettled(MOUNT_POINTS.map((name) => rmdir(join(cwd, name)))))
    )
    return { args, stdin: `${prompt}\n\n${SANDBOX_NOTE}`, decoder }
  }),
  forgot: ({ message }) => /no rollout found|thread not found/i.test(message)
}
