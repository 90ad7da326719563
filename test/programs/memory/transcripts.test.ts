import { Schema } from "effect"
import { join } from "node:path"
import { expect, it } from "vitest"
import { TurnSchema } from "../../../src/domain/memory/records.ts"
import { findTranscripts } from "../../../src/programs/memory/transcripts/findTranscripts.ts"
import { readTranscript } from "../../../src/programs/memory/transcripts/readTranscript.ts"
import { damaged, forAll, reshaped } from "../../support/properties.ts"
import { runAs } from "../../support/runAs.ts"
import { git, makeRepo, scratch, writeFiles } from "../../support/scratch.ts"
import { summary } from "../../support/spool.ts"

const ROOT = "/work-of-a-user/app"
const FILE = `${ROOT}/src/a.js`
const START = Date.UTC(2026, 0, 1)

const lines = (...records) =>
  records.map((record, index) => JSON.stringify({ timestamp: new Date(START + index * 1000), ...record })).join("\n")

const claude = (type, content, more) => ({ type, sessionId: "s1", cwd: ROOT, message: { content }, ...more })
const item = (fields) => ({ payload: { turn_id: "t", item: { status: "completed", ...fields } } })
const codexHeader = { type: "session_meta", payload: { id: "s1", cwd: ROOT } }
const geminiCall = (name, args, status, output) => ({
  toolCalls: [{ name, args, status, result: [{ functionResponse: { response: { output } } }] }]
})
const geminiMessages = [
  { id: "1", type: "user", content: [{ text: "<session_context>\nfiles\n</session_context>" }] },
  { id: "2", type: "user", content: [{ text: "<hook_context>briefing</hook_context>" }, { text: "Fix it" }] },
  {
    id: "3",
    type: "gemini",
    content: "Looking.",
    ...geminiCall("run_shell_command", { command: "make" }, "scheduled")
  },
  { id: "3", type: "gemini", ...geminiCall("run_shell_command", { command: "make" }, "success", "boom\nExit Code: 1") },
  { id: "4", type: "user", content: [{ functionResponse: { response: { output: "boom" } } }] },
  {
    id: "5",
    type: "gemini",
    ...geminiCall("replace", { file_path: FILE, old_string: "1", new_string: "2" }, "success")
  },
  { id: "6", type: "gemini", content: "Done." }
]
const opencodeMessage = (id, role, ...parts) => ({ info: { id, role, time: { created: START } }, parts })
const opencodeTool = (tool, input, more) => ({ id: tool, tool, state: { status: "completed", input, ...more } })

const TRANSCRIPTS = {
  claude: lines(
    { type: "queue-operation", sessionId: "s1", content: "Fix it" },
    claude("user", "Caveat", { isMeta: true }),
    claude("user", "<command-name>/model</command-name>"),
    claude("user", [{ type: "text", text: "<system-reminder>x</system-reminder>Fix it" }]),
    claude("assistant", [{ type: "text", text: "Looking." }]),
    claude("assistant", [{ type: "tool_use", id: "a", name: "Bash", input: { command: "make" } }]),
    claude("user", [{ type: "tool_result", tool_use_id: "a", content: "boom", is_error: true }]),
    claude("assistant", [
      { type: "tool_use", id: "b", name: "Edit", input: { file_path: FILE, old_string: "1", new_string: "2" } },
      { type: "tool_use", id: "c", name: "mcp__rick__simple_rick_search", input: {} }
    ]),
    claude(
      "user",
      ["b", "c"].map((tool_use_id) => ({ type: "tool_result", tool_use_id, content: "ok" }))
    ),
    claude("assistant", [{ type: "text", text: "Done." }])
  ),
  codex: lines(
    codexHeader,
    { payload: { type: "message", role: "user", content: [{ text: "<environment_context>" }] } },
    item({ type: "UserMessage", content: [{ text: "Fix it" }] }),
    item({
      type: "CommandExecution",
      id: "a",
      command: ["sh", "-lc", "make"],
      status: "failed",
      aggregated_output: "boom"
    }),
    item({
      type: "FileChange",
      id: "b",
      changes: { [FILE]: { type: "update", unified_diff: "@@ -1 +1 @@\n-1\n+2\n" } }
    }),
    item({ type: "AgentMessage", content: [{ text: "Done." }] })
  ),
  "codex, older": lines(
    codexHeader,
    ...[
      { type: "user_message", message: "Fix it" },
      { type: "function_call", call_id: "a", name: "exec_command", arguments: '{"cmd":"make"}' },
      { type: "function_call_output", call_id: "a", output: "Process exited with code 1\nOutput:\nboom" },
      { type: "custom_tool_call", call_id: "b", name: "apply_patch", input: "*** Update File: src/a.js\n-1\n+2" },
      { type: "custom_tool_call_output", call_id: "b", output: "Success." },
      { type: "agent_message", message: "Done." }
    ].map((payload) => ({ payload }))
  ),
  gemini: lines({ sessionId: "s1", projectHash: "f" }, { $set: { lastUpdated: "" } }, ...geminiMessages),
  "gemini, older": JSON.stringify({
    sessionId: "s1",
    projectHash: "f",
    messages: geminiMessages.map((message) => ({ ...message, timestamp: new Date(START) }))
  }),
  opencode: JSON.stringify(
    {
      info: { id: "ses_s1", directory: ROOT },
      messages: [
        opencodeMessage("1", "user", { type: "text", text: "Fix it" }, { type: "text", text: "x", synthetic: true }),
        opencodeMessage(
          "2",
          "assistant",
          opencodeTool("bash", { command: "make" }, { output: "boom", metadata: { exit: 1 } })
        ),
        opencodeMessage("3", "assistant", opencodeTool("edit", { filePath: FILE, oldString: "1", newString: "2" })),
        opencodeMessage("4", "assistant", { type: "text", text: "Done." })
      ]
    },
    null,
    2
  )
}

