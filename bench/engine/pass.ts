/**
 * `node pass.ts FILE [RUNS]` measures the contender in FILE, alone in this process, and prints its figures as JSON.
 * RUNS is the size of the concurrent part.
 */
import assert from "node:assert/strict"
import { pathToFileURL } from "node:url"
import { inScratch, median, millis, repeat } from "../suite.ts"
import { GRAPH, type Open, resultOf } from "./workload.ts"

export interface Figures {
  readonly p50: number
  readonly runsPerSecond: number
  readonly rss: number
}

const TOGETHER = Number(process.argv[3] ?? 1000)
const WARM_UP = Math.ceil(TOGETHER / 5)
const ALONE = WARM_UP
const WIDTH = 64

const { open }: { open: Open } = await import(pathToFileURL(process.argv[2] ?? "").href)

const figures = await inScratch(async (directory): Promise<Figures> => {
  const contender = await open(directory)
  const runs = new Set<string>()
  const run = async (): Promise<void> => void runs.add(await contender.run())

  await repeat(WARM_UP, WIDTH, run)
  const p50 = median(await repeat(ALONE, 1, () => millis(run)))
  const runsPerSecond = (1000 * TOGETHER) / (await millis(() => repeat(TOGETHER, WIDTH, run)))
  const rss = process.resourceUsage().maxRSS / 1024 + (contender.serverMemory?.() ?? 0)
  await contender.close()

  // Opened afresh, so that the answers can only come from the file.
  const reader = await open(directory)
  assert.equal(runs.size, WARM_UP + ALONE + TOGETHER)
  for (const id of runs) {
    const expected = Object.fromEntries(Object.keys(GRAPH).map((step) => [step, resultOf(id, step)]))
    assert.deepEqual(await reader.stored(id), expected)
  }
  await reader.close()
  return { p50, runsPerSecond, rss }
})

console.log(JSON.stringify(figures))
