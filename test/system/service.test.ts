// `rick service` against stand-ins for systemctl and launchctl. No real service is touched.
import { spawn } from "node:child_process"
import { existsSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, onTestFinished, vi } from "vitest"
import { isAlive, writeFiles } from "../support/scratch.ts"
import { binary, newUser, runtime } from "../support/user.ts"

const ODD = `é 100%h $HOME & "it's" <here>`
const DETACHED = `child_process.spawn(process.execPath, process.argv.slice(1), { detached: true, stdio: "ignore" }).unref()`
const FREE_PORTS = ["--addr", ":0"]

/** Either stand-in records its calls, and starts a server when it is told to start the service. */
const withManager = (program, start) => {
  const user = newUser({ JIRA_TOKEN: "s3cret", HTTPS_PROXY: "http://me:s3cret@proxy.invalid", NO_PROXY: "127.0.0.1" })
  const calls = join(user.root, "calls")
  const bin = writeFiles(join(user.root, "bin"), {
    [program]: `#!/bin/sh
echo "$*" >> ${calls}
unset NODE_OPTIONS
case "$*" in
  $FAILS) echo "It went wrong" >&2; exit 1;;
  ${start}) "${runtime}" -e '${DETACHED}' "${binary}" serve --addr :0;;
esac
`
  })
  user.env.PATH = `${bin}:.:/opt/${ODD}`
  return { ...user, calls: () => readFileSync(calls, "utf8").trim().split("\n") }
}

it("installs a systemd unit that takes over from a running server, and removes it", async () => {
  const user = withManager("systemctl", "*restart*")
  const unit = join(user.home, ".config/systemd/user/rick.service")

  const absent = await user.rick(["service", "install"], { env: { FAILS: "*" } })
  expect(absent).toMatchObject({ code: 1, stderr: expect.stringMatching(/no systemd for this user[^]*`rick serve`/) })
  const refused = await user.rick(["service", "install"], { env: { FAILS: "*enable*" } })
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/It went wrong.*removed again/) })
  const printed = await user.rick(["service", "install", "--print", ...FREE_PORTS])
  expect(existsSync(unit)).toBe(false)

  await user.rick(["status"])
  const { pid } = user.server()
  const { code, stdout } = await user.rick(["service", "install", ...FREE_PORTS])
  expect(code).toBe(0)
  expect(stdout).toMatch(/took over[^]*does not get JIRA_TOKEN[^]*HTTPS_PROXY/)
  expect(stdout).toContain(user.server().url)
  expect(user.server().pid).not.toBe(pid)
  expect(isAlive(pid)).toBe(false)
  expect(user.calls().slice(-3)).toEqual([
    "--user daemon-reload",
    `--user enable ${unit}`,
    "--user restart rick.service"
  ])

  const text = readFileSync(unit, "utf8")
  expect(text).toBe(printed.stdout)
  expect(text).toContain(
    `ExecStart=/usr/bin/env "${runtime}" "--max-semi-space-size=16" "${binary}" "serve" "--addr" ":0"\n`
  )
  expect(text).toContain(String.raw`/bin:/opt/é 100%%h $HOME & \"it's\" <here>"`)
  expect(text).toContain(`Environment="RICK_HOME=${user.env.RICK_HOME}"`)
  expect(text).toContain("NO_PROXY=127.0.0.1")
  expect(text + stdout).not.toContain("s3cret")

  writeFileSync(
    unit,
    text.replace(binary, () => "/moved 5%% $$x/main.js")
  )
  expect((await user.rick(["doctor"])).stdout).toMatch(/✗ service .* \/moved 5% \$x\/main.js, which is gone/)

  expect((await user.rick(["service", "uninstall", "--json"])).json()).toMatchObject({ file: unit, installed: false })
  expect(user.calls().slice(-2)).toEqual(["--user disable --now rick.service", "--user daemon-reload"])
  expect(existsSync(unit)).toBe(false)
})

/** Answers as an idle server of an older version. */
const OLDER = `const file = process.env.RICK_HOME + "/server.json", about = { pid: process.pid, version: "0.0.0" }
const server = http.createServer((_, out) => out.end(JSON.stringify({ ...about, status: "ok", idle: true })))
server.listen(0, "127.0.0.1", () => fs.writeFileSync(file, JSON.stringify({ ...about, url: "http://127.0.0.1:" + server.address().port, grpc: "" })))
process.on("SIGTERM", () => (fs.rmSync(file), process.exit()))`

it("starts the service again after an upgrade has replaced its server", async () => {
  const user = withManager("systemctl", "*restart*")
  await user.rick(["service", "install", ...FREE_PORTS])
  await user.rick(["stop"])
  expect((await user.rick(["doctor"])).stdout).toMatch(/! service .*stopped/)

  const older = spawn(runtime, ["-e", OLDER], { env: user.env })
  onTestFinished(() => void older.kill())
  await vi.waitFor(() => expect(user.server().pid).toBe(older.pid), 30_000)
  expect((await user.rick(["status"])).code).toBe(0)
  expect(user.calls().filter((call) => call.includes("restart"))).toHaveLength(2)
  expect(readFileSync(`/proc/${user.server().pid}/cmdline`, "utf8")).not.toContain("--on-demand")
})

it("installs a launchd agent on macOS", async () => {
  const user = withManager("launchctl", "bootstrap*")
  writeFiles(user.root, { "mac.cjs": 'Object.defineProperty(process, "platform", { value: "darwin" })' })
  const env = { NODE_OPTIONS: `--require ${join(user.root, "mac.cjs")}` }
  const plist = join(user.home, "Library/LaunchAgents/rick.server.plist")
  const domain = `gui/${process.getuid()}`

  expect((await user.rick(["service", "install"], { env })).code).toBe(0)
  expect(readFileSync(plist, "utf8")).toContain(`:/opt/é 100%h $HOME &#38; "it's" &#60;here&#62;</string>`)
  await user.rick(["service", "uninstall"], { env })
  expect(existsSync(plist)).toBe(false)
  expect(user.calls()).toEqual([
    `print ${domain}`,
    `enable ${domain}/rick.server`,
    `bootstrap ${domain} ${plist}`,
    `bootout ${domain}/rick.server`
  ])
})
