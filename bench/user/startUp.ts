/** How long commands take to answer, and what a server with nothing to do holds. */
import assert from "node:assert/strict"
import { interleave, median, millis, type Row } from "../suite.ts"
import { asUser } from "./user.ts"

const PASSES = 15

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
      { measure: "Idle server RSS, MB", rick: await user.serverRss(), target: ["rick", "≤", 150] }
    ]
  })
