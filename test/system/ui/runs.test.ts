import { once } from "node:events"
import { readFileSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { DEVELOP, setUp } from "../../support/cliUser.ts"
import { git, writeFiles } from "../../support/scratch.ts"
import { PASS } from "../../support/user.ts"
import { expectAccessible, gone, open, photograph, serve, shown } from "./browser.ts"

const MARKUP = `<img src=x onerror=alert(1)><script>alert(2)</script>`
const waitFor = (file) => `while [ ! -e "$HOME/${file}" ]; do sleep 0.05; done`
const objection = (description) =>
  `echo '${JSON.stringify({ verdict: "fail", summary: "Not yet", findings: [{ severity: "major", file: "a.txt", line: 2, description }] })}'`

const statusIs = (page, status) => shown(page.getByRole("status", { name: "Run status" }).getByText(status))
const tab = (page, name) => page.getByRole("navigation").getByRole("link", { name }).click()

/** Opens a control's dialog, fills it in and sends it. */
const control = async (page, name, fill = async () => {}) => {
  await page.getByRole("button", { name, exact: true }).click()
  const dialog = page.getByRole("dialog")
  await fill(dialog)
  await dialog.getByRole("button", { name }).click()
  await gone(dialog)
}

it("starts a run and shows its feedback round live, with all markup as text", async () => {
  const user = setUp(`case $RICK_STEP$RICK_ROUND in
    developer1) echo 'reading ${MARKUP}' >&2; ${waitFor("first")}; printf 'start\\n${MARKUP}\\nend\\n' > a.txt
      echo '**Edited** ${MARKUP} [go](javascript:alert(3)) ![a](http://127.0.0.1:1/a.png)';;
    developer2) ${waitFor("second")}; echo mended >> a.txt; echo Mended;;
    reviewer1) ${objection(`Escape ${MARKUP}`)};;
    *) ${PASS};; esac`)
  const page = await open(user)
  const asText = async (scope) => {
    await shown(scope.getByText(MARKUP))
    expect(await page.locator("main img, main script, main a[href^=javascript]").count()).toBe(0)
  }
  await shown(page.getByText("No runs yet"))

  await page.keyboard.press("n")
  await page.getByLabel("Task", { exact: true }).fill(`Fix ${MARKUP}`)
  await page.getByLabel("Base").fill("no-such-ref")
  await page.getByRole("button", { name: "Start" }).click()
  await shown(page.getByRole("alert").getByText("no-such-ref"))
  await expectAccessible(page)
  await photograph(page, "start")
  await page.getByLabel("Base").fill("")
  await page.keyboard.press("Control+Enter")

  await page.getByRole("region", { name: "Graph" }).getByRole("link", { name: "running developer" }).click()
  const output = page.getByRole("region", { name: "Output" })
  await asText(output)
  writeFiles(user.home, { first: "" })
  await shown(output.locator("strong", { hasText: "Edited" }))
  await asText(output.locator(".markdown"))
  await expectAccessible(page)

  await tab(page, "Overview")
  await shown(page.getByRole("region", { name: "Round 1" }).getByRole("link", { name: /rejected reviewer Not yet/ }))
  await shown(page.getByRole("region", { name: "Round 2" }).getByRole("link", { name: /running developer/ }))
  await asText(page.getByRole("heading", { level: 1 }))
  await expectAccessible(page)

  await page.getByRole("link", { name: "a.txt:2" }).click()
  const diff = page.getByRole("region", { name: "Diff" })
  await asText(diff)
  const rows = await diff.getByRole("listitem").allInnerTexts()
  expect(rows[rows.findIndex((row) => row.includes("Escape")) - 1].replace(/\s+/g, " ")).toBe(`2 + ${MARKUP}`)
  await expectAccessible(page)

  writeFiles(user.home, { second: "" })
  await statusIs(page, "Completed")
  await shown(diff.getByText("mended"))
  await shown(diff.getByText("resolved"))

  await page.keyboard.press("2")
  await page.getByRole("button", { name: "quality-gate" }).click()
  await shown(output.getByText("tests ran", { exact: true }))
  await tab(page, "Cost")
  await shown(page.getByRole("cell", { name: "reviewer" }))

  await tab(page, "Dashboard")
  await asText(page.getByRole("region", { name: "Runs" }))
  await shown(page.getByText("0 of 1 judged"))
  await expectAccessible(page)
  await page.getByLabel("Any status").selectOption("failed")
  await shown(page.getByText("No run matches"))
})

it("puts a plan that needs approval first, and steers the run to its commit", async () => {
  const user = setUp(`cat > "$HOME/prompt-$RICK_STEP"; case $RICK_STEP in
    architect) echo '{"confidence": 0.4, "plan": "Rewrite **the parser**", "blockers": ["Which locale?"]}';;
    developer) [ -e "$HOME/cancelled" ] || sleep 600; echo done > a.txt; echo Edited;;
    *) ${objection("Too short")};; esac`)
  writeFiles(user.repo, {
    ".rick/workflows/careful.yaml": `id: careful\nmax_iterations: 0\nsteps:
  workspace: {}
  architect: { after: [workspace], persona: architect, hint: true }
  developer: { after: [architect] }
  reviewer: { after: [developer], feedback_to: developer }
  committer: { after: [reviewer] }`
  })
  const page = await open(user)
  await user.rick(["run", "--dag=careful", "--detach", "Parse dates"])
  await shown(page.getByRole("heading", { name: "Needs you 1" }))
  await page.getByRole("link", { name: /Approve its plan/ }).click()
  await shown(page.getByRole("region", { name: "Plan" }).getByText("Which locale?"))
  await expectAccessible(page)
  await photograph(page, "plan")
  await control(page, "Approve", (dialog) => dialog.getByLabel("Guidance").fill("Use the C locale"))

  await shown(page.getByRole("link", { name: /running developer/ }))
  await page.getByRole("button", { name: "Pause" }).click()
  await statusIs(page, "Paused")
  await page.getByRole("button", { name: "Resume" }).click()
  await statusIs(page, "Running")
  await control(page, "Guide", (dialog) => dialog.getByLabel("Guidance").fill("Keep it small"))
  await control(page, "Cancel run")
  await statusIs(page, "Cancelled")
  writeFiles(user.home, { cancelled: "" })
  await control(page, "Retry", (dialog) => dialog.getByLabel("From").selectOption("developer"))
  await control(page, "Override", (dialog) => dialog.getByLabel("Reason").fill("Short is fine"))
  await statusIs(page, "Completed")

  expect(readFileSync(join(user.home, "prompt-developer"), "utf8")).toMatch(/Use the C locale[^]*Keep it small/)
  expect(git(user.repo, "log", "--branches=rick/*", "-1")).toContain("Short is fine")

  await control(page, "Follow up", (dialog) => dialog.getByLabel("What should change").fill("Parse times too"))
  await shown(page.getByRole("link", { name: /^Follows/ }))
  await tab(page, "Briefing")
  await shown(page.getByRole("group").getByText(/Guidance.*(Keep it small|Use the C locale)/))
  await photograph(page, "briefing")
  await control(page, "Reject")
  await statusIs(page, "Failed")
})

it("goes on after a restart of the server in seven tabs, missing and repeating nothing, and replays a dead letter", async () => {
  let status = 500
  const hook = createServer((_, response) => response.writeHead(status).end()).listen(0, "127.0.0.1")
  await once(hook, "listening")
  onTestFinished(() => hook.close())
  const user = setUp()
  user.configure({
    ...user.agent(`if [ $RICK_STEP = developer ] && [ ! -e "$HOME/restarted" ]; then echo before >&2; sleep 600; fi
      echo "after $RICK_STEP" >&2; ${DEVELOP}`),
    sandbox: "host",
    notify: [`http://127.0.0.1:${hook.address().port}/`]
  })
  await serve(user)
  const id = (await user.rick(["run", "--dag=develop-only", "--detach", "--json", "Carry on"])).json().workflow_id
  const page = await open(user, `/runs/${id}/output?step=developer`, { allowed: /ERR_CONNECTION|WebSocket/ })
  const output = page.getByRole("region", { name: "Output" })
  await shown(output.getByText("before"))
  const { url } = user.server()
  const tabs = await Promise.all(Array.from({ length: 6 }, () => page.context().newPage()))
  await Promise.all(tabs.map((each) => each.goto(url).then(() => shown(each.getByText("Running 1")))))

  await user.rick(["stop"])
  await shown(page.getByText("Disconnected"))
  await photograph(page, "disconnected")
  writeFileSync(join(user.home, "restarted"), "")
  await serve(user, new URL(url).host)

  await statusIs(page, "Completed")
  await gone(page.getByText("Disconnected"))
  expect(await output.locator("pre").allInnerTexts()).toEqual(["before", "after developer"])
  await tab(page, "Overview")
  const attempts = page.getByRole("region", { name: "Round 1" }).getByRole("link", { name: "developer" })
  await shown(attempts)
  expect(await attempts.getByRole("img").evaluateAll((icons) => icons.map(({ title }) => title))).toEqual([
    "interrupted",
    "completed"
  ])
  for (const each of tabs) await shown(each.getByText("Finished 1"))
  await Promise.all(tabs.map((each) => each.close()))

  await tab(page, "Dashboard")
  await page.getByRole("link", { name: "Dead letters 1" }).click()
  await shown(page.getByText("answered 500"))
  await photograph(page, "dead-letters")
  status = 200
  await page.getByRole("button", { name: "Replay" }).click()
  await shown(page.getByText("No dead letters"))
})
