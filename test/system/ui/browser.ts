// A signed-in page in Debian's Chromium, against a real server.
//
//   const user = setUp()                       // or newUser()
//   const page = await open(user, "/events")   // the test fails on a console error, a CSP violation or an outside request
//   await shown(page.getByText("…"))
//   await expectAccessible(page)               // axe, in both themes
//
// With RICK_SCREENSHOTS=DIR, `photograph(page, name)` saves both themes and a phone's width there.
import { readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { join } from "node:path"
import { chromium } from "playwright-core"
import { afterAll, expect, onTestFinished, vi } from "vitest"
import { program } from "../support/programs.ts"

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8")
const DESKTOP = { width: 1360, height: 860 }
const PHONE = { width: 390, height: 800 }

let browser
afterAll(async () => (await browser)?.close())

/** A page in a fresh profile. `allowed` matches the console errors that the test expects. */
export const newPage = async ({ allowed = undefined } = {}) => {
  browser ??= chromium.launch({
    executablePath: program("chromium"),
    args: ["--disable-quic", "--enable-unsafe-swiftshader"]
  })
  const context = await (await browser).newContext({ viewport: DESKTOP, reducedMotion: "reduce" })
  context.setDefaultTimeout(90_000)
  const problems = []
  // Chromium reports a violation of the content security policy as a console error.
  context.on("console", (message) => message.type() === "error" && problems.push(message.text()))
  context.on("weberror", (error) => problems.push(error.error().stack))
  context.on("dialog", (dialog) => problems.push(`A script opened a dialog: ${dialog.message()}`) && dialog.dismiss())
  context.on("request", (request) => {
    if (!/^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url())) problems.push(`Outside request: ${request.url()}`)
  })
  onTestFinished(async () => {
    await context.close()
    expect(problems.filter((problem) => !allowed?.test(problem))).toEqual([])
  })
  return context.newPage()
}

/** For a test that restarts its server: other tests' servers compete for the default ports. */
export const serve = async (user, address = ":0") => {
  const { child, output } = user.start(["serve", "--addr", address, "--grpc-addr", ":0", "--json"])
  await vi.waitUntil(() => output.stdout.includes("\n") || child.exitCode !== null, 90_000)
  expect(child.exitCode, output.stdout + output.stderr).toBeNull()
}

const linkFor = async (user) => (await user.rick(["ui", "--json"])).json().url

export const open = async (user, path = "/", options = {}) => {
  const [page, link] = await Promise.all([newPage(options), linkFor(user)])
  await page.goto(link.replace("/#", `${path}#`))
  await page.waitForFunction(() => localStorage.getItem("rick.session") !== null)
  return page
}

export const shown = (locator) => locator.first().waitFor()
export const gone = (locator) => locator.first().waitFor({ state: "hidden" })

export const expectAccessible = async (page) => {
  await page.evaluate(`if (!window.axe) { ${AXE} }`)
  // Only colours differ between the themes.
  for (const [colorScheme, options] of [
    ["dark", { runOnly: ["color-contrast"] }],
    ["light", {}]
  ]) {
    await page.emulateMedia({ colorScheme })
    const { violations } = await page.evaluate((given) => axe.run({ ...given, resultTypes: ["violations"] }), options)
    const serious = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map(({ failureSummary, html }) => `${id}: ${html}\n${failureSummary}`))
    expect(serious, colorScheme).toEqual([])
  }
}

export const photograph = async (page, name) => {
  const directory = process.env.RICK_SCREENSHOTS
  if (!directory) return
  for (const [suffix, colorScheme, size] of [
    ["phone", "light", PHONE],
    ["dark", "dark", DESKTOP],
    ["light", "light", DESKTOP]
  ]) {
    await page.emulateMedia({ colorScheme })
    await page.setViewportSize(size)
    await page.waitForTimeout(150)
    await page.screenshot({ path: join(directory, `${name}-${suffix}.png`) })
  }
}
