/** A thousand runs in one server, each with an agent process that sleeps until all are running. */
import assert from "node:assert/strict"
import { closeSync, mkdirSync, openSync, readdirSync } from "node:fs"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import type { RunStatus } from "../../src/domain/run/status.ts"
import { millis, repeat, type Row } from "../suite.ts"
import { asUser, writeFile } from "./user.ts"

const RUNS = 1000
const PATIENCE_MS = 60_000

/** Reading the pipe blocks until the benchmark closes its end. */
const AGENT = `exec 3< "$HOME/pipe"; : > "$HOME/asleep/$$"; read line <&3; echo Done`

const eventually = async (isSo: () => boolean | Promise<boolean>): Promise<void> => {
  const deadline = Date.now() + PATIENCE_MS
  while (!(await isSo()) && Date.now() < deadline) await sleep(250)
}

export const liveRuns = (): Promise<ReadonlyArray<Row>> =>
  asUser(AGENT, { width: RUNS, sandbox: "host" }, async (user) => {
    const asleep = join(user.home, "asleep")
    writeFile(join(user.home, ".config/rick/workflows/sleep.yaml"), "id: sleep\nsteps: { nap: { persona: nap } }\n")
    writeFile(join(user.home, ".config/rick/personas/nap.md"), "Sleep.\n")
    mkdirSync(asleep)
    await user.exec("mkfifo", ["pipe"])
    const pipe = openSync(join(user.home, "pipe"), "r+")
    const find = async (status: string, limit: number): Promise<ReadonlyArray<RunStatus>> =>
      JSON.parse(await user.rick(["find", "status", status, "--limit", `${limit}`, "--json"]))

    const client = await user.mcp()
    await repeat(RUNS, 16, () =>
      client.callTool({ name: "rick_run_workflow", arguments: { dag: "sleep", prompt: "Sleep" } })
    )
    await client.close()
    await eventually(() => readdirSync(asleep).length >= RUNS)
    assert.equal(readdirSync(asleep).length, RUNS)
    const rss = await user.serverRss()

    closeSync(pipe)
    const ending = await millis(() => eventually(async () => (await find("running", 1)).length === 0))
    const lost = RUNS - (await find("completed", RUNS)).length
    return [
      { measure: "1,000 live runs: server RSS, MB", rick: rss, target: ["rick", "≤", 400] },
      { measure: "1,000 live runs: lost or stuck", rick: lost, target: ["rick", "≤", 0] },
      { measure: "1,000 live runs: all end after waking, ms", rick: ending }
    ]
  })
