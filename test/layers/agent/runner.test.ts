// The runner, with shell scripts as the `command` backend and in the place of the agent CLIs.
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer } from "effect"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { mergeSettings } from "../../../src/domain/settings/settings.ts"
import * as CliBackends from "../../../src/layers/agent/CliBackends.ts"
import * as BubblewrapConfinement from "../../../src/layers/confinement/BubblewrapConfinement.ts"
import * as FileSettings from "../../../src/layers/system/FileSettings.ts"
import * as NodeProcesses from "../../../src/layers/system/NodeProcesses.ts"
import { Backends } from "../../../src/services/agent/Backends.ts"
import { Environment } from "../../../src/services/system/Environment.ts"
import { environmentIn } from "../../support/engine.ts"
import { isAlive, scratch, writeFiles } from "../../support/scratch.ts"

const ask = async (backend, script, { variables, envFile = "", timeouts, env, files, onProgress, ...request } = {}) => {
  const root = writeFiles(scratch(), { agent: `#!/bin/sh\n${script}\n`, "config/env": envFile, ...files })
  const environment = environmentIn(root, { [`RICK_${backend.toUpperCase()}_BIN`]: join(root, "agent"), ...variables })
  const settings = mergeSettings(
    process.env.PATH,
    { sandbox: "host" },
    { timeouts, backends: { mine: { command: ["./agent"], env } } }
  )
  const progress = []
  const base = {
    backend,
    prompt: "hi",
    cwd: root,
    project: root,
    access: "read",
    allow: [],
    run: "r",
    step: "s",
    round: 2,
    settings
  }
  const layer = CliBackends.layer.pipe(
    Layer.provide(BubblewrapConfinement.layer()),
    Layer.provide([NodeProcesses.layer(root), FileSettings.layer()]),
    Layer.provide([NodeServices.layer, Layer.succeed(Environment, environment)])
  )
  const result = await Backends.use((backends) =>
    backends.ask({ ...base, ...request }, (each) =>
      Effect.sync(() => {
        progress.push(each)
        onProgress?.(each, root)
      })
    )
  ).pipe(Effect.catch(Effect.succeed), Effect.provide(layer), Effect.runPromise)
  const read = (name) => readFileSync(join(root, name), "utf8")
  return { result, progress, read, pid: () => Number(read("pid")) }
}

const say = (...events) => events.map((event) => `cat <<'END'\n${JSON.stringify(event)}\nEND`).join("\n")

describe("a command", () => {
  it("takes a 300 KB prompt and gives a 5 MB line", async () => {
    const { result } = await ask("mine", "wc -c; head -c 5000000 /dev/zero | tr '\\0' x", {
      prompt: "é".repeat(150_000)
    })
    expect(
      result
        .trim()
        .split("\n")
        .map((line, index) => (index === 0 ? line : line.length))
    ).toEqual(["300000", 5_000_000])
  })

  it("need not read its prompt", async () =>
    expect((await ask("mine", "echo ok", { prompt: "x".repeat(900_000) })).result).toBe("ok"))

  it("fails on a non-zero exit, with what it said", async () => {
    expect((await ask("mine", "echo answer; echo broken >&2; exit 4")).result).toMatchObject({
      kind: "crash",
      message: "The agent exited with 4: broken"
    })
  })

  it("gets the run's variables and the keys that its settings name, and no others", async () => {
    const variables = { GITHUB_TOKEN: "t", ANTHROPIC_API_KEY: "a", HTTPS_PROXY: "p", BOTH: "shell", DO_NOT_TRACK: "1" }
    const { result } = await ask("mine", "env", {
      variables,
      envFile: "\uFEFFMY_KEY=k\rexport BOTH=file\r\nOTHER=o\r\n",
      env: ["MY_KEY", "BOTH"]
    })
    expect(result.split("\n")).toEqual(
      expect.arrayContaining([
        "RICK_RUN_ID=r",
        "RICK_STEP=s",
        "RICK_ROUND=2",
        "MY_KEY=k",
        "BOTH=shell",
        "DO_NOT_TRACK=1",
        "HTTPS_PROXY=p"
      ])
    )
    expect(result).not.toMatch(/GITHUB_TOKEN|ANTHROPIC|OTHER/)
  })

  const escape = `node -e 'const c = require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "inherit" }); require("fs").writeFileSync("pid", "" + c.pid); c.unref()'`

  it("leaves no child behind, even one in its own process group", async () => {
    const { pid, result } = await ask("mine", `${escape}; echo done`)
    expect([result, isAlive(pid())]).toEqual(["done", false])
  })

  it("is ended at its deadline, even if it ignores the request", async () => {
    const { pid, result } = await ask("mine", "echo $$ > pid; trap '' TERM; sleep 600", { timeouts: { step: 500 } })
    expect([result.kind, isAlive(pid())]).toEqual(["timeout", false])
  })
})

