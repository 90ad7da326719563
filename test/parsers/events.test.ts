// What agents print and what they give the hook may change shape in any release.
import { Effect, FileSystem, Schema } from "effect"
import { expect, it } from "vitest"
import { Usage } from "../../src/domain/agent/usage.ts"
import { toTurn } from "../../src/domain/capture/activity.ts"
import { cleanTurn } from "../../src/domain/capture/clean.ts"
import { HOOK_EVENTS } from "../../src/domain/capture/hookEvents.ts"
import { TurnSchema } from "../../src/domain/memory/records.ts"
import { antigravity } from "../../src/layers/agent/antigravity.ts"
import { claude } from "../../src/layers/agent/claude.ts"
import { codexDecoder } from "../../src/layers/agent/codexEvents.ts"
import { geminiDecoder } from "../../src/layers/agent/geminiEvents.ts"
import { opencodeDecoder } from "../../src/layers/agent/opencodeEvents.ts"
import { damaged, forAll, reshaped } from "../support/properties.ts"

const usage = { input_tokens: 3, cached_input_tokens: 1, output_tokens: 2 }
const input = { command: "make | tail", file_path: "a.ts", old_string: "1", new_string: "2", edits: [{ content: "3" }] }
const message = "status 429: usage limit, try again at Jan 2nd, 2030 9:05 PM, or retry in 1h"
const tokens = { input: 1, output: 1, reasoning: 0, cache: { read: 0, write: 0 } }

const launched = (cli) =>
  cli
    .launch({ access: "read", allow: [], cwd: "/", prompt: "" }, {})
    .pipe(Effect.provide(FileSystem.layerNoop({ exists: () => Effect.succeed(false) })), Effect.runSync).decoder

/** Each decoder, the lines of a call that answers, and one of a failure. */
const STREAMS = {
  claude: [
    () => launched(claude),
    [
      { type: "system", subtype: "init", session_id: "s" },
      { type: "assistant", message: { id: "m", usage, content: [{ type: "tool_use", id: "t", name: "Bash", input }] } },
      {
        type: "result",
        is_error: false,
        result: "Done.",
        usage,
        permission_denials: [{ tool_name: "a", tool_input: input }]
      }
    ],
    { type: "result", is_error: true, errors: [message], api_error_status: 429 }
  ],
  codex: [
    () => codexDecoder(usage),
    [
      { type: "item.started", item: { id: "i", type: "command_execution", command: "/bin/bash -lc 'make'" } },
      { type: "item.completed", item: { id: "i", type: "agent_message", text: "Done." } },
      { type: "turn.completed", usage }
    ],
    { type: "turn.failed", error: { message } }
  ],
  gemini: [
    geminiDecoder,
    [
      { type: "tool_use", tool_id: "t", tool_name: "replace", parameters: input },
      { type: "tool_result", tool_id: "t", error: { type: "policy_violation" } },
      { type: "message", role: "assistant", content: "Done." },
      { type: "result", status: "success", stats: { total_tokens: 3, input_tokens: 2, cached: 1 } }
    ],
    { type: "result", status: "error", error: { message } }
  ],
  opencode: [
    opencodeDecoder,
    [
      { type: "tool_use", part: { tool: "invalid", state: { input, error: "no" } } },
      { type: "text", part: { text: "Done." } },
      { type: "step_finish", part: { reason: "stop", cost: 1, tokens } }
    ],
    { type: "error", error: { name: "APIError", data: { message, responseHeaders: { "retry-after": "9" } } } }
  ],
  antigravity: [
    () => launched(antigravity),
    [
      { event: "step_update", step_update: { tool_info: { name: "run", parameters: input } } },
      { event: "result", status: "SUCCESS", response: "Done.", usage, denied_actions: [{ a: 1 }] }
    ],
    { event: "result", status: "ERROR", error: { message } }
  ]
}

const follow = (decoder, lines) => {
  const events = lines.flatMap((line) => decoder.line(line, line.startsWith("{") ? "stdout" : "stderr", 0))
  const last = events.find(({ type }) => type === "answer" || type === "failure")
  return { events, ending: last?.text ?? last?.failure ?? decoder.exit({ code: 0, stderr: "" }, 0) }
}

it.each(Object.entries(STREAMS))(
  "ends any stream of %s with an answer or a failure",
  (_, [decoder, lines, failure]) => {
    const whole = lines.map((line) => JSON.stringify(line))
    expect(follow(decoder(), whole).ending).toBe("Done.")
    const spoilt = (random, line) =>
      random.chance(0.2) ? damaged(random, JSON.stringify(line)) : JSON.stringify(reshaped(random, line))
    forAll(
      (random) => [...random.some([failure], 0.4), ...lines].map((line) => spoilt(random, line)),
      (stream) => {
        const { ending, events } = follow(decoder(), stream)
        if (typeof ending !== "string")
          expect([ending._tag, Number.isFinite(ending.resetsAt ?? 0)]).toEqual(["AgentFailed", true])
        for (const event of events) if (event.type === "usage") Schema.decodeUnknownSync(Usage)(event.usage)
      }
    )()
  }
)

it.each(Object.entries(HOOK_EVENTS))(
  "makes a turn that can be stored, or none, of any payload from %s",
  (agent, events) =>
    forAll(
      (random) => {
        const tool = random.pick(["Bash", "Edit", "apply_patch", "run_shell_command", "read", "other"])
        const output = "Exit code: 1\nOutput:\nError: no"
        return reshaped(random, {
          ...{
            prompt: "Fix it",
            last_assistant_message: "Done.",
            prompt_response: "Done.",
            text: "Done.",
            error: output
          },
          ...{ tool_name: tool, tool_use_id: "t", tool_input: input, parts: [{ type: "text", text: "Fix it" }] },
          tool_response: { stdout: output, llmContent: [{ text: output }] },
          part: { id: "p", tool, state: { status: "completed", input, output, metadata: { exit: 1 } } }
        })
      },
      (payload) => {
        const turns = Object.values(events).flatMap((read) => {
          const activity = read(payload, { at: 1, transcriptTail: () => '{"id":"t","exit_code":2}' })
          return (activity && toTurn(activity, { agent, conversation: "c", at: 1, fileOf: String })) ?? []
        })
        expect(turns.length).toBeGreaterThan(1)
        for (const turn of turns) Schema.decodeUnknownSync(TurnSchema)(cleanTurn(turn))
      }
    )()
)