it.each(Object.keys(TRANSCRIPTS))("reads a transcript of %s", (name) => {
  const { agent, malformed, turns } = readTranscript(TRANSCRIPTS[name], ROOT)
  expect([agent, malformed]).toEqual([name.split(",")[0], []])
  expect(turns.map(summary)).toEqual([
    'prompt "Fix it"',
    'failed command make "boom"',
    'edit src/a.js "-1\n+2"',
    'reply "Done."'
  ])
  for (const { at, session } of turns) {
    expect(session).toMatch(new RegExp(`^${agent}:(ses_)?s1$`))
    expect(Math.abs(at - START)).toBeLessThan(10_000)
  }
  expect(new Set(turns.map(({ id }) => id)).size).toBe(4)
  expect(readTranscript(`\uFEFF${TRANSCRIPTS[name].replaceAll("\n", "\r\n")}`, ROOT).turns).toEqual(turns)
})

it("reports a broken line by its number, and reads the rest", () => {
  const { malformed, turns } = readTranscript(`\n{"cut\n${TRANSCRIPTS.claude}\nnull`, ROOT)
  expect(malformed).toEqual([{ line: 2, reason: "it is not JSON" }])
  expect(turns).toEqual(readTranscript(TRANSCRIPTS.claude, ROOT).turns)
})

it("names files from the checkout that the conversation was in", () => {
  expect(readTranscript(TRANSCRIPTS.codex, scratch()).turns[2].files).toEqual(["src/a.js"])
})

it.each(["", "# Notes", '{"text": "a note", "session": "s", "role": "user"}', "[1, 2]"])("does not take %j", (text) => {
  expect(readTranscript(text, ROOT)).toBeUndefined()
})

it("finds the transcripts of a project and its worktrees, but not a neighbour's or a run's", async () => {
  const home = scratch()
  const root = makeRepo(join(home, "app"))
  for (const worktree of ["../side", "../state/workspaces/run"]) git(root, "worktree", "add", worktree)
  const from = (cwd) => lines({ type: "queue-operation" }, { cwd: join(home, cwd) })
  const ours = {
    ".claude/projects/app-2/a.jsonl": from("app/2"),
    ".claude/projects/side/b.jsonl": from("side"),
    ".codex/sessions/2026/01/01/rollout-a.jsonl": from("app"),
    ".gemini/tmp/app/chats/session-a.jsonl": ""
  }
  writeFiles(home, {
    ...ours,
    ".gemini/tmp/app/.project_root": root,
    ".gemini/tmp/unknown/chats/session-b.jsonl": "",
    ".claude/projects/app-2/c.jsonl": from("app-2"),
    ".claude/projects/run/d.jsonl": from("state/workspaces/run"),
    ".claude/projects/app-2/empty.jsonl": ""
  })
  expect(await runAs(home, findTranscripts(root))).toEqual(Object.keys(ours).map((name) => join(home, name)))
  expect(await runAs(scratch(), findTranscripts(root))).toEqual([])
})

it.each(Object.keys(TRANSCRIPTS))("makes only turns that can be stored from a damaged transcript of %s", (name) => {
  const text = TRANSCRIPTS[name]
  const records = (name === "opencode" ? [text] : text.split("\n")).map((line) => JSON.parse(line))
  const generate = (random) =>
    random.chance(0.2)
      ? damaged(random, text)
      : records.map((each) => JSON.stringify(reshaped(random, each))).join("\n")
  forAll(generate, (input) => {
    for (const turn of readTranscript(input, ROOT)?.turns ?? []) Schema.decodeUnknownSync(TurnSchema)(turn)
  })()
})
