/** The knowledge graph in Chromium, with 5,000 nodes in 60 clusters. */
import { join } from "node:path"
import type { Page } from "playwright-core"
import { Kind } from "../src/domain/memory/chunk.ts"
import type { Exported } from "../src/domain/memory/records.ts"
import { writerOf } from "./memory/synthetic.ts"
import { millis, type Row } from "./suite.ts"
import { type User, writeFile } from "./user/user.ts"

const NODES = 5000
const MOVES = 20
const CLUSTERS = 60
const KINDS = Kind.literals.filter((kind) => kind !== "lesson")

const idOf = (index: number): string => index.toString(16).padStart(12, "0")

const records = (): ReadonlyArray<Exported> => {
  const writer = writerOf("graph")
  const chunks = Array.from({ length: NODES }, (_, index): Exported => {
    const text = writer.words(12)
    return {
      ...{ rick: 1, type: "chunk", id: idOf(index), kind: KINDS[writer.below(KINDS.length)] ?? "note", text },
      ...{ summary: text, state: "active", intent: "bugfix", domain: "code", at: Date.now(), source: "import" },
      ...{ ref: null, session: null, role: null, branch: null, commit: null, files: [], weight: 0.5 }
    }
  })
  const edges = Array.from({ length: 3 * NODES }, (_, index): Exported => {
    const from = index % NODES
    const cluster = writer.below(30) === 0 ? writer.below(CLUSTERS) : from % CLUSTERS
    const to = writer.below(Math.floor(NODES / CLUSTERS)) * CLUSTERS + cluster
    return { rick: 1, type: "edge", from: idOf(from), to: idOf(to), relation: "similar" }
  })
  return [...chunks, ...edges]
}

export const measureGraph = async (
  page: Page,
  user: User,
  repo: string,
  cpu: (action: () => Promise<unknown>) => Promise<number>
): Promise<ReadonlyArray<Row>> => {
  const file = join(user.home, "graph.jsonl")
  writeFile(
    file,
    records()
      .map((line) => JSON.stringify(line))
      .join("\n")
  )
  await user.rick(["memory", "import", file], repo)
  await page.getByRole("link", { name: "Memory" }).first().click()
  await page.getByRole("link", { name: "Graph", exact: true }).click()
  const settled = page.locator("[role=img][aria-busy=false]")
  await settled.waitFor()

  let laidOut = 0
  const value = await millis(async () => {
    laidOut = await cpu(async () => {
      await page.getByLabel("How many").selectOption({ label: "Latest 5,000" })
      await page.getByText(/^5000 nodes/).waitFor()
      await settled.waitFor()
    })
  })
  const { x = 0, y = 0 } = (await settled.boundingBox()) ?? {}
  await page.mouse.move(x + 10, y + 10)
  await page.mouse.down()
  const dragged = await cpu(async () => {
    for (let move = 1; move <= MOVES; move++) {
      await page.mouse.move(x + 10 + 3 * move, y + 10)
      await page.evaluate(() => new Promise(requestAnimationFrame))
    }
  })
  await page.mouse.up()
  return [
    { measure: "Lay out a graph of 5,000 nodes (CPU ms)", rick: laidOut, beside: { name: "elapsed", value } },
    { measure: "Drag it (CPU ms a frame)", rick: dragged / MOVES, target: ["rick", "≤", 16] }
  ]
}
