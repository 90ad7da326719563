import { spawnSync } from "node:child_process"
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { expect, it } from "vitest"
import { git, makeRepo, packageDir, scratch, writeFiles } from "../../support/scratch.ts"
import { spooled, summary } from "../../support/spool.ts"
import { binary } from "../../support/user.ts"

const SILENT = { status: 0, stdout: "", stderr: "" }

/** A project with a memory, and the built hook beside a `main.js` that stands in for the full program. */
const setUp = (main = "") => {
  const top = writeFiles(scratch(), { "dist/main.js": main })
  for (const name of ["hook.cjs", "chunks/runHook.cjs"]) cpSync(join(packageDir, "dist", name), join(top, "dist", name))
  const repo = makeRepo(join(top, "repo"), { "src/a.js": "" })
  mkdirSync(join(repo, ".simple-rick"))
  const run = (args, input, env = {}) => {
    const { status, stderr, stdout } = spawnSync(process.execPath, args, { cwd: top, env, input, encoding: "utf8" })
    return { status, stdout, stderr }
  }
  const payload = (event, fields) => JSON.stringify({ hook_event_name: event, session_id: "s1", cwd: repo, ...fields })
  const raw = (agent, input, env) => run([join(top, "dist/hook.cjs"), agent], input, env)
  const send = (agent, event, fields, env) => raw(agent, payload(event, fields), env)
  let calls = 0
  const tool = (agent, event, tool_name, tool_input, fields) =>
    send(agent, event, { tool_name, tool_input, tool_use_id: `t${++calls}`, ...fields })
  return { top, repo, run, payload, raw, send, tool, story: () => spooled(repo).map(summary) }
}

it("records a conversation with Claude Code, silently and for the user's eyes only", () => {
  const { repo, send, story, tool } = setUp()
  const file_path = join(repo, "src/a.js")
  expect([
    send("claude", "SessionStart"),
    send("claude", "UserPromptSubmit", { prompt: "Fix it, PASSWORD=hunter22" }),
    tool("claude", "PostToolUseFailure", "Bash", { command: "npm test" }, { error: "Exit code 1\nboom" }),
    tool("claude", "PostToolUse", "Read", { file_path }, { tool_response: { file: { content: "all of it" } } }),
    tool("claude", "PostToolUse", "Edit", { file_path, old_string: "a\nb\nc", new_string: "a\nB\nc" }),
    tool("claude", "PostToolUse", "Bash", { command: "npm test" }, { tool_response: { stdout: "ok", stderr: "hm" } }),
    send("claude", "Stop", { last_assistant_message: "Done." }),
    send("claude", "SessionEnd")
  ]).toEqual(Array(8).fill(SILENT))
  expect(story()).toEqual([
    "start",
    'prompt "Fix it, PASSWORD=[REDACTED]"',
    'failed command npm test "Exit code 1\nboom"',
    "read src/a.js",
    'edit src/a.js "-b\n+B"',
    'command npm test "ok\nhm"',
    'reply "Done."',
    "end"
  ])
  const commit = git(repo, "rev-parse", "HEAD")
  expect(spooled(repo)[1]).toMatchObject({ session: "claude:s1", source: "claude", branch: "trunk", commit })
  const spool = join(repo, ".simple-rick/spool")
  expect(statSync(join(spool, readdirSync(spool)[0])).mode & 0o777).toBe(0o600)
})

it("takes Codex's exit code from the transcript, or else guesses from the output", () => {
  const { story, tool, top } = setUp()
  const item = (id, exit_code) => JSON.stringify({ item: { id, aggregated_output: '"exit_code":9', exit_code } })
  writeFiles(top, { "rollout.jsonl": `${"x".repeat(1e6)}\n${item("t1", 3)}\n${item("t2", 0)}\n` })
  const transcript_path = join(top, "rollout.jsonl")
  for (const tool_response of ["quiet", "Error: expected", "2 failed", "0 failed"])
    tool("codex", "PostToolUse", "Bash", { command: "make" }, { tool_response, transcript_path })
  const command = "*** Begin Patch\n*** Update File: a.js\n@@\n x\n-1\n+2\n*** End Patch"
  const tool_response = "Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess."
  tool("codex", "PostToolUse", "apply_patch", { command }, { tool_response })
  expect(story()).toEqual([
    'failed command make "quiet"',
    'command make "Error: expected"',
    'failed command make "2 failed"',
    'command make "0 failed"',
    'edit a.js "-1\n+2"'
  ])
})

it("unwraps Gemini CLI's results, and drops the briefing that comes back in its prompt", () => {
  const { send, story, tool } = setUp()
  send("gemini", "BeforeAgent", { prompt: "<hook_context>the briefing</hook_context>\n\nFix it" })
  const llmContent = "<untrusted_context>\nOutput: boom\nExit Code: 3\nProcess Group PGID: 7\n</untrusted_context>"
  tool("gemini", "AfterTool", "run_shell_command", { command: "make" }, { tool_response: { llmContent } })
  const input = { file_path: "a.js", old_string: "1", new_string: "2" }
  tool("gemini", "AfterTool", "replace", input, { tool_response: { error: { message: "No match" } } })
  expect(story()).toEqual(['prompt "Fix it"', 'failed command make "boom"', 'failed tool a.js "No match"'])
})

it("gives a repeated delivery the same id, and a repeated command another", () => {
  const { repo, tool } = setUp()
  for (const tool_use_id of ["a", "a", "b"]) tool("claude", "PostToolUse", "Bash", { command: "ls" }, { tool_use_id })
  const [first, again, other] = spooled(repo).map(({ id }) => id)
  expect(again).toBe(first)
  expect(other).not.toBe(first)
})

