// Many processes writing to one memory, and dying as they do.
import { readdirSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { memoryUser } from "../support/memoryUser.ts"

it("delivers every recorded turn exactly once, with twenty hooks, three MCP servers and kill -9", async () => {
  const { connect, hook, init, repo, rick } = await memoryUser()
  await init()
  const acknowledged = { turns: [], decisions: [] }
  let isRecording = true

  const agent = async (n) => {
    for (let call = 0; call < 4; call++) {
      const command = `build ${n}-${call}`
      const { child, done } = hook({
        hook_event_name: "PostToolUse",
        session_id: `s${n}`,
        tool_name: "Bash",
        tool_use_id: command,
        tool_input: { command },
        tool_response: { stdout: "" }
      })
      if ((n + call) % 9 === 0) setTimeout(() => child.kill("SIGKILL"), n * 25)
      if ((await done).code === 0) acknowledged.turns.push(command)
    }
  }
  /** Each life takes in the spool and writes, and is killed in the middle of doing so. */
  const server = async (n) => {
    for (let life = 0; isRecording || life < 2; life++) {
      const { call, pid } = await connect()
      const decision = `Rule ${n}-${life}`
      expect(await call("decision", { decision, rationale: "Why not" })).toHaveProperty("id")
      acknowledged.decisions.push(decision)
      expect(await call("search", { query: "build" })).toHaveProperty("results")
      const cutShort = call("close").catch((error) => error)
      await new Promise((resolve) => setTimeout(resolve, 2 + ((n + life * 7) % 30)))
      process.kill(pid, "SIGKILL")
      await cutShort
    }
  }
  await Promise.all([
    Promise.all(Array.from({ length: 20 }, (_, n) => agent(n))).then(() => (isRecording = false)),
    ...[1, 2, 3].map(server)
  ])

  const { backlog, chunks, vectors } = (await rick("memory", "drain", "--json")).json()
  const records = (await rick("memory", "export")).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
  const commands = records.filter(({ type }) => type === "turn").map(({ command }) => command)
  const remembered = records
    .filter(({ type }) => type === "chunk")
    .map(({ text }) => text)
    .join("\n")
  expect(acknowledged.turns.length).toBeGreaterThan(70)
  expect(commands).toEqual(expect.arrayContaining(acknowledged.turns))
  expect(new Set(commands).size).toBe(commands.length)
  for (const text of [...acknowledged.turns, ...acknowledged.decisions]) {
    expect(remembered.match(new RegExp(`^(Ran: )?${text}$`, "gm")), text).toHaveLength(1)
  }
  expect(records.filter(({ type }) => type === "session").reduce((sum, { turns }) => sum + turns, 0)).toBe(
    commands.length
  )
  expect([
    backlog,
    vectors,
    readdirSync(join(repo, ".simple-rick/spool")).filter((name) => name.endsWith(".jsonl"))
  ]).toEqual([0, chunks, []])
})
