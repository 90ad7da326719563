import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer } from "effect"
import { join } from "node:path"
import { expect, it } from "vitest"
import { blank } from "../../../src/domain/run/evolve.ts"
import { mergeSettings } from "../../../src/domain/settings/settings.ts"
import * as SqliteEventStore from "../../../src/layers/store/SqliteEventStore.ts"
import { EventStore } from "../../../src/services/run/EventStore.ts"
import { setUp } from "../../support/cliUser.ts"
import { expectAccessible, gone, open, photograph, serve, shown } from "./browser.ts"

const MARKUP = `<img src=x onerror="alert(1)"><script>alert(2)</script>`

const rowsOf = (page) => page.getByRole("region", { name: "Events" }).getByRole("listitem")
const expectRows = (page, count) => expect.poll(() => rowsOf(page).count(), { timeout: 20_000 }).toBe(count)

it("follows every run's events through filters and a restart, with payloads as text", async () => {
  const user = setUp()
  const run = async (prompt) => (await user.rick(["run", prompt, "--dag", "develop-only", "--json"])).json().workflow_id
  const eventsOf = async (id) => (await user.rick(["events", id, "--json"])).stdout.match(/"schema_version"/g).length
  await serve(user)
  const page = await open(user, "/events", { allowed: /ERR_CONNECTION|ERR_INTERNET_DISCONNECTED|WebSocket/ })
  await shown(page.getByText("No events yet"))

  await page.getByLabel("Type").selectOption("workflow.requested")
  const first = await run(`Ändere [die] Seite* ${MARKUP}`)
  await shown(rowsOf(page).getByText(MARKUP))
  await rowsOf(page).getByRole("button").click()
  const details = page.getByRole("complementary", { name: "Event" })
  await shown(details.getByText("<script>alert(2)</script>"))
  expect(await page.locator("main img, main script").count()).toBe(0)
  expect(await details.getByRole("link").getAttribute("href")).toBe(`/runs/${first}`)

  // The second run is over before the page is back.
  const { host } = new URL(user.server().url)
  await user.rick(["stop"])
  await shown(page.getByText("Disconnected"))
  await page.context().setOffline(true)
  await serve(user, host)
  const second = await run("Tidy the cart")
  await page.context().setOffline(false)
  await shown(page.getByRole("button", { name: "Show 1 new event" }))
  await expectRows(page, 1)
  await expectAccessible(page)
  await page.getByRole("button", { name: "Show 1 new event" }).click()
  await expectRows(page, 2)
  expect(await rowsOf(page).first().innerText()).toContain("Tidy the cart")

  await page.getByLabel("Text").fill("  äNDERE [DIE] seite* ")
  await expectRows(page, 1)
  await shown(rowsOf(page).getByText(MARKUP))
  await page.getByLabel("Text").fill("Ändere*Seite")
  await shown(page.getByText("No event matches"))

  await page.getByRole("button", { name: "Clear" }).click()
  const [ofFirst, ofSecond] = await Promise.all([first, second].map(eventsOf))
  await shown(page.getByText(`${ofFirst + ofSecond} events`, { exact: true }))
  await photograph(page, "events")
  await rowsOf(page).getByText("ai.response.received").first().click()
  await photograph(page, "events-payload")
  await page.keyboard.press("Escape")
  await gone(details)

  await page.getByLabel("Run", { exact: true }).fill(second.slice(0, 8).toUpperCase())
  await shown(page.getByText(`${ofSecond} events`, { exact: true }))
  await page.getByLabel("Run", { exact: true }).fill("no such run")
  await shown(page.getByRole("alert"))
})

it("loads older events as they are scrolled to, and finds one at the far end of the log", async () => {
  const user = setUp()
  const timestamp = new Date().toISOString()
  const workflow = { id: "seeded", description: "", on_limit: "pause", hint_threshold: 1, steps: [] }
  const run = blank("seeded", { prompt: "", workflow, settings: mergeSettings("", {}, {}), notes: [] }, timestamp)
  const events = Array.from({ length: 1201 }, (_, index) => ({
    ...{ id: `seeded:${index}`, version: index + 1, schema_version: 1, timestamp, source: "operator" },
    ...{ correlation_id: run.id, causation_id: "", type: "operator.guidance", payload: { content: `Note ${index}.` } }
  }))
  const store = Layer.provide(SqliteEventStore.layer(join(user.env.RICK_HOME, "rick.db")), NodeServices.layer)
  await EventStore.use(({ append }) => append({ events, run: { ...run, status: "completed" } })).pipe(
    Effect.provide(store),
    Effect.runPromise
  )

  const page = await open(user, "/events?text=note+0.")
  await shown(page.getByText("Note 0."))
  await page.getByRole("button", { name: "Clear" }).click()
  for (const loaded of [500, 1000]) {
    await shown(page.getByText(`The latest ${loaded} events`))
    await page.getByRole("region", { name: "Events" }).evaluate((list) => list.scrollTo(0, list.scrollHeight))
  }
  await shown(page.getByText("1201 events", { exact: true }))
  expect(await rowsOf(page).count()).toBeLessThan(100)
})
