// What the agents' output means, in the cases that are slow or awkward to get from the real programs.
import { describe, expect, it } from "vitest"
import { codexDecoder } from "../../../src/layers/agent/codexEvents.ts"
import { geminiDecoder } from "../../../src/layers/agent/geminiEvents.ts"
import { opencodeDecoder } from "../../../src/layers/agent/opencodeEvents.ts"

const NOW = new Date(2030, 0, 2, 9, 0).getTime()

/** An object is a line on stdout, and a string one on stderr. */
const decode = (decoder, lines, code = 0) => {
  const isText = (line) => typeof line === "string"
  const events = lines.flatMap((line) =>
    isText(line) ? decoder.line(line, "stderr", NOW) : decoder.line(JSON.stringify(line), "stdout", NOW)
  )
  const of = (type) => events.filter((event) => event.type === type)
  return {
    ending:
      of("answer")[0]?.text ??
      of("failure")[0]?.failure ??
      decoder.exit({ code, stderr: lines.filter(isText).join("\n") }, NOW),
    usage: of("usage").at(-1)?.usage,
    activity: of("activity").map(({ text }) => text),
    running: of("tool").map(({ running }) => running)
  }
}

describe("codex", () => {
  const item = (type, fields) => ({ type: `item.${type}`, item: { id: "i", ...fields } })
  const completed = {
    type: "turn.completed",
    usage: { input_tokens: 3000, cached_input_tokens: 2400, output_tokens: 150 }
  }

  it("answers with its last message, past warnings, and counts only what is new", () => {
    const command = { type: "command_execution", command: "/bin/bash -lc 'npm test'" }
    const lines = [
      item("started", { type: "todo_list" }),
      item("completed", { type: "agent_message", text: "Looking." }),
      { type: "error", message: "Reconnecting... 1/5" },
      item("started", command),
      item("completed", command),
      item("completed", { type: "agent_message", text: "Done." }),
      completed
    ]
    expect(decode(codexDecoder({ input_tokens: 1000, cached_input_tokens: 800, output_tokens: 50 }), lines)).toEqual({
      ending: "Done.",
      usage: { input: 400, cached: 1600, output: 100, usd: null },
      activity: ["Looking.", "Reconnecting... 1/5", "npm test", "Done."],
      running: [true, false]
    })
  })

  it("counts nothing where it cannot tell what was counted before", () =>
    expect(decode(codexDecoder(undefined), [completed]).usage).toEqual({ input: 0, cached: 0, output: 0, usd: null }))

  it.each([
    ["You’ve hit your usage limit. Try again at 1:24 PM.", "quota", new Date(2030, 0, 2, 13, 25).getTime()],
    [
      "You’ve hit your usage limit. Try again at Jan 23rd, 2030 12:05 AM.",
      "quota",
      new Date(2030, 0, 23, 0, 6).getTime()
    ],
    ["Quota exceeded. Check your plan and billing details.", "quota"],
    ["Missing environment variable: `MY_KEY`.", "auth"],
    ["Your access token could not be refreshed. Please log out and sign in again.", "auth"],
    ["exceeded retry limit, last status: 429 Too Many Requests", "transient"],
    ["Connection failed: error sending request", "transient"],
    ["unexpected status 400 Bad Request: no such model", "crash"]
  ])("reads %s as %s", (message, kind, resetsAt) => {
    const { ending } = decode(codexDecoder(undefined), [{ type: "turn.failed", error: { message } }], 1)
    expect([ending.kind, ending.resetsAt]).toEqual([kind, resetsAt])
  })
})

describe("gemini", () => {
  const says = (content, role = "assistant") => ({ type: "message", role, content })
  const failed = (message) => ({ type: "result", status: "error", error: { message } })

  it("answers with what it said after its last tool, without the echo of the prompt", () => {
    const lines = [
      says("The prompt", "user"),
      says("Looking."),
      { type: "tool_use", tool_id: "t", tool_name: "read_file", parameters: { file_path: "a.js" } },
      { type: "tool_result", tool_id: "t", status: "success" },
      says("Do"),
      says("ne."),
      { type: "result", status: "success" }
    ]
    expect(decode(geminiDecoder(), lines)).toMatchObject({
      ending: "Done.",
      activity: ["Looking.", "read_file a.js", "Done."],
      running: [true, false]
    })
  })

  it.each([
    ["auth", 41, ["Please set an Auth method"]],
    ["auth", 144, [failed("[API Error: API key not valid. Please pass a valid API key.]")]],
    ["quota", 173, [failed("[API Error: You have exhausted your daily quota on this model.]")]],
    ["quota", 173, ["Error when talking to Gemini API TerminalQuotaError: No more", failed("[API Error: No more]")]],
    ["transient", 173, [failed("[API Error: slow down]\nTo increase your limits, request a quota increase")]],
    ["transient", 247, [failed("[API Error: try later]")]],
    ["crash", 0, [says("Half")]]
  ])("tells a failure of the kind %s from exit code %i", (kind, code, lines) =>
    expect(decode(geminiDecoder(), lines, code).ending).toMatchObject({ kind })
  )
})

describe("opencode", () => {
  const tokens = { input: 200, output: 40, reasoning: 10, cache: { read: 800, write: 5 } }
  const start = { type: "step_start", sessionID: "s" }
  const step = (text, reason) => [
    start,
    { type: "text", part: { text } },
    { type: "step_finish", part: { reason, tokens, cost: 0.25 } }
  ]
  const error = (name, data) => ({ type: "error", error: { name, data } })
  const logged = (message, small = false) =>
    `level=ERROR message="stream error" small=${small} error.error="AI_APICallError: ${message}"`

  it("adds up its steps, is never idle within one, and goes on after summarising a full context", () => {
    const lines = [error("ContextOverflowError"), ...step("Summary", "stop"), ...step("Done.", "stop")]
    expect(decode(opencodeDecoder(), lines)).toMatchObject({
      ending: "Done.",
      usage: { input: 410, cached: 1600, output: 100, usd: 0.5 },
      running: [true, false, true, false]
    })
  })

  it("can go idle while it waits to try the model again", () =>
    expect(decode(opencodeDecoder(), [start, logged("Slow down")])).toMatchObject({
      activity: ["Slow down"],
      running: [true, false]
    }))

  it.each([
    [{ kind: "crash" }, step("About to edit", "tool-calls")],
    [{ kind: "auth" }, [error("ProviderAuthError", { message: "No key" })]],
    [
      { kind: "transient" },
      [logged("Usage limit reached", true), error("APIError", { message: "Slow down", statusCode: 429 })]
    ],
    [
      { kind: "quota", resetsAt: NOW + 26 * 3_600_000 },
      [logged("Usage limit reached. It will reset in 1 day 2 hours.")]
    ]
  ])("fails with %o", (failure, lines) => expect(decode(opencodeDecoder(), lines).ending).toMatchObject(failure))
})
