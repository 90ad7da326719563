import { existsSync } from "node:fs"
import { join } from "node:path"
import { expect, it, vi } from "vitest"
import { setUp } from "../../support/cliUser.ts"
import { fakeProvider } from "../../support/fakeProviders.ts"
import { makeRepo, writeFiles } from "../../support/scratch.ts"
import { expectAccessible, gone, open, photograph, shown } from "./browser.ts"

const MARKUP = `<img src=x onerror="alert(1)"><script>alert(2)</script>`
const AT = Date.now() - 3 * 3_600_000

const idOf = (number) => String(number).padStart(12, "a")
const chunk = (number, kind, text, more = {}) => ({
  ...{ type: "chunk", id: idOf(number), kind, text, summary: text, state: "active", intent: "bugfix", domain: "code" },
  ...{ at: AT - number * 60_000, source: "claude", weight: 0.5, files: [] },
  ...{ ref: null, session: null, role: null, branch: null, commit: null, ...more }
})
const edge = (from, relation, to) => ({ type: "edge", from: idOf(from), relation, to: idOf(to) })
const lesson = (more) => ({
  origin: "finding",
  anchors: [],
  taught: ["1a2b3c4d"],
  helped: [],
  recurred: [],
  pinned: false,
  ...more
})

const session = "claude:checkout"
const EPISODE = `Round the cart's total, and escape ${MARKUP} in its title`
const MEMORY = [
  { type: "session", id: session, source: "claude", started_at: AT, last_at: AT, closed: true, turns: 1 },
  { type: "turn", id: "turn", session, source: "claude", at: AT, kind: "prompt", text: EPISODE, episode: idOf(1) },
  chunk(1, "episode", EPISODE, { session, files: ["src/cart.ts"], branch: "main", ref: "javascript:alert(3)" }),
  chunk(2, "learning", "Prices are summed in cents, and rounded once"),
  chunk(3, "decision", "Keep carts in SQLite | Why: they must survive a restart"),
  chunk(4, "decision", "Keep carts in a cookie | Why: it needs no server", { state: "superseded" }),
  chunk(5, "lesson", "Found in review: sort() reorders the caller's array. Sort a copy.", {
    files: ["a.txt"],
    lesson: lesson({ helped: ["5e6f"], anchors: [{ file: "a.txt", before: "1".repeat(40), after: "2".repeat(40) }] })
  }),
  chunk(6, "lesson", "Found in review: a refund needs an idempotency key", { lesson: lesson({ recurred: ["7a8b"] }) }),
  chunk(7, "insight", "Checkout and pricing keep changing together (unvalidated)"),
  edge(2, "derived_from", 1),
  edge(3, "supersedes", 4),
  edge(7, "evidence", 2)
]

/** A project with a hosted provider, whose calls can be counted. */
const withMemory = async (options) => {
  const user = setUp()
  const provider = await fakeProvider("compatible", options)
  const models = ["--embedding-model", "all-minilm", "--chat-model", "small"]
  const made = await user.rick(["init", "--memory-only", "--provider", provider.url, ...models])
  expect(made.code, made.stderr).toBe(0)
  writeFiles(user.root, { "memory.jsonl": MEMORY.map((line) => JSON.stringify({ rick: 1, ...line })).join("\n") })
  expect((await user.rick(["memory", "import", join(user.root, "memory.jsonl")])).code).toBe(0)
  return { user, provider }
}

const link = (scope, name) => scope.getByRole("link", { name })
const button = (scope, name) => scope.getByRole("button", { name, exact: true })
const row = (page, text) => page.getByRole("listitem").filter({ hasText: text })
const details = (page) => page.getByRole("complementary")
const goTo = (page, tab) => link(page.getByRole("navigation", { name: "Memory" }), tab).click()
const check = async (page, name) => {
  await expectAccessible(page)
  await photograph(page, `memory-${name}`)
}

