/** The knowledge graph in Chromium, with 5,000 nodes in 60 clusters. */
import { join } from "node:path"
import type { Page } from "playwright-core"
import { Kind } from "../src/domain/memory/chunk.ts"
import type { Exported } from "../src/domain/memory/records.ts"
import { writerOf } from "./memory/synthetic.ts"
import { median, millis, type Row } from "./suite.ts"
import { type User, writeFile } from "./user/user.ts"

const NODES = 5000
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

/** The page's own tasks of over 50 ms while `act` runs, which is how long it cannot answer. */
const longestTask = async (page: Page, act: () => Promise<unknown>): Promise<number> => {
  const seen = await page.evaluateHandle(() => {
    const durations = [0]
    const observer = new PerformanceObserver((list) =>
      durations.push(...list.getEntries().map((task) => task.duration))
    )
    observer.observe({ type: "longtask" })
    return durations
  })
  await act()
  return Math.max(...(await seen.jsonValue()))
}

export const measureGraph = async (page: Page, user: User, repo: string): Promise<ReadonlyArray<Row>> => {
  const file = join(user.home, "graph.jsonl")
  writeFile(
    file,
    records()
      .map((line) => JSON.stringify(line))
      .join("\n")
  )
  await user.rick(["memory", "import", file], repo)
  await page.goto(new URL("/memory/graph", page.url()).href)
  const settled = page.locator("[role=img][aria-busy=false]")
  await settled.waitFor()

  let laidOut = 0
  const stall = await longestTask(page, async () => {
    laidOut = await millis(async () => {
      await page.getByLabel("How many").selectOption({ label: "Latest 5,000" })
      await page.getByText(/^5000 nodes/).waitFor()
      await settled.waitFor()
    })
  })
  const { x = 0, y = 0 } = (await settled.boundingBox()) ?? {}
  await page.mouse.move(x + 10, y + 10)
  await page.mouse.down()
  const frames: Array<number> = []
  for (let step = 1; step <= 40; step++) {
    const move = async (): Promise<void> => {
      await page.mouse.move(x + 10 + 3 * step, y + 10)
      await page.evaluate(() => new Promise(requestAnimationFrame))
    }
    frames.push(await millis(move))
  }
  await page.mouse.up()
  return [
    { measure: "Load and lay out a graph of 5,000 nodes and 15,000 links (ms)", rick: laidOut },
    { measure: "The page's longest task meanwhile (ms)", rick: stall },
    { measure: "Drag it: median time from a move to the next frame (ms)", rick: median(frames) }
  ]
}
