import { it as effectIt } from "@effect/vitest"
import { Effect } from "effect"
import { TestClock } from "effect/testing"
import { spawn } from "node:child_process"
import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { request } from "node:http"
import { join } from "node:path"
import { expect, it, onTestFinished, vi } from "vitest"
import { untilIdle } from "../../../src/programs/http/serve.ts"
import { isAlive, makeRepo, packageDir } from "../../support/scratch.ts"
import { newUser } from "../../support/user.ts"

const serve = async (user, ...args) => {
  const server = user.start(["serve", "--addr", ":0", "--json", ...args])
  await vi.waitUntil(() => server.output.stdout.includes("\n"), 30_000)
  return { ...server, info: JSON.parse(server.output.stdout) }
}

const statusOf = (url, { body = "{}", ...options } = {}) =>
  new Promise((resolve, reject) =>
    request(url, { agent: false, ...options }, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end(options.method ? body : undefined)
  )

it("needs the token everywhere but /healthz, and refuses other hosts and origins", async () => {
  const user = newUser()
  const { url } = (await serve(user)).info
  const authorization = `Bearer ${user.token()}`
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/)
  expect(statSync(join(user.env.RICK_HOME, "token")).mode & 0o777).toBe(0o600)
  expect(await statusOf(`${url}/healthz`)).toBe(200)
  for (const path of ["/", "/mcp", "/rpc"]) {
    const post = (headers, body) => statusOf(url + path, { method: "POST", headers, body })
    expect([await post({}), await post({ authorization: "Bearer wrong" })], path).toEqual([401, 401])
    expect(
      [
        await post({ authorization, host: "other.example" }),
        await post({ authorization, origin: "http://localhost:1" })
      ],
      path
    ).toEqual([403, 403])
    expect(await post({ authorization, "content-length": 9_000_000 }, ""), path).toBe(413)
  }
  expect(await statusOf(`${url}/mcp`, { method: "POST", headers: { authorization }, body: "{" })).toBe(400)
  await statusOf(`${url}/rpc`, { method: "POST", headers: { authorization }, body: "junk\n" })
  expect((await user.rick(["status"])).code).toBe(0)
})

it("takes its database and default backend from flags, turns a second start away, and ends cleanly on SIGTERM", async () => {
  const user = newUser()
  const db = join(user.root, "elsewhere/runs.db")
  const server = await serve(user, "--db", db, "--backend", "absent")
  expect(user.server()).toEqual({
    url: server.info.url,
    grpc: expect.stringMatching(/^127\.0\.0\.1:\d+$/),
    pid: server.child.pid,
    version: expect.any(String)
  })
  expect((await user.rick(["run", "x"], { cwd: makeRepo(join(user.root, "repo")) })).stderr).toMatch(
    /no backend "absent"/
  )
  expect((await user.rick(["serve", "--addr", ":0"])).stderr).toContain(
    `already running for ${user.env.RICK_HOME}, at ${server.info.url}`
  )
  expect(await newUser().rick(["serve", "--addr", new URL(server.info.url).host])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/EADDRINUSE.*--addr/)
  })

  server.child.kill("SIGTERM")
  expect(await server.done).toMatchObject({ code: 0, stderr: "" })
  expect([existsSync(db), existsSync(join(user.env.RICK_HOME, "server.json"))]).toEqual([true, false])
})

it("starts one server for clients that arrive together, and another on a free port for another home", async () => {
  const [user, other] = [newUser(), newUser()]
  const results = await Promise.all([user, user, user, other].map(({ rick }) => rick(["status"])))
  expect(results.map(({ code }) => code)).toEqual([0, 0, 0, 0])
  expect(user.server().url).not.toBe(other.server().url)
})

it("says why a server did not start", async () => {
  const user = newUser()
  await user.rick(["status"]).then(() => user.rick(["stop"]))
  writeFileSync(join(user.env.RICK_HOME, "rick.db"), "not a database ".repeat(99))
  expect(await user.rick(["status"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/did not start.*not a database/)
  })
})

it("replaces an idle server of another version", async () => {
  const user = newUser()
  const { version } = JSON.parse(readFileSync(join(packageDir, "package.json"), "utf8"))
  const older = join(user.root, "older")
  for (const name of ["dist", "package.json"]) cpSync(join(packageDir, name), join(older, name), { recursive: true })
  for (const file of readdirSync(join(older, "dist/chunks")).map((name) => join(older, "dist/chunks", name))) {
    writeFileSync(
      file,
      readFileSync(file, "utf8").replace(new RegExp(`(?<=["\`])${version}(?=["\`])`, "g"), "0.0.0-older")
    )
  }
  const child = spawn(process.execPath, [join(older, "dist/main.js"), "serve", "--addr", ":0"], { env: user.env })
  onTestFinished(() => void child.kill())
  await vi.waitFor(() => expect(user.server().version).toBe("0.0.0-older"), 30_000)
  await user.rick(["status"])
  expect(user.server().version).toBe(version)
  await vi.waitUntil(() => !isAlive(child.pid), 30_000)
})

effectIt.effect("counts ten idle minutes from the last client or the last work", () =>
  Effect.gen(function* () {
    let isIdle = false
    let lastClientAt = 0
    const fiber = yield* Effect.forkChild(
      untilIdle(
        Effect.sync(() => isIdle),
        () => lastClientAt
      )
    )
    const hasEndedAfter = (minutes) =>
      Effect.map(TestClock.adjust(minutes * 60_000), () => fiber.pollUnsafe() !== undefined)
    expect(yield* hasEndedAfter(60)).toBe(false)
    isIdle = true
    expect(yield* hasEndedAfter(9)).toBe(false)
    lastClientAt = 69 * 60_000
    expect(yield* hasEndedAfter(9)).toBe(false)
    expect(yield* hasEndedAfter(1)).toBe(true)
  })
)
