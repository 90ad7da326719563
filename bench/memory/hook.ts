/** How long an agent waits for one tool call to be recorded. */
import { Schema } from "effect"
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { MEMORY_DIRECTORY, SPOOL_DIRECTORY } from "../../src/domain/capture/turn.ts"
import { inScratch, interleave, median, millis, type Row } from "../suite.ts"
import { writerOf } from "./synthetic.ts"

const PASSES = 41
const binary = join(import.meta.dirname, "../../dist/main.js")

const Handlers = Schema.NonEmptyArray(Schema.Struct({ command: Schema.String }))
const decodeSettings = Schema.decodeSync(
  Schema.fromJsonString(
    Schema.Struct({ hooks: Schema.Struct({ PostToolUse: Schema.NonEmptyArray(Schema.Struct({ hooks: Handlers })) }) })
  )
)

export const hook = (): Promise<ReadonlyArray<Row>> =>
  inScratch(async (home) => {
    const cwd = join(home, "project")
    const { PATH } = process.env
    const env = { PATH, HOME: home, RICK_HOME: join(home, "state"), GIT_CONFIG_NOSYSTEM: "1" }
    execFileSync("git", ["init", "--quiet", cwd], { env })
    execFileSync(process.execPath, [binary, "init", "--memory-only", "--agent", "claude", "--yes"], {
      cwd,
      env,
      stdio: "pipe"
    })
    const settings = decodeSettings(readFileSync(join(cwd, ".claude/settings.local.json"), "utf8"))
    const { command } = settings.hooks.PostToolUse[0].hooks[0]

    const write = writerOf("hook")
    const payload = (): string =>
      JSON.stringify({
        hook_event_name: "PostToolUse",
        session_id: "bench",
        cwd,
        tool_name: "Bash",
        tool_use_id: write.words(4),
        tool_input: { command: "npm test" },
        tool_response: { stdout: write.code(40), stderr: "" }
      })
    const shell = (line: string, input = ""): string =>
      execFileSync("/bin/sh", ["-c", line], { cwd, env: { PATH }, input, encoding: "utf8" })
    const times = await interleave(PASSES, {
      node: () => millis(() => shell("node -e 0")),
      hook: () => millis(() => shell(command, payload()))
    })
    // The hook is silent when it fails.
    assert.equal(readdirSync(join(cwd, MEMORY_DIRECTORY, SPOOL_DIRECTORY)).length, PASSES)
    return [
      {
        measure: `Recording a tool call on Node ${shell("node -p process.versions.node").trim()}, ms`,
        rick: median(times("hook")),
        beside: { name: "node -e 0", value: median(times("node")) },
        target: ["ratio", "≤", 1.5]
      }
    ]
  })
