/** How long commands take to answer, and what a server with nothing to do holds. */
import assert from "node:assert/strict"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { interleave, median, millis, type Row } from "../suite.ts"
import { asUser, type User } from "./user.ts"

const PASSES = 15

const IDLE_MS = 20_000
const MS_PER_TICK = 10

const idleCpu = async ({ home }: User): Promise<Row> => {
  const { pid } = JSON.parse(readFileSync(join(home, "state/server.json"), "utf8"))
  const ticks = (): number => {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ")
    return Number(fields[13]) + Number(fields[14])
  }
  const before = ticks()
  await sleep(IDLE_MS)
  const rick = (100 * MS_PER_TICK * (ticks() - before)) / IDLE_MS
  return { measure: "Idle server CPU, % of a core", rick, target: ["rick", "≤", 1] }
}

export const startUp = (): Promise<ReadonlyArray<Row>> =>
  asUser("exit 1", {}, async (user) => {
    const times = await interleave(PASSES, {
      node: () => millis(() => user.exec(process.execPath, ["-e", "0"])),
      status: () => millis(() => user.rick(["status"])),
      mcp: async () => {
        const start = performance.now()
        const client = await user.mcp()
        const { tools } = await client.listTools()
        const time = performance.now() - start
        await client.close()
        assert.ok(tools.length > 0)
        return time
      }
    })
    const beside = { name: "node -e 0", value: median(times("node")) }
    return [
      { measure: "`rick status`, ms", rick: median(times("status")), beside, target: ["ratio", "≤", 4] },
      { measure: "`rick mcp` to its tool list, ms", rick: median(times("mcp")), beside, target: ["ratio", "≤", 4] },
      { measure: "Idle server RSS, MB", rick: await user.serverRss(), target: ["rick", "≤", 150] },
      ...(process.platform === "linux" ? [await idleCpu(user)] : [])
    ]
  })
