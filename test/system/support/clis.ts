// The four real agent CLIs, and how each is pointed at the scripted model.
import { tool } from "./programs.ts"

const on = (...names) => Object.fromEntries(names.map((name) => [name, "1"]))

const patch = (text) => ({
  tool: "exec",
  input: `text(await tools.apply_patch(${JSON.stringify(`*** Begin Patch\n${text}\n*** End Patch\n`)}))`
})

/** For each: how to start it, what it needs to reach the model at `url`, and how the model calls its tools. */
export const CLIS = {
  claude: {
    bin: () => tool(`claude/node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`),
    args: "-p --model sonnet --permission-mode acceptEdits --allowedTools Bash,mcp__rick",
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "dummy",
      ...on("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
    }),
    mcp: (server, name, input) => ({ tool: `mcp__${server}__${name}`, input }),
    run: (command) => ({ tool: "Bash", input: { command } }),
    write: (file_path, content) => ({ tool: "Write", input: { file_path, content } }),
    edit: (file_path, old_string, new_string) => [
      { tool: "Read", input: { file_path } },
      { tool: "Edit", input: { file_path, old_string, new_string } }
    ]
  },
  codex: {
    bin: () => tool("codex/node_modules/@openai/codex/bin/codex.js"),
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
    // Its tools are listed to the script, and not in the request.
    mcp: (server, name, input) => ({
      tool: "exec",
      input: `text(ALL_TOOLS.map(({ name }) => name)); text(await tools.mcp__${server.replace("-", "_")}__${name}(${JSON.stringify(input)}))`
    }),
    run: (cmd) => ({ tool: "exec_command", input: { cmd, login: false } }),
    write: (file, line) => patch(`*** Add File: ${file}\n+${line}`),
    edit: (file, before, after) => [patch(`*** Update File: ${file}\n@@\n-${before}\n+${after}`)]
  },
  gemini: {
    bin: () => tool("gemini/node_modules/.bin/gemini"),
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
        model: { name: "gemini-2.5-pro" },
        telemetry: { enabled: false },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false }
      })
    }),
    mcp: (server, name, input) => ({ tool: `mcp_${server}_${name}`, input }),
    run: (command) => ({ tool: "run_shell_command", input: { command } }),
    write: (file_path, content) => ({ tool: "write_file", input: { file_path, content } }),
    edit: (file_path, old_string, new_string) => [
      { tool: "replace", input: { file_path, old_string, new_string, instruction: "Change it" } }
    ]
  },
  opencode: {
    bin: () => tool(`opencode/node_modules/opencode-linux-${process.arch}/bin/opencode`),
    args: "run --format json -m mock/m1 --title t",
    env: (url) => ({
      ...on(...["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"].map((x) => `OPENCODE_DISABLE_${x}`)),
      npm_config_offline: "true",
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        share: "disabled",
        model: "mock/m1",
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
    mcp: (server, name, input) => ({ tool: `${server}_${name}`, input }),
    run: (command) => ({ tool: "bash", input: { command } }),
    write: (filePath, content) => ({ tool: "write", input: { filePath, content } }),
    edit: (filePath, oldString, newString) => [{ tool: "edit", input: { filePath, oldString, newString } }]
  }
}