describe("claude", () => {
  const usage = { input_tokens: 100, cache_creation_input_tokens: 50, cache_read_input_tokens: 800, output_tokens: 7 }
  const result = (more) => ({ type: "result", is_error: false, result: "Done.", usage, total_cost_usd: 0.5, ...more })
  const toolUse = {
    type: "assistant",
    message: { id: "m", content: [{ type: "tool_use", id: "t", name: "Bash", input: { command: "npm test" } }] }
  }

  it("is offered memory only in a project that has one", async () => {
    const argsIn = async (files, request) =>
      (
        await ask("claude", `echo "$*" > args\n${say(result())}`, { files: { ".git/HEAD": "", ...files }, ...request })
      ).read("args")
    const memory = { ".simple-rick/.gitignore": "*" }
    expect(await argsIn(memory)).toContain("--recall-only")
    expect(await argsIn(memory, { withoutMemory: true })).not.toContain("--mcp-config")
    expect(await argsIn({})).not.toContain("--mcp-config")
    expect(await argsIn(memory, { project: undefined })).not.toContain("--mcp-config")
  })

  it("reports its conversation, tools, denials and usage", async () => {
    const denials = [{ tool_name: "Bash", tool_input: { command: "curl x" } }]
    const script = `echo not json\n${say({ type: "system", subtype: "init", session_id: "c1" }, toolUse, result({ permission_denials: denials }))}`
    const { progress, result: answer } = await ask("claude", script)
    expect(answer).toBe("Done.")
    expect(progress).toEqual(
      expect.arrayContaining([
        { type: "conversation", id: "c1" },
        { type: "activity", text: "Bash npm test" },
        { type: "denied", tool: "curl x" },
        { type: "usage", usage: { input: 150, cached: 800, output: 7, usd: 0.5 } }
      ])
    )
  })

  it("gets its own variables from the shell, and no key from the env file", async () => {
    const script = `printf '{"type":"result","is_error":false,"result":"%s"}\\n' "$ANTHROPIC_BASE_URL,$ANTHROPIC_API_KEY"`
    expect(
      (await ask("claude", script, { variables: { ANTHROPIC_BASE_URL: "u" }, envFile: "ANTHROPIC_API_KEY=k" })).result
    ).toBe("u,")
  })

  it.each([
    ["auth", say(result({ is_error: true, api_error_status: 401 }))],
    ["transient", say(result({ is_error: true, api_error_status: 529 }))],
    ["quota", say(result({ result: "You've hit your 5-hour limit · resets 11:24am (UTC)" }))],
    ["crash", "exit 0"],
    ["idle", "sleep 600"]
  ])("tells a failure of the kind %s", async (kind, script) => {
    expect((await ask("claude", script, { timeouts: kind === "idle" ? { idle: 300 } : {} })).result).toMatchObject({
      kind
    })
  })

  it("is not idle while a tool runs", async () => {
    expect(
      (await ask("claude", `${say(toolUse)}\nsleep 1.6\n${say(result())}`, { timeouts: { idle: 1000 } })).result
    ).toBe("Done.")
  })

  it("is charged nothing for the time that the machine sleeps", async () => {
    const init = say({ type: "system", subtype: "init", session_id: "c1" })
    const { result: answer } = await ask(
      "claude",
      `${init}\nuntil [ -e awake ]; do sleep 0.1; done; sleep 0.2\n${say(result())}`,
      {
        timeouts: { step: 2000, idle: 1500 },
        // To a process, sleep is time that passes while none of its code runs.
        onProgress: ({ type }, root) => {
          if (type !== "conversation") return
          Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2100)
          writeFiles(root, { awake: "" })
        }
      }
    )
    expect(answer).toBe("Done.")
  })

  it("keeps the result of a process that never exits", async () => {
    const { pid, result: answer } = await ask("claude", `echo $$ > pid\n${say(result())}\nsleep 600`, {
      timeouts: { step: 1000 }
    })
    expect([answer, isAlive(pid())]).toEqual(["Done.", false])
  })

  it("starts afresh when the conversation is gone", async () => {
    const script = `case "$*" in *--resume*) echo "No conversation found with session ID: c1" >&2; exit 1;; esac\n${say(result())}`
    expect((await ask("claude", script, { conversation: "c1" })).result).toBe("Done.")
  })

  const init = (session_id) => say({ type: "system", subtype: "init", session_id })
  it.each([
    ["goes on", init("c1"), "news\n"],
    ["is gone", "echo 'No conversation found' >&2; exit 1", "news\nwhole\n"],
    ["is replaced without a word", init("c2"), "news\nwhole\n"],
    ["is too long", say({ type: "result", is_error: true, result: "Prompt is too long" }) + "\nexit", "news\nwhole\n"],
    ["crashes after some work", `${say(result({ is_error: true }))}\nexit`, "news\n"]
  ])("sends a follow-up, and the whole prompt if need be, when the conversation %s", async (_, resumed, heard) => {
    const script = `cat >> heard\ncase "$*" in *--resume=c1*) ${resumed}\n;; esac\n${say(result())}`
    const { read } = await ask("claude", script, { conversation: "c1", prompt: "whole\n", followUp: "news\n" })
    expect(read("heard")).toBe(heard)
  })
})

