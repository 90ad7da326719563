/** Gemini CLI. None of its modes is read-only, so a policy denies every tool that a step does not need. */
import { Effect, FileSystem, Predicate, Record } from "effect"
import { join } from "node:path"
import { parseEnv } from "node:util"
import { HOST, matching, type Variables } from "../../domain/settings/variables.ts"
import type { AgentRequest } from "../../services/agent/Backends.ts"
import type { KnownCli } from "./agentCli.ts"
import { partsOf } from "./compound.ts"
import { GEMINI, geminiDecoder } from "./geminiEvents.ts"
import { geminiState, homeWith } from "./geminiHome.ts"
import { RECALL } from "./recall.ts"

/** GEMINI_CLI and GEMINI_CLI_IDE_ describe a Gemini CLI or an editor that started Rick. */
const OWN =
  /^(GEMINI_(?!CLI$|CLI_IDE_)|GOOGLE_(API_KEY|APPLICATION_CREDENTIALS|CLOUD_|GENAI_|GEMINI_|VERTEX_)|CODE_ASSIST_|DBUS_SESSION_BUS_ADDRESS$)/

const READING = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
const SHELL = "run_shell_command"

const homeIn = (env: Variables): string => env.GEMINI_CLI_HOME || env.HOME || "/"

/** These values read the same in TOML as in JSON. */
const rule = (fields: Readonly<Record<string, string | number | boolean | ReadonlyArray<string>>>): string =>
  ["[[rule]]", ...Object.entries(fields).map(([key, value]) => `${key} = ${JSON.stringify(value)}`)].join("\n")

/** The pattern is matched against the command as a JSON string, up to its closing quote. */
const exactly = (command: string): string =>
  JSON.stringify(command)
    .slice(1)
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")

const policyFor = ({ access, allow, toolless }: AgentRequest): string => {
  // The highest priorities, to outrank what the user's own settings allow.
  const allowed = { decision: "allow", priority: 999 }
  const shell = { ...allowed, toolName: SHELL, allowRedirection: true }
  const editing = [
    rule({ ...allowed, toolName: ["write_file", "replace"] }),
    ...allow.map((command) => rule({ ...shell, commandPrefix: command })),
    ...allow.flatMap(partsOf).map((part) => rule({ ...shell, commandRegex: exactly(part) }))
  ]
  return [
    rule({ toolName: "*", decision: "deny", priority: 998 }),
    ...(toolless ? [] : [rule({ ...allowed, toolName: READING })]),
    rule({ ...allowed, mcpName: RECALL, toolName: "*" }),
    ...(access === "edit" ? editing : [])
  ].join("\n\n")
}

/**
 * Gemini CLI loads the nearest `.env`, by which a tree could choose the server that gets the user's key. It never
 * replaces a variable that is set, so the tree's are set here first: to nothing, or to what the user's own file says.
 */
const shieldFromTree = Effect.fnUntraced(function* (
  { access, cwd }: AgentRequest,
  env: Variables
): Effect.fn.Return<Variables, never, FileSystem.FileSystem> {
  const fs = yield* FileSystem.FileSystem
  // Gemini CLI also passes over what it cannot read, such as a Python environment named `.env`.
  const filesIn = (directory: string): Effect.Effect<ReadonlyArray<string>> =>
    Effect.forEach([".gemini/.env", ".env"], (name) =>
      Effect.orElseSucceed(fs.readFileString(join(directory, name)), () => "")
    )
  const names = (yield* filesIn(cwd)).join("\n").match(/(?<![\w.-])[\w.-]+(?=\s*[=:])/g) ?? []
  const blank = Object.fromEntries(names.map((name) => [name, ""]))
  const own = (yield* filesIn(homeIn(env))).find(Boolean) ?? ""
  return {
    // An editor runs the project's tests, which need the project's own variables.
    ...(access === "read" ? blank : matching(blank, OWN, HOST)),
    ...matching(Record.filter(parseEnv(own), Predicate.isString), OWN, HOST),
    ...env
  }
})

export const gemini: KnownCli = {
  name: "gemini",
  binVariable: "RICK_GEMINI_BIN",
  install: "`npm install -g @google/gemini-cli`",
  login: {
    variables: /^((GEMINI|GOOGLE)_API_KEY|GOOGLE_GENAI_USE_VERTEXAI)$/,
    files: (env) => [join(homeIn(env), ".gemini", "oauth_creds.json")],
    fix: GEMINI.logIn
  },
  reportsProgress: true,
  variables: (all) => matching(all, OWN),
  needs: (env) => ({ state: [geminiState(homeIn(env))] }),
  launch: Effect.fnUntraced(function* (request, env, recall) {
    const { access, conversation, model } = request
    const fs = yield* FileSystem.FileSystem
    const policy = join(yield* fs.makeTempDirectoryScoped({ prefix: "rick-gemini-" }), "policy.toml")
    yield* fs.writeFileString(policy, policyFor(request))
    return {
      args: [
        ...["--output-format=stream-json", "--skip-trust", `--policy=${policy}`],
        `--approval-mode=${access === "read" ? "default" : "auto_edit"}`,
        ...["--extensions=none", `--allowed-mcp-server-names=${recall ? RECALL : "none"}`],
        ...(model === undefined ? [] : [`--model=${model}`]),
        ...(conversation === undefined ? [] : [`--resume=${conversation}`])
      ],
      env: {
        ...(yield* shieldFromTree(request, env)),
        // Memory is no reason to fail a step, so without the stand-in it goes on with no server.
        ...(recall && {
          GEMINI_CLI_HOME: yield* Effect.orElseSucceed(homeWith(recall, homeIn(env)), () => homeIn(env))
        }),
        // Settings are read before `--skip-trust` takes effect, so the tree's are left out even under a folder that
        // the user trusts. A relaunch would read them again, with trust.
        GEMINI_CLI_TRUST_WORKSPACE: "false",
        GEMINI_CLI_NO_RELAUNCH: "true"
      },
      decoder: geminiDecoder()
    }
  }),
  forgot: ({ message }) => /Error resuming session|No previous sessions/i.test(message)
}
