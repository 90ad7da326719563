import { expect, it } from "vitest"
import { trackerTeam } from "../support/trackerTeam.ts"
import { expectAccessible, open, photograph, shown } from "./browser.ts"

const MARKUP = "<b onclick=alert(1)>Pay</b><script>alert(2)</script>"

it("launches an epic's first wave with its tickets shown as text, and publishes a local run", async () => {
  const { checkout, jira, repo, user } = await trackerTeam()
  const epic = jira.add({ type: "Epic", summary: "Checkout" })
  const [first, second] = [MARKUP, "Send a receipt"].map((summary) => jira.add({ summary, parent: epic }))
  jira.link(first, "Blocks", second)
  const page = await open(user, "/waves")

  await page.getByLabel("Epic").fill(` ${epic.toLowerCase()} `)
  await page.keyboard.press("Enter")
  await shown(page.getByRole("article").getByText(MARKUP))
  await page.getByRole("button", { name: "Launch 1 ready ticket" }).click()
  await page.getByLabel("Repository").fill(checkout)
  await page.getByRole("dialog").getByRole("button", { name: "Launch" }).click()
  await shown(page.getByRole("article").getByText("In review"))
  expect(repo.pulls).toHaveLength(1)
  await expectAccessible(page)
  await photograph(page, "waves")

  await user.rick(["run", "Tidy up"], { cwd: checkout })
  await page.getByRole("link", { name: "Runs" }).click()
  await page.getByLabel("Filter by text").fill("TIDY")
  await shown(page.getByText("Finished 1"))
  await page.getByRole("link", { name: "Tidy up" }).click()
  await page.getByRole("button", { name: "Publish" }).click()
  await page.getByLabel("Title").fill("A tidier shop")
  await page.keyboard.press("Enter")
  const link = await page.getByRole("link", { name: "Pull request", exact: true }).getAttribute("href")
  expect(repo.pulls.find(({ url }) => url === link)).toMatchObject({ title: "A tidier shop", draft: true })
})