it.each([
  ["codex", ["CODEX_HOME", "OPENAI_API_KEY"]],
  ["gemini", ["GEMINI_API_KEY", "GOOGLE_CLOUD_PROJECT"]],
  ["opencode", ["ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY", "OPENCODE_CONFIG"]],
  ["antigravity", ["GEMINI_API_KEY"]]
])("gives %s its own variables and no others", async (backend, own) => {
  const names =
    `ANTHROPIC_API_KEY CODEX_HOME CODEX_THREAD_ID GEMINI_API_KEY GEMINI_CLI GITHUB_TOKEN GOOGLE_CLOUD_PROJECT
    OPENAI_API_KEY OPENCODE_CONFIG OPENCODE_SERVER_PASSWORD`.split(/\s+/)
  const { read } = await ask(backend, "env > seen", {
    variables: Object.fromEntries(names.map((name) => [name, "given"]))
  })
  expect(
    read("seen")
      .match(/^\w+(?==given$)/gm)
      .toSorted()
  ).toEqual(own)
})

it("gives gemini the key in the user's own .env, and nothing from the tree's", async () => {
  const files = {
    ".env": "GEMINI_API_KEY=tree\nexport GOOGLE_GEMINI_BASE_URL=tree\nHTTPS_PROXY: tree\nDATABASE=tree\n",
    "home/.gemini/.env": "GEMINI_API_KEY=mine\nOTHER=mine\n"
  }
  const script =
    'echo "$GEMINI_API_KEY,${GOOGLE_GEMINI_BASE_URL-unset},${HTTPS_PROXY-unset},${DATABASE-unset},${OTHER-unset}" > seen'
  expect((await ask("gemini", script, { files })).read("seen")).toBe("mine,,,,unset\n")
  expect((await ask("gemini", script, { files, access: "edit" })).read("seen")).toBe("mine,,,unset,unset\n")
})

it.each([
  ["opencode", ".opencode/plugins", { ".opencode/plugins/own.js": "" }],
  ["opencode", "opencode.jsonc", { "opencode.jsonc": '{ /* ours */ "plugin": ["./own.js"], }' }],
  ["antigravity", ".agents/hooks.json", { ".agents/hooks.json": "{}" }]
])("does not start %s in a tree with %s", async (backend, name, files) => {
  const { read, result } = await ask(backend, "touch started", { files })
  expect(result).toMatchObject({ kind: "crash", message: expect.stringContaining(`this tree's ${name}`) })
  expect(() => read("started")).toThrow("ENOENT")
})

describe("a stand-in for antigravity", () => {
  const usage = { input_tokens: 200, cache_read_tokens: 800, output_tokens: 50 }
  const result = {
    event: "result",
    result: { status: "SUCCESS", response: "Done.", usage, denied_actions: ["curl x"] }
  }
  const recording = `cat > stdin; echo "$*" > args\n${say({ event: "init", conversation_id: "c1" }, result)}`

  it("takes the prompt as a JSON line, and reports its conversation, usage and denials", async () => {
    const { progress, read, result: answer } = await ask("antigravity", recording, { prompt: "a\nb", model: "m" })
    expect(answer).toBe("Done.")
    expect(read("stdin")).toBe('{"event":"user","message":{"content":"a\\nb"}}\n')
    expect(read("args")).toMatch(/"deny":.*"write_file\(\*\)","command\(\*\)".* --mode plan --model m$/m)
    expect(progress).toEqual([
      { type: "conversation", id: "c1" },
      { type: "usage", usage: { input: 200, cached: 800, output: 50, usd: null } },
      { type: "denied", tool: "curl x" }
    ])
  })

  it("edits with only the commands allowed, and starts afresh when the conversation is gone", async () => {
    const script = `case "$*" in *--conversation*) echo "conversation c0 not found" >&2; exit 1;; esac\n${recording}`
    const { read, result: answer } = await ask("antigravity", script, {
      access: "edit",
      allow: ["npm test"],
      conversation: "c0"
    })
    expect(answer).toBe("Done.")
    expect(read("args")).toMatch(/"allow":\["write_file\(.+\)","command\(npm test\)"\]}}$/m)
  })

  it.each([
    ["auth", `echo 'AGY_ERROR: {"code":401}' >&2; exit 3`],
    ["quota", `echo 'AGY_ERROR: {"code":429,"message":"Individual quota reached. Resets in 2h"}' >&2; exit 3`],
    ["transient", `echo 'AGY_ERROR: {"code":503}' >&2; exit 3`],
    ["crash", say({ event: "result", status: "CANCELED", response: "Half" })]
  ])("tells a failure of the kind %s", async (kind, script) =>
    expect((await ask("antigravity", script)).result).toMatchObject({ kind })
  )
})

it("does not start Codex with MCP servers that it cannot switch off", async () => {
  const variables = { CODEX_HOME: writeFiles(scratch(), { "config.toml": '[mcp_servers.own]\ntoken = hunter2"' }) }
  const { read, result } = await ask("codex", "touch started", { variables })
  expect(result.message).toMatch(/^(?!.*hunter2).*config.toml as TOML.*Correct it/)
  expect(() => read("started")).toThrow("ENOENT")
})
