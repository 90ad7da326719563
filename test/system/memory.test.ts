// The real agent CLIs, set up by `rick init`, against a scripted model.
import { spawnSync } from "node:child_process"
import { existsSync, mkdirSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { readTranscript } from "../../src/programs/memory/transcripts/readTranscript.ts"
import { git, makeRepo, packageDir, scratch } from "../support/scratch.ts"
import { spooled, summary } from "../support/spool.ts"
import { binary } from "../support/user.ts"
import { agentUser } from "./support/agentUser.ts"
import { nodeOf } from "./support/programs.ts"

const BROKEN = "exports.sum = (a, b) => a - b"
const FIXED = "exports.sum = (a, b) => a + b"
// No file holds these words, so only the recorded conversation can bring them into a briefing.
const FAILURE = "the total came out as -1"

const FILES = {
  "sum.js": `${BROKEN}\n`,
  "check.js": `const total = require("./sum.js").sum(2, 3)
if (total !== 5) console.error("Error: the total came out as " + total)
process.exitCode = total === 5 ? 0 : 3
`
}

/** Gemini CLI escapes the tag. */
const briefingIn = (request) => /(?:<|&lt;)rick-memory[^]*\/rick-memory/.exec(request)?.[0]

/** Each is a tool, its arguments and what its result holds, which is not to be found in those arguments. */
const ANY_AGENT = [
  ["search", { query: "total" }, new RegExp(`results:[^]*${FAILURE}`)],
  ["ask", { question: "Why did the check fail?" }, new RegExp(`evidence:[^]*${FAILURE}`)]
]
const THE_REST = [
  ["init", { project_name: "Adder" }, /provider:\{name:local\},files:2/],
  ["decision", { decision: "Add with plus", rationale: "Minus subtracts" }, /id:\w+[^]*related:/],
  ["link", { from: "Sums", to: "Checks", relation: "fixes" }, /from:sums,to:checks/],
  ["briefing", { focus: "sums" }, /Memory of Adder[^]*Add with plus/],
  ["insights", {}, /insights:\[/],
  ["close", {}, /backlog:0/]
]

/** The texts that a request has and the one before it lacked, without the quotes and escapes of each CLI's wrapping. */
const newIn = (request, before) =>
  request
    .match(/"(?:[^"\\]|\\.)*"/g)
    .filter((text) => !before.includes(text))
    .join("\n")
    .replace(/["\\]/g, "")

it.each(["claude", "codex", "gemini", "opencode"])(
  "briefs %s on the fix that it made in an earlier conversation, and answers its calls of the memory tools",
  async (name) => {
    const user = await agentUser(name, FILES)
    await user.rick("init", "--agent", name, "--yes")
    const check = user.run("node check.js")
    const fix = user.edit(join(user.repo, "sum.js"), BROKEN, FIXED)

    const first = await user.converse("Make the check pass.", [check, ...fix, check, { text: "It subtracted." }])
    expect(first.requests[0]).not.toContain(FAILURE)
    expect(git(user.repo, "diff", "--name-only")).toBe("sum.js")
    expect(git(user.repo, "status", "--porcelain", "--", ":!sum.js", ":!.rick")).toBe("")
    const transcript = await user.transcript(first)

    const calls = name === "claude" ? [...ANY_AGENT, ...THE_REST] : ANY_AGENT
    const second = await user.converse("Where were we?", [
      ...calls.map(([tool, input]) => user.call(`simple_rick_${tool}`, input)),
      { text: "Right here." }
    ])
    expect(second.requests).toHaveLength(calls.length + 1)
    for (const [index, [tool, , result]] of calls.entries())
      expect.soft(newIn(second.requests[index + 1], second.requests[index]), tool).toMatch(result)
    const briefing = briefingIn(second.requests[0])
    for (const part of ["node check.js", FAILURE, "sum.js", "a + b", "It subtracted."]) expect(briefing).toContain(part)
    expect(existsSync(join(user.rickHome, "server.json"))).toBe(false)
    // Codex lists MCP tools only once the model looks for them.
    if (name !== "codex") expect(second.requests[0]).toContain("simple_rick_search")

    const recorded = await user.rick("memory", "export")
    expect(recorded).toContain("Where were we?")
    expect(recorded).not.toContain("rick-memory")

    const turns = readTranscript(transcript, user.repo).turns.filter(({ kind }) => kind !== "read")
    expect(turns.map(summary)).toEqual([
      'prompt "Make the check pass."',
      expect.stringMatching(`^failed command node check.js [^]*${FAILURE}`),
      `edit sum.js "-${BROKEN}\n+${FIXED}"`,
      expect.stringMatching("^command node check.js"),
      'reply "It subtracted."'
    ])
    // Gemini's ids depend on the minute.
    if (name !== "gemini") for (const { id } of turns) expect(recorded).toContain(id)
  }
)

it.each([[join(packageDir, "dist/hook.cjs")], [binary, "hook"]])(
  "records on Node 18, and fetches no other (%#)",
  (...args) => {
    const home = scratch()
    const cwd = makeRepo(join(home, "repo"))
    mkdirSync(join(cwd, ".simple-rick"))
    const prompt = `Use ghp_${"aB3".repeat(12)} please`
    const input = JSON.stringify({ hook_event_name: "UserPromptSubmit", session_id: "s", cwd, prompt })
    const result = spawnSync(nodeOf(18), [...args, "claude"], { env: { HOME: home }, input, encoding: "utf8" })
    expect(result).toMatchObject({ status: 0, stdout: "", stderr: "" })
    expect(spooled(cwd).map(summary)).toEqual(['prompt "Use [REDACTED] please"'])
  }
)
