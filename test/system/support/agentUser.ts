// A user who talks to one of the four real agent CLIs. Each only ever runs with a made-up environment, a scratch HOME
// and a dummy key, in a network namespace that has nothing but loopback and the scripted model.
import { execFile } from "node:child_process"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { findTranscripts } from "../../../src/programs/memory/transcripts/findTranscripts.ts"
import { runAs } from "../../support/runAs.ts"
import { makeRepo, writeFiles } from "../../support/scratch.ts"
import { binary, newUser } from "../../support/user.ts"
import { startModel } from "./namespace.ts"
import { program, SYSTEM_PATH, tool } from "./programs.ts"

const on = (...names) => Object.fromEntries(names.map((name) => [name, "1"]))

/** For each: how to start it, what it needs to reach the model at `url`, and how the model calls its tools. */
const CLIS = {
  claude: {
    command: () => [tool(`claude/node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`)],
    args: "-p --model sonnet --permission-mode acceptEdits --allowedTools Bash",
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "dummy",
      ...on("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
    }),
    run: (command) => ({ tool: "Bash", input: { command } }),
    edit: (file_path, old_string, new_string) => [
      { tool: "Read", input: { file_path } },
      { tool: "Edit", input: { file_path, old_string, new_string } }
    ]
  },
  codex: {
    command: () => [process.execPath, tool("codex/node_modules/@openai/codex/bin/codex.js")],
    // The flag stands in for the user, who trusts the hooks in Codex's own dialogue.
    args: "exec -s workspace-write --dangerously-bypass-hook-trust -",
    env: () => ({ MOCK_KEY: "dummy" }),
    home: (url, repo) => ({
      ".codex/config.toml": `
        model_provider = "mock"
        approval_policy = "never"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        features = { plugins = false, apps = false }
        model_providers.mock = { name = "mock", base_url = "${url}/v1", env_key = "MOCK_KEY", wire_api = "responses" }
        projects."${repo}".trust_level = "trusted"`
    }),
    run: (cmd) => ({ tool: "exec_command", input: { cmd, login: false } }),
    edit: (file, before, after) => {
      const patch = `*** Begin Patch\n*** Update File: ${file}\n@@\n-${before}\n+${after}\n*** End Patch\n`
      return [{ tool: "exec", input: `text(await tools.apply_patch(${JSON.stringify(patch)}))` }]
    }
  },
  gemini: {
    command: () => [process.execPath, tool("gemini/node_modules/.bin/gemini")],
    args: "-m gemini-2.5-pro --approval-mode yolo",
    env: (url) => ({
      GEMINI_API_KEY: "dummy",
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_CLI_NO_RELAUNCH: "true",
      GEMINI_CLI_TRUST_WORKSPACE: "true"
    }),
    home: () => ({
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        telemetry: { enabled: false },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false }
      })
    }),
    run: (command) => ({ tool: "run_shell_command", input: { command } }),
    edit: (file_path, old_string, new_string) => [
      { tool: "replace", input: { file_path, old_string, new_string, instruction: "Change it" } }
    ]
  },
  opencode: {
    command: () => [tool(`opencode/node_modules/opencode-linux-${process.arch}/bin/opencode`)],
    args: "run --format json -m mock/m1 --title t",
    env: (url) => ({
      ...on(...["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"].map((x) => `OPENCODE_DISABLE_${x}`)),
      npm_config_offline: "true",
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        share: "disabled",
        enabled_providers: ["mock"],
        provider: {
          mock: {
            npm: "@ai-sdk/openai-compatible",
            models: { m1: {} },
            options: { baseURL: `${url}/v1`, apiKey: "dummy" }
          }
        }
      })
    }),
    run: (command) => ({ tool: "bash", input: { command } }),
    edit: (filePath, oldString, newString) => [{ tool: "edit", input: { filePath, oldString, newString } }]
  }
}

export const agentUser = async (name, files) => {
  const cli = CLIS[name]
  const user = newUser()
  const repo = makeRepo(join(user.root, "repo"), files)
  let replies = []
  let requests = []
  const { inside, url } = await startModel((body) => {
    requests.push(JSON.stringify(body))
    return { usage: { input_tokens: 1, output_tokens: 1 }, ...(replies.shift() ?? { text: "Nothing more to say." }) }
  })
  writeFiles(user.home, cli.home?.(url, repo) ?? {})
  const TMPDIR = writeFiles(join(user.root, "tmp"), { ".keep": "" })
  const PATH = `${join(process.execPath, "..")}:${SYSTEM_PATH}`
  const env = { ...user.env, PATH, TMPDIR, PWD: repo, LANG: "C.UTF-8", ...cli.env(url) }

  /** Gives the program's stdout, and fails if the program does. */
  const execute = (command, input = "") =>
    new Promise((resolve, reject) =>
      execFile(program("nsenter"), [...inside, ...command], { cwd: repo, env, timeout: 120_000 }, (error, stdout) =>
        error ? reject(error) : resolve(stdout)
      ).stdin.end(input)
    )
  const agent = (args, input) => execute([...cli.command(), ...args], input)

  return {
    repo,
    rickHome: env.RICK_HOME,
    run: cli.run,
    edit: cli.edit,
    /** What the agent itself has kept of its only conversation so far. */
    transcript: async ({ stdout }) => {
      if (name === "opencode") return agent(["export", /ses_\w+/.exec(stdout)[0]])
      const [path] = await runAs(user.home, findTranscripts(repo))
      return readFileSync(path, "utf8")
    },
    rick: (...args) => execute([process.execPath, binary, ...args]),
    /** A new conversation, in which the model gives `script` in order. Returns the requests that reached the model. */
    converse: async (prompt, script) => {
      replies = [...script]
      requests = []
      return { stdout: await agent(cli.args.split(" "), prompt), requests }
    }
  }
}
