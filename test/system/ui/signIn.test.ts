import { readFileSync, rmSync, statSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { gzipSync } from "node:zlib"
import { expect, it } from "vitest"
import { writeFiles } from "../../support/scratch.ts"
import { newUser } from "../../support/user.ts"
import { expectAccessible, newPage, photograph, serve, shown } from "./browser.ts"

it("opens a link that signs in once, with a cookie that is no use alone, until the token changes", async () => {
  const user = newUser()
  const opened = join(user.root, "opened")
  const recorder = `#!/bin/sh\necho "\${0##*/} $*" >> ${opened}\n`
  const PATH = writeFiles(join(user.root, "bin"), { "xdg-open": recorder, chromium: recorder })
  await serve(user)
  const link = (await user.rick(["ui", "--print"])).stdout.trim()
  const { url } = user.server()
  const page = await newPage({ allowed: /ERR_CONNECTION|WebSocket/ })
  const scripts = []
  page.on("response", (response) => response.url().endsWith(".js") && scripts.push(response.body()))
  const response = await page.goto(link)
  await shown(page.getByText("No runs yet"))
  await photograph(page, "empty")
  expect(page.url()).toBe(`${url}/`)
  expect(response.headers()["content-security-policy"]).toMatch(/default-src 'none'.*frame-ancestors 'none'/)
  expect(response.headers()["content-security-policy"]).not.toContain("unsafe")

  const bytes = (await Promise.all(scripts)).reduce((sum, script) => sum + gzipSync(script).length, 0)
  expect(bytes).toBeGreaterThan(10_000)
  expect(bytes).toBeLessThan(250_000)

  const [cookie] = await page.context().cookies()
  const stored = await page.evaluate(() => localStorage.getItem("rick.session"))
  expect(cookie).toMatchObject({ httpOnly: true, sameSite: "Strict" })
  expect([link, cookie.value, stored, await page.content()].join()).not.toContain(user.token().trim())

  const withCookie = { cookie: `${cookie.name}=${cookie.value}` }
  const withKey = { "sec-websocket-protocol": `rick, ${JSON.parse(stored).key}` }
  const ask = async (headers, path = "/ui/socket") => (await fetch(url + path, { headers })).status
  expect(await ask(withCookie)).toBe(401)
  expect(await ask(withKey)).toBe(401)
  expect(await ask(withCookie, "/api/graph")).toBe(401)
  expect(await ask({ ...withCookie, ...withKey, origin: "http://127.0.0.1:1" })).toBe(403)
  expect(await ask({ ...withCookie, ...withKey })).toBe(426)
  expect((await fetch(`${url}/ui/link`, { method: "POST", body: "{}", headers: withCookie })).status).toBe(401)

  const closing = ({ key }) =>
    new Promise((resolve) => {
      const socket = new WebSocket(`ws://${location.host}/ui/socket`, ["rick", key])
      socket.addEventListener("open", () => socket.send(JSON.stringify({ _tag: "Ping" }).padEnd(9_000_000)))
      socket.addEventListener("message", () => resolve("answered"))
      socket.addEventListener("close", () => resolve("closed"))
    })
  expect(await page.evaluate(closing, JSON.parse(stored)), "an oversized message").toBe("closed")

  await user.rick(["ui"], { env: { PATH } })
  await user.rick(["ui", "--app"], { env: { PATH } })
  const forwarder = join(user.env.RICK_HOME, "rick-sign-in.html")
  expect(readFileSync(opened, "utf8")).toBe(`xdg-open ${forwarder}\nchromium --app=${pathToFileURL(forwarder)}\n`)
  expect(statSync(forwarder).mode & 0o777).toBe(0o600)
  const forwarded = await newPage({ allowed: /^Outside request: file:|A fault in a screen/ })
  await forwarded.goto(pathToFileURL(forwarder).href, { waitUntil: "commit" })
  await shown(forwarded.getByText("No runs yet"))

  await forwarded.evaluate(() => {
    const { get } = URLSearchParams.prototype
    URLSearchParams.prototype.get = () => {
      throw new Error("A fault in a screen")
    }
    Object.assign(window, { mend: () => (URLSearchParams.prototype.get = get) })
  })
  await forwarded.getByRole("link", { name: "Events" }).click()
  await shown(forwarded.getByText("This screen hit an error"))
  await forwarded.evaluate("mend()")
  await forwarded.getByRole("button", { name: "Try again" }).click()
  await shown(forwarded.getByRole("heading", { name: "Events" }))
  await forwarded.close()

  expect((await user.rick(["ui"], { env: { PATH: user.home } })).stdout).toMatch(/No browser.*\nhttp.*#code=/)

  const second = await newPage({ allowed: /401/ })
  await second.goto(link)
  await shown(second.getByText("This link has been used or has expired"))
  await expectAccessible(second)
  await photograph(second, "signed-out")

  await user.rick(["stop"])
  rmSync(join(user.env.RICK_HOME, "token"))
  await serve(user, new URL(url).host)
  await shown(page.getByText("You are signed out"))
  await shown(page.getByText("rick ui"))
})
