/** The web UI in Chromium, with a long history and a run whose diff and log are very large. */
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer } from "effect"
import { randomUUID } from "node:crypto"
import { join } from "node:path"
import { chromium, type Locator, type Page } from "playwright-core"
import type { RunEvent } from "../src/domain/run/events.ts"
import { blank } from "../src/domain/run/evolve.ts"
import { mergeSettings } from "../src/domain/settings/settings.ts"
import * as SqliteEventStore from "../src/layers/store/SqliteEventStore.ts"
import { EventStore } from "../src/services/run/EventStore.ts"
import { writerOf } from "./memory/synthetic.ts"
import { inScratch, millis, type Row } from "./suite.ts"
import { measureGraph } from "./uiGraph.ts"
import { asUser, type User } from "./user/user.ts"

const RUNS = 10_000
const AGENT = `cat > /dev/null
[ $RICK_STEP = developer ] || exec echo '{"verdict":"pass"}'
for file in $(seq 500); do seq -f "export const value%g = $file" 200 > $file.js; done
seq -f "Line %g of what the agent printed" 100000 >&2
echo Done`

/** Each run's ended state, which is all that the list reads, and ten events. */
const seed = (file: string): Promise<void> => {
  const step = { uses: "plain", role: "plain", after: [], optional: false, approve: false, hint: false } as const
  const steps = Array.from({ length: 7 }, (_, index) => ({ ...step, id: `step-${index}` }))
  const workflow = { id: "seeded", description: "", on_limit: "pause", hint_threshold: 1, steps } as const
  const append = (index: number): Effect.Effect<void, unknown, EventStore> => {
    const plan = { prompt: `Task #${index}.`, workflow, settings: mergeSettings("", {}, {}), notes: [] }
    const run = blank(randomUUID(), plan, new Date(Date.now() - (RUNS - index) * 600_000).toISOString())
    const events = Array.from({ length: 10 }, (_, at): RunEvent => ({
      ...{ id: `${run.id}:${at + 1}`, version: at + 1, schema_version: 1, timestamp: new Date().toISOString() },
      ...{ correlation_id: run.id, causation_id: run.id, source: "operator", type: "operator.guidance" },
      payload: { content: `Note ${index}.${at}.`, target: writerOf(`${index}.${at}`).words(30) }
    }))
    return EventStore.use((store) => store.append({ events, run: { ...run, status: "completed" } }))
  }
  return Effect.forEach(Array(RUNS).keys(), append, { concurrency: 500, discard: true }).pipe(
    Effect.provide(Layer.provide(SqliteEventStore.layer(file), NodeServices.layer)),
    Effect.runPromise
  )
}

const FRAMES = 200

/** Five rows or more in each frame. */
const scrollThrough = (list: Locator): Promise<void> =>
  list.evaluate(async (element, frames) => {
    element.scrollTop = element.scrollHeight / 2
    for (let frame = 0; frame < frames; frame++) {
      element.scrollTop += 200
      await new Promise(requestAnimationFrame)
    }
  }, FRAMES)

/** The CPU time of the page's thread, in ms, which other work on the machine hardly changes. */
const cpuMeter = async (page: Page): Promise<(action: () => Promise<unknown>) => Promise<number>> => {
  const session = await page.context().newCDPSession(page)
  await session.send("Performance.enable", { timeDomain: "threadTicks" })
  const read = async (): Promise<number> =>
    (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ThreadTime")?.value ??
    Number.NaN
  return async (action) => {
    const before = await read()
    await action()
    return ((await read()) - before) * 1000
  }
}

const scrollBack = (page: Page): Promise<void> =>
  page.getByRole("region", { name: "Events" }).evaluate(async (element) => {
    while (!element.textContent.includes("Note 0.0.")) {
      element.scrollTop = element.scrollHeight
      await new Promise(requestAnimationFrame)
    }
  })

const measure = async (page: Page, user: User): Promise<ReadonlyArray<Row>> => {
  const repo = join(user.home, "project")
  await user.exec("git", ["init", "--quiet", repo])
  await user.exec("git", ["commit", "--allow-empty", "--message=Start"], repo)
  await user.rick(["run", "--dag=develop-only", "A large change"], repo)
  const { url } = JSON.parse(await user.rick(["ui", "--json"]))

  // The page's thread exists once it has been to the server's origin.
  await page.goto(new URL("/healthz", url).href)
  const cpu = await cpuMeter(page)
  const rows: Array<Row> = []
  const time = async (name: string, act: () => Promise<unknown>, text: string): Promise<void> => {
    let rick = 0
    const value = await millis(async () => {
      rick = await cpu(() =>
        act().then(() => page.getByText(text, { exact: true }).filter({ visible: true }).first().waitFor())
      )
    })
    rows.push({ measure: `${name} (CPU ms)`, rick, beside: { name: "elapsed", value } })
  }
  const scroll = async (name: string): Promise<void> => {
    const rick = (await cpu(() => scrollThrough(page.getByRole("region", { name })))) / FRAMES
    rows.push({ measure: "Scroll it (CPU ms a frame)", rick, target: ["rick", "≤", 16] })
  }

  await time("Open the dashboard, 10,000 runs", () => page.goto(url), "A large change")
  await time("Find the oldest by its text", () => page.getByLabel("Filter by text").fill("#0."), "Finished 1")
  await time("List all of them", () => page.getByLabel("Filter by text").fill(""), "Finished 10,001")
  await scroll("Runs")
  await page.getByRole("region", { name: "Runs" }).evaluate((list) => list.scrollTo(0, 0))
  await time("Open a run with a large diff and log", () => page.getByText("A large change").click(), "Task")
  await time("Show its log of 100,000 lines", () => page.keyboard.press("2"), "Done")
  await scroll("Output")
  await time("Show its diff of 100,000 lines", () => page.keyboard.press("3"), "export const value1 = 1")
  await scroll("Diff")

  const text = page.getByLabel("Text", { exact: true })
  await time(
    "Open the events, 100,000 of them",
    () => page.getByRole("link", { name: "Events" }).first().click(),
    "workflow.completed"
  )
  await time("Find the oldest by its text", () => text.fill("note 0.0."), "Note 0.0.")
  await time("Filter them by a text that all hold", () => text.fill("guidance"), "Note 9999.9.")
  await time("Scroll back through all of them", () => scrollBack(page), "Note 0.0.")
  await scroll("Events")
  return [...rows, ...(await measureGraph(page, user, repo, cpu))]
}

export const needs = "RICK_BENCH_CHROMIUM"

export const run = (): Promise<ReadonlyArray<Row>> =>
  inScratch(async (directory) => {
    const db = join(directory, "rick.db")
    await seed(db)
    const browser = await chromium.launch({
      executablePath: process.env.RICK_BENCH_CHROMIUM,
      args: ["--enable-unsafe-swiftshader"]
    })
    try {
      const page = await browser.newPage()
      page.setDefaultTimeout(120_000)
      return await asUser(AGENT, {}, (user) => measure(page, user), ["--db", db])
    } finally {
      await browser.close()
    }
  })
