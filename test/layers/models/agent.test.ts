import { existsSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { scratch, writeFiles } from "../../support/scratch.ts"
import { failureOf, modelsOf } from "./models.ts"

/** The models of the `agent` provider, with a shell script in the place of Claude Code. */
const withClaude = (script, choice) => {
  const bin = writeFiles(scratch(), { claude: `#!/bin/sh\n${script}\n` })
  return modelsOf({ name: "agent", ...choice }, { RICK_CLAUDE_BIN: join(bin, "claude") })
}
const answering = (text) => `printf '{"type":"result","subtype":"success","is_error":false,"result":"%s"}\\n' "${text}"`

it("asks the agent read-only and marked, in an empty directory that is then removed", async () => {
  const script = answering(`$(cat)|$PWD|$(ls -A)|$RICK_RUN_ID|$(echo "$*" | tr -d '"')`)
  const { ask } = await withClaude(script, { chat_model: "haiku" })
  const [prompt, cwd, files, run, args] = (await ask("Summarise")).split("|")
  expect({ prompt, files, run }).toEqual({ prompt: "Summarise", files: "", run: "memory" })
  expect(args).toMatch(/--model=haiku .*--tools Read,Grep,Glob$/)
  expect(cwd).toContain("rick-memory-")
  expect(existsSync(cwd)).toBe(false)
})

it("uses the user's backend, and never the project's", async () => {
  const { ask, root } = await withClaude("exit 1")
  const config = (word) => `backend: own\nbackends:\n  own: { command: [echo, ${word}] }\n`
  writeFiles(root, { "config/config.yaml": config("user"), ".rick/config.yaml": config("project") })
  expect((await ask("Summarise")).trim()).toBe("user")
})

it("reports a crash without its secrets", async () => {
  const { ask } = await withClaude("echo 'refused API_KEY=abcd1234' >&2; exit 3")
  expect(await failureOf(ask("Summarise"))).toMatch(/exited with 3.*API_KEY=\[REDACTED\]/s)
})

it("says how to get an agent when there is none", async () => {
  const { ask } = await modelsOf({ name: "agent" }, { RICK_CLAUDE_BIN: join(scratch(), "absent") })
  expect(await failureOf(ask("Summarise"))).toContain("Install Claude Code")
})
