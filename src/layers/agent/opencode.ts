/** opencode, through `opencode run`, as an agent of Rick's own whose permissions outrank the user's. */
import { Effect, FileSystem, Schema } from "effect"
import { applyEdits, modify, parse } from "jsonc-parser"
import { join } from "node:path"
import { matching, xdg } from "../../domain/settings/variables.ts"
import { AgentFailed, type AgentRequest } from "../../services/agent/Backends.ts"
import type { KnownCli } from "./agentCli.ts"
import { partsOf } from "./compound.ts"
import { wouldRun } from "./failures.ts"
import { OPENCODE, opencodeDecoder } from "./opencodeEvents.ts"
import { RECALL, type RecallServer } from "./recall.ts"

const KEYS = /^(ANTHROPIC|OPENAI|OPENROUTER|GEMINI|GOOGLE_GENERATIVE_AI|DEEPSEEK|GROQ|MISTRAL|XAI)_API_KEY$/

const AGENT = "rick-step"

/** The last rule that matches wins. `npm test *` matches `npm test` too. */
const permissionFor = ({ access, allow, toolless }: AgentRequest): object => {
  if (toolless) return { "*": "deny" }
  const reading = { "*": "deny", read: "allow", grep: "allow", glob: "allow", list: "allow", [`${RECALL}_*`]: "allow" }
  const commands = allow.flatMap((command) => [`${command} *`, ...partsOf(command)])
  const bash = { "*": "deny", ...Object.fromEntries(commands.map((command) => [command, "allow"])) }
  return access === "read" ? reading : { ...reading, edit: "allow", bash }
}

/** Adds to what the user has in the same variable. Formatters and language servers would run the tree's code. */
const configFor = (request: AgentRequest, own: string, recall: RecallServer | undefined): string =>
  [
    { path: ["agent", AGENT], value: { mode: "primary", permission: permissionFor(request) } },
    ...(recall ? [{ path: ["mcp", RECALL], value: { type: "local", command: [recall.command, ...recall.args] } }] : []),
    { path: ["share"], value: "disabled" },
    ...["formatter", "lsp", "snapshot", "autoupdate"].map((key) => ({ path: [key], value: false }))
  ].reduce((text, { path, value }) => applyEdits(text, modify(text, path, value, {})), own)

const CONFIG_FILES = ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"]
const Plugins = Schema.NonEmptyArray(Schema.Unknown)
const namesPlugins = Schema.is(Schema.Union([Schema.Struct({ plugin: Plugins }), Schema.Struct({ plugins: Plugins })]))

/** opencode imports a tree's plugins in spite of OPENCODE_DISABLE_PROJECT_CONFIG. */
const pluginsIn = Effect.fnUntraced(function* (
  cwd: string
): Effect.fn.Return<ReadonlyArray<string>, never, FileSystem.FileSystem> {
  const fs = yield* FileSystem.FileSystem
  const directories = yield* Effect.filter([".opencode/plugin", ".opencode/plugins"], (name) =>
    Effect.match(fs.readDirectory(join(cwd, name)), { onSuccess: (files) => files.length > 0, onFailure: () => false })
  )
  const configs = yield* Effect.filter(CONFIG_FILES, (name) =>
    Effect.match(fs.readFileString(join(cwd, name)), {
      onSuccess: (text) => namesPlugins(parse(text)),
      onFailure: () => false
    })
  )
  return [...directories, ...configs]
})

export const opencode: KnownCli = {
  name: "opencode",
  binVariable: "RICK_OPENCODE_BIN",
  install: "`npm install -g opencode-ai`",
  login: {
    variables: KEYS,
    files: (env) => [join(xdg(env, "DATA"), "opencode", "auth.json")],
    fix: OPENCODE.logIn
  },
  reportsProgress: true,
  variables: (all) => matching(all, /^OPENCODE_(?!PID$|CLIENT$|SERVER_|AUTO_SHARE$)/, KEYS),
  // Its cache holds programs, so like its settings it is read-only.
  needs: (env) => ({
    state: [
      { path: join(xdg(env, "DATA"), "opencode"), guarded: ["bin/"] },
      { path: join(xdg(env, "STATE"), "opencode") }
    ],
    read: [
      ...[xdg(env, "CONFIG"), xdg(env, "CACHE")].map((directory) => join(directory, "opencode")),
      ...[env.OPENCODE_CONFIG, env.OPENCODE_CONFIG_DIR].flatMap((path) => path ?? [])
    ]
  }),
  launch: Effect.fnUntraced(function* (request, env, recall) {
    const { conversation, cwd, model, run, step } = request
    const [plugins] = yield* pluginsIn(cwd)
    if (plugins !== undefined) return yield* wouldRun("opencode", plugins)
    const config = yield* Effect.try({
      try: () => configFor(request, env.OPENCODE_CONFIG_CONTENT || "{}", recall),
      catch: () =>
        new AgentFailed({
          kind: "crash",
          message: "OPENCODE_CONFIG_CONTENT is not a JSON object. Correct or unset it."
        })
    })
    return {
      args: [
        ...["run", "--format=json", "--print-logs", "--log-level=ERROR", `--agent=${AGENT}`],
        // Without a title, it asks a model for one.
        `--title=Rick ${step} ${run}`,
        ...(model === undefined ? [] : [`--model=${model}`]),
        ...(conversation === undefined ? [] : [`--session=${conversation}`])
      ],
      env: { OPENCODE_CONFIG_CONTENT: config, OPENCODE_DISABLE_PROJECT_CONFIG: "1" },
      decoder: opencodeDecoder()
    }
  }),
  forgot: ({ message }) => /Session not found/i.test(message)
}