it("says how to start a memory, makes none by looking, and then shows the pipeline move", async () => {
  const user = setUp()
  const page = await open(user, "/memory")
  await shown(page.getByText("my project has no memory yet"))
  await check(page, "empty")
  expect(existsSync(join(user.repo, ".simple-rick"))).toBe(false)

  const record = (content, project = user.repo) =>
    fetch(`${user.server().url}/api/record?${new URLSearchParams({ project })}`, {
      method: "POST",
      headers: { authorization: `Bearer ${user.token().trim()}`, "content-type": "application/json" },
      body: JSON.stringify({ role: "user", content })
    })
  const reaches = (stage, count) => shown(page.getByRole("listitem", { name: stage }).getByText(count, { exact: true }))
  await record("Why does src/cart.ts round the total twice?")
  const other = makeRepo(join(user.root, "other"), { "a.txt": "" })
  await record("Rename the invoice table", other)
  await button(page, "Look again").click()
  await reaches("Captured", "1")
  await record(`Escape ${MARKUP} in the title of src/cart.ts`)
  for (const stage of ["Captured", "Normalised", "Embedded"]) await reaches(stage, "2")
  await reaches("Wired", "1")
  await shown(page.getByText("Nothing is waiting"))
  await shown(link(page, MARKUP))

  await goTo(page, "Sessions")
  await page.getByLabel("Project").selectOption({ label: "other" })
  await link(page, "Rename the invoice table").click()
  await button(details(page), "Forget…").click()
  await shown(page.getByText("This erases 1 memory and 1 raw turn"))
  await button(page.getByRole("dialog"), "Forget").click()
  await shown(page.getByText("No sessions yet"))
})

it("browses, pins, searches, asks and forgets, and calls a model only when told to", async () => {
  const { provider, user } = await withMemory({
    answer: (prompt) => (prompt.includes("Where are carts kept?") ? `In **SQLite** [${idOf(3)}]. ${MARKUP}` : "no JSON")
  })
  const callsBefore = provider.requests.length
  const page = await open(user, "/memory")
  await shown(link(page, EPISODE))
  await check(page, "pipeline")

  await goTo(page, "Sessions")
  await link(page, EPISODE).click()
  await shown(link(details(page), EPISODE))
  await check(page, "sessions")

  await goTo(page, "Decisions")
  await shown(row(page, "Superseded by Keep carts in SQLite"))
  await photograph(page, "memory-decisions")
  await link(row(page, "Supersedes"), "Keep carts in a cookie").click()
  await shown(link(details(page).getByRole("region", { name: "Superseded by" }), "Keep carts in SQLite"))

  await goTo(page, "Insights")
  await link(page, "keep changing together").click()
  await shown(link(details(page).getByRole("region", { name: "Evidence" }), "summed in cents"))
  await photograph(page, "memory-insights")

  await goTo(page, "Lessons")
  await shown(row(page, "Sort a copy").getByText("changed since"))
  await button(row(page, "idempotency"), "Pin").click()
  await shown(row(page, "idempotency").getByText("pinned"))
  await button(row(page, "Sort a copy"), "Retire").click()
  await gone(row(page, "Sort a copy"))
  await page.getByLabel("Retired too").check()
  await shown(button(row(page, "Sort a copy"), "Restore"))
  await check(page, "lessons")
  expect((await user.rick(["memory", "lessons", "--json"])).json().lessons).toMatchObject([
    { id: idOf(6), lesson: { pinned: true } }
  ])

  await goTo(page, "Search")
  await shown(page.getByText("Search by words"))
  await photograph(page, "memory-search-empty")
  expect(provider.requests.length).toBe(callsBefore)
  await page.keyboard.type("Where are carts kept?")
  await button(page, "Ask").click()
  const answer = page.getByRole("region", { name: "Answer" })
  await shown(answer.getByText(MARKUP))
  await link(answer, idOf(3)).click()
  await shown(details(page).getByText("must survive a restart"))
  await photograph(page, "memory-ask")

  await page.getByLabel("Words or a question").fill("rounding the total")
  await page.keyboard.press("Enter")
  await gone(answer)
  await link(page.getByRole("region", { name: "Results" }), EPISODE).click()
  await shown(details(page).getByText("javascript:alert(3)"))
  expect(await page.locator("main img, main script, main a[href^=javascript]").count()).toBe(0)
  await check(page, "search")

  await button(details(page), "Forget…").click()
  const dialog = page.getByRole("dialog")
  await shown(dialog.getByText("This erases 3 memories and 1 raw turn"))
  await shown(dialog.getByText("keep changing together"))
  await check(page, "forget")
  const exported = async () => (await user.rick(["memory", "export"])).stdout
  expect(await exported()).toContain("Round the cart")
  await button(dialog, "Forget").click()
  await gone(dialog)
  await gone(page.getByText(EPISODE))

  await goTo(page, "Pipeline")
  await button(page, "Process now").click()
  await shown(page.getByRole("listitem", { name: "Embedded" }).getByText(/^[1-9]$/))
  await button(page, "Forget a text…").click()
  await page.keyboard.type(" IDEMPOTENCY ")
  await shown(dialog.getByText("This erases 1 memory and 0 raw turns"))
  await button(dialog, "Forget").click()
  await gone(dialog)
  await goTo(page, "Insights")
  await button(page, "Look for insights").click()
  await shown(page.getByText("Nothing new."))
  const left = await exported()
  expect(left).not.toMatch(/Round the cart|summed in cents|changing together|idempotency/)
  expect(left).toContain("Keep carts in SQLite")
})