it("records a worktree's turns in the main checkout, also through a link", () => {
  const { repo, tool, top } = setUp()
  git(repo, "worktree", "add", "../side")
  symlinkSync(join(top, "side"), join(top, "link"))
  const cwd = join(top, "link/src")
  tool("claude", "PostToolUse", "Write", { file_path: join(cwd, "b.js"), content: "b\n" }, { cwd })
  expect(spooled(repo)).toMatchObject([{ files: ["src/b.js"], branch: "side", text: "+b" }])
})

it("leaves out Rick's own results and agents, and files outside the project", () => {
  const { send, story, tool, top } = setUp()
  for (const name of ["mcp__rick__simple_rick_search", "mcp_x_rick_run", "simple_rick_ask", "mcp__db__brick_count"])
    tool("claude", "PostToolUse", name, {}, { tool_response: [{ type: "text", text: name }] })
  for (const command of ["cd a && rick memory search x", "node '/my dir/dist/main.js' memory briefing"])
    tool("claude", "PostToolUse", "Bash", { command })
  tool("claude", "PostToolUse", "Write", { file_path: join(top, "elsewhere.txt"), content: "x" })
  send("claude", "UserPromptSubmit", { prompt: "<rick-memory>only the briefing</rick-memory>" })
  send("claude", "UserPromptSubmit", { prompt: "A run's prompt" }, { RICK_PROCESS: "1" })
  expect(story()).toEqual(['tool "mcp__db__brick_count"'])
})

it("does nothing in a project without a memory", () => {
  const { repo, send } = setUp('console.log("a briefing")')
  rmSync(join(repo, ".simple-rick"), { recursive: true })
  expect(send("claude", "SessionStart")).toEqual(SILENT)
  expect(existsSync(join(repo, ".simple-rick"))).toBe(false)
})

it("stays silent on any payload, and when it cannot write", () => {
  const { payload, raw, repo, send, story } = setUp()
  const odd = payload("PostToolUse", { tool_name: 7, tool_input: null })
  for (const input of ["", "{", "null", "[1]", Buffer.from([0xff, 0]), odd, payload("Unheard")])
    expect(raw("claude", input)).toEqual(SILENT)
  expect(raw("nobody", "")).toEqual(SILENT)
  expect(story()).toEqual([])
  writeFiles(repo, { ".simple-rick/spool": "a file in the way" })
  expect(send("claude", "UserPromptSubmit", { prompt: "Hello" })).toEqual(SILENT)
})

it.each(["x", "<system-reminder>", "a:b\n", "token="])("caps a huge output made of %j", (piece) => {
  const { repo, tool } = setUp()
  const tool_response = { stdout: piece.repeat(5e6 / piece.length) }
  expect(tool("claude", "PostToolUse", "Bash", { command: "make" }, { tool_response })).toEqual(SILENT)
  expect(spooled(repo)[0].text.length).toBeLessThanOrEqual(400)
})

it("hands the briefing to the agent at the start of a session", () => {
  const { repo, send } = setUp('console.log(process.argv.slice(2).join(" "))')
  expect(JSON.parse(send("codex", "SessionStart").stdout).hookSpecificOutput).toEqual({
    hookEventName: "SessionStart",
    additionalContext: `<rick-memory>\nmemory briefing --project ${repo}\n</rick-memory>`
  })
})

it.each([
  ["fails", 'console.log("half"); throw new Error("broken database")'],
  ["hangs", 'console.log("half"); setInterval(() => {}, 1000)']
])("prints nothing when the briefing %s", (_, main) => {
  const { send, story } = setUp(main)
  expect(send("claude", "SessionStart")).toEqual(SILENT)
  expect(story()).toEqual(["start"])
})

it("is also `rick hook`", () => {
  const { payload, run, story } = setUp()
  expect(run([binary, "hook", "claude"], payload("UserPromptSubmit", { prompt: "Hello" }))).toEqual(SILENT)
  expect(story()).toEqual(['prompt "Hello"'])
})

it("has opencode's plugin count a subagent's tools as its parent's, and skip its messages", async () => {
  const { repo, story, top } = setUp('console.log("a briefing")')
  cpSync(join(packageDir, "dist/opencode.js"), join(top, "dist/opencode.mjs"))
  const { RickMemory } = await import(pathToFileURL(join(top, "dist/opencode.mjs")).href)
  const plugin = await RickMemory({ directory: repo })
  const event = (type, properties) => plugin.event({ event: { type, properties } })
  const prompt = (sessionID, text) => plugin["chat.message"]({ sessionID }, { parts: [{ type: "text", text }] })
  await prompt("main", "Fix it")
  await event("session.created", { sessionID: "sub", info: { parentID: "main" } })
  await prompt("sub", "Look around")
  for (const status of ["running", "completed"]) {
    const state = { status, input: { command: "make" }, output: "boom", metadata: { exit: 2 } }
    await event("message.part.updated", { sessionID: "sub", part: { id: "p1", tool: "bash", state } })
  }
  const request = { system: ["Be good."] }
  await plugin["experimental.chat.system.transform"]({ sessionID: "main" }, request)
  await plugin.dispose()
  expect(request.system).toEqual(["Be good.\n\n<rick-memory>\na briefing\n</rick-memory>"])
  expect(story().toSorted()).toEqual(["end", 'failed command make "boom"', 'prompt "Fix it"', "start"])
  expect(new Set(spooled(repo).map(({ session }) => session))).toEqual(new Set(["opencode:main"]))
})

it("briefs from a memory that a run made, and records nothing there", () => {
  const { repo, send } = setUp('console.log("A run completed")')
  writeFiles(repo, { ".simple-rick/runs-only": "" })
  expect(send("claude", "SessionStart").stdout).toContain("A run completed")
  expect(readdirSync(join(repo, ".simple-rick"))).toEqual(["runs-only"])
})
