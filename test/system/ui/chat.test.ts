import { expect, it } from "vitest"
import { replying } from "../../support/chat.ts"
import { setUp } from "../../support/cliUser.ts"
import { FAKE_KEYS, fakeProvider } from "../../support/fakeProviders.ts"
import { PASS } from "../../support/user.ts"
import { expectAccessible, gone, open, photograph, serve, shown } from "./browser.ts"

const MARKUP = `<img src=x onerror="alert(1)">`

const write = async (page, text) => {
  await page.getByLabel("Message").fill(text)
  await page.keyboard.press("Enter")
}
const card = (page, name) => page.getByRole("group", { name })

it("shows each call, asks before a change, and keeps markup as text", async () => {
  const user = setUp(undefined, FAKE_KEYS)
  const runs = async () => (await user.rick(["status", "--json"])).json()
  const { answer } = replying(
    { text: "I will check what is running first.", calls: [["rick_workflow_inspect", { include: ["list"] }]] },
    { calls: [["rick_run_workflow", { prompt: `Remove ${MARKUP} from the cart page`, dag: "develop-only" }]] },
    { calls: [["rick_workspace", { action: "cleanup", force: true }]] },
    `Started **one run**, \`ID\`.\n\n- It removes ${MARKUP}\n- [Details](javascript:alert(1)) ![chart](/chart.png)`
  )
  const provider = await fakeProvider("google", {
    answer: (prompt) => {
      const reply = answer()
      return reply.calls ? reply : reply.replace("ID", /"workflow_id":"(.{36})/.exec(prompt)[1])
    }
  })
  user.configure({ ...user.agent(PASS), sandbox: "host", chat: { provider: "gemini", url: provider.url } })
  const page = await open(user, "/chat")
  await shown(page.getByText("gemini-3.5-flash-lite at 127.0.0.1"))
  await shown(page.getByText("At most 10 rounds"))

  await write(page, "Fix the cart page, then tidy up")
  await card(page, "rick_workflow_inspect: Done").getByText("Full result").click()
  await shown(page.getByText('"list": []'))
  await shown(card(page, "rick_run_workflow: Needs your approval").getByText(MARKUP))
  await page.reload()
  await shown(card(page, "rick_run_workflow: Needs your approval"))
  expect([provider.requests.length, await runs()]).toEqual([2, []])
  await expectAccessible(page)
  await photograph(page, "chat-asking")

  await page.getByRole("button", { name: "Approve" }).click()
  await card(page, "rick_workspace").getByRole("button", { name: "Approve" }).dispatchEvent("click", { detail: 2 })
  await card(page, "rick_workspace: Needs your approval").getByRole("button", { name: "Decline" }).press("Enter")
  await shown(card(page, "rick_workspace: Declined"))
  await shown(page.getByText(`It removes ${MARKUP}`))
  const [{ repo, workflow_id: id }, ...others] = await runs()
  expect([repo, others]).toEqual([user.repo, []])
  expect(await page.getByRole("link", { name: id }).getAttribute("href")).toBe(`/runs/${id}`)
  expect(await page.getByRole("log").locator("img, a:not([href^='/runs/'])").count()).toBe(0)
  expect(await page.getByRole("group", { name: /^rick_/ }).count()).toBe(3)
  await expectAccessible(page)
  await photograph(page, "chat-answered")
})

it("completes and runs slash commands with no model", async () => {
  const user = setUp(undefined, { GOOGLE_API_KEY: FAKE_KEYS.GOOGLE_API_KEY })
  user.configure({})
  await serve(user)
  await user.rick(["init", "--memory-only"])
  const page = await open(user, "/chat", { allowed: /ERR_CONNECTION|ERR_EMPTY_RESPONSE|WebSocket/ })
  await shown(page.getByText("GOOGLE_API_KEY is set but not used"))
  await photograph(page, "chat-empty")

  await page.getByLabel("Message").fill("/")
  await expectAccessible(page)
  await photograph(page, "chat-completing")
  await page.keyboard.type("s")
  await page.keyboard.press("ArrowDown")
  await page.keyboard.press("Tab")
  expect(await page.getByLabel("Message").inputValue()).toBe("/search ")
  await page.keyboard.press("Enter")
  await shown(page.getByRole("alert").getByText("Write it as /search WORDS"))
  await page.keyboard.type("project layout")
  await page.keyboard.press("Enter")
  await shown(card(page, "simple_rick_search: Done").getByText("project layout"))
  await gone(page.getByRole("button", { name: "Stop" }))

  await write(page, "/cancel 1a2b3c4d")
  await shown(card(page, "rick_workflow_control: Needs your approval"))
  await page.keyboard.press("Escape")
  await shown(card(page, "rick_workflow_control: Stopped"))
  await write(page, "Hello")
  await shown(page.getByText("There is no model to talk to"))
  await photograph(page, "chat-commands")

  await write(page, "/run Add a cart")
  await shown(card(page, "rick_run_workflow: Needs your approval"))
  await page.getByLabel("Message").fill("/help")
  await user.rick(["stop"])
  await serve(user, new URL(page.url()).host)
  await shown(page.getByText("The server stopped during this turn"))
  expect(await page.getByRole("group", { name: /^rick_.*: Stopped/ }).count()).toBe(2)
  await page.getByRole("button", { name: "Send" }).click()
  await shown(page.getByRole("cell", { name: "Erase this conversation" }))
  await photograph(page, "chat-help")
  await write(page, "/clear")
  await shown(page.getByText("Commands work without a model"))
})
