// Rick, its user's home and the project, all under paths that need quoting.
import { execFile, execFileSync } from "node:child_process"
import { cpSync, readFileSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js"
import { expect, it, onTestFinished } from "vitest"
import { fakeProvider } from "../support/fakeProviders.ts"
import { mcpClient } from "../support/mcp.ts"
import { git, makeRepo, packageDir, scratch, writeFiles } from "../support/scratch.ts"
import { noAgents, PASS } from "../support/user.ts"

const FILE = "my notes/café 缓存 (1).txt"

const AGENT = `#!/bin/sh
case $RICK_STEP in
  developer) mkdir -p 'my notes' && echo changed > '${FILE}' && echo Edited;;
  *) grep -qF '${FILE}' && ${PASS};;
esac
`

const setUp = () => {
  const root = join(scratch(), "Zoë's files & 100% $more #1")
  const install = join(root, "Program Files (é)", "rick")
  for (const name of ["dist", "workflows", "personas", "package.json"])
    cpSync(join(packageDir, name), join(install, name), { recursive: true })
  symlinkSync(join(packageDir, "node_modules"), join(install, "node_modules"))
  const home = writeFiles(join(root, "José Ñ"), { "mes outils/agent.sh": AGENT })
  const repo = makeRepo(join(home, "mon projet été"), { "a b.txt": "start\n" })
  const env = { PATH: process.env.PATH, HOME: home, RICK_HOME: join(root, "état de rick"), ...noAgents(root) }
  const rick = async (...args) =>
    (await promisify(execFile)(process.execPath, [join(install, "dist/main.js"), ...args], { cwd: repo, env })).stdout
  return { home, repo, env, rick }
}

it("takes a prompt to a commit, through the sandbox", async () => {
  const { home, repo, rick } = setUp()
  onTestFinished(() => rick("stop"))
  writeFiles(repo, { "réglages locaux.txt": "copied\n" })
  writeFiles(home, {
    ".config/rick/config.yaml": JSON.stringify({
      backend: "script",
      backends: { script: { command: [join(home, "mes outils/agent.sh")] } },
      setup: "echo set up",
      copy: ["réglages locaux.txt"],
      checks: { test: `cat '${FILE}' 'réglages locaux.txt' && ! test -e "$HOME/.config/rick/config.yaml"` }
    })
  })

  const { commit, status, workflow_id: id } = JSON.parse(await rick("run", "Écris les notes", "--json"))

  expect(status).toBe("completed")
  expect(git(repo, "diff", "--name-only", "-z", "trunk", commit)).toBe(`${FILE}\0`)
  expect(await rick("diff", id)).toContain(`+++ b/${FILE}`)
  expect(await rick("logs", id, "quality-gate")).toContain("changed\ncopied")
})

it("registers a hook and an MCP server that work as they are written", async () => {
  const { env, home, repo, rick } = setUp()
  const models = ["--provider", (await fakeProvider("compatible")).url, "--embedding-model", "all-minilm"]
  await rick("init", "--memory-only", "--agent", "claude", "--agent", "codex", ...models)
  const settings = (...path) => JSON.parse(readFileSync(join(...path), "utf8"))
  const { hooks } = settings(repo, ".claude/settings.local.json")
  const hook = (event, payload) =>
    execFileSync("sh", ["-c", hooks[event][0].hooks[0].command], {
      env,
      encoding: "utf8",
      input: JSON.stringify({ hook_event_name: event, session_id: "s", cwd: repo, ...payload })
    })

  hook("PostToolUse", { tool_name: "Write", tool_input: { file_path: join(repo, FILE), content: "zeppelin" } })
  const server = settings(home, ".claude.json").projects[repo].mcpServers.rick
  const { call } = await mcpClient(new StdioClientTransport({ ...server, env, cwd: repo }))
  await call("simple_rick_decision", { decision: "Serve crêpes", rationale: "They are thin" })

  expect((await call("simple_rick_search", { query: "zeppelin" })).results[0].files).toEqual([FILE])
  expect(hook("SessionStart")).toContain("Serve crêpes")
  expect(await rick("init", "--remove")).toMatch(/Claude Code: hooks removed[^]*Codex: MCP server removed/)
})