it("leads from the graph to a source, by pointer and by keyboard, and without WebGL", async () => {
  const { user } = await withMemory()
  const page = await open(user, "/memory")
  await shown(link(page, EPISODE))
  const loadsGraph = () =>
    page.evaluate(() => performance.getEntriesByType("resource").some(({ name }) => /Graph-/.test(name)))
  expect(await loadsGraph()).toBe(false)
  await goTo(page, "Graph")
  const picture = page.locator("[role=img][aria-busy=false]")
  await shown(picture)
  expect(await loadsGraph()).toBe(true)
  await check(page, "graph")

  await page.getByLabel("Filter the graph").fill("CENTS")
  await shown(page.getByText("1 node, 0 links"))
  // The one dot that is left, found by its colour.
  const findDot = async () =>
    page.evaluate(
      async (bytes) => {
        const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]))
        const context = new OffscreenCanvas(image.width, image.height).getContext("2d")
        context.drawImage(image, 0, 0)
        const { data } = context.getImageData(0, 0, image.width, image.height)
        const isGreen = (_, at) => at % 4 === 0 && Math.hypot(data[at] - 60, data[at + 1] - 177, data[at + 2] - 121) < 9
        const index = data.findIndex(isGreen) / 4
        return index < 0 ? undefined : { x: index % image.width, y: Math.floor(index / image.width) + 3 }
      },
      [...(await picture.screenshot())]
    )
  await picture.click({ position: await vi.waitUntil(findDot, { timeout: 20_000 }) })
  await shown(details(page).getByText("summed in cents"))
  await page.getByLabel("Filter the graph").fill("")
  await photograph(page, "memory-graph-chosen")
  await link(details(page).getByRole("region", { name: "Made from" }), EPISODE).click()
  await shown(details(page).getByText("src/cart.ts"))
  await link(details(page), session).click()
  await shown(details(page).getByRole("heading", { name: session }))
  await page.keyboard.press("Escape")

  await button(page, "Show as list").press("Enter")
  await page.getByRole("group", { name: "Kinds shown" }).getByRole("button", { name: "episode" }).press("Enter")
  await gone(link(page, EPISODE))
  await link(page, "summed in cents").press("Enter")
  await shown(link(details(page), EPISODE))

  await page.addInitScript(() => (HTMLCanvasElement.prototype.getContext = () => null))
  await page.reload()
  await shown(page.getByText("This browser cannot draw the graph"))
  await shown(link(page.getByRole("region", { name: "Nodes" }), EPISODE))
  await photograph(page, "memory-graph-list")
})
