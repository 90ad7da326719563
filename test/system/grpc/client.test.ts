// `rick/handler`, and what becomes of a dispatch when either side dies.
import { Context, Effect, Exit, Scope } from "effect"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { createServer } from "node:net"
import { join } from "node:path"
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from "vitest"
import { connect, connectScoped } from "../../../src/handler.ts"
import { until } from "../../support/cliUser.ts"
import { git, packageDir, scratch, writeFiles } from "../../support/scratch.ts"
import { PASS } from "../../support/user.ts"
import { endings, served } from "../support/grpcUser.ts"

const ONE = { id: "one", steps: { worker: {} } }

const node = (rick, args) => {
  const child = spawn(process.execPath, args, { cwd: packageDir, env: rick.env, stdio: ["ignore", "pipe", "inherit"] })
  onTestFinished(() => void child.kill())
  let said = ""
  child.stdout.on("data", (text) => (said += text))
  return { child, said: () => said.trim() }
}

// The timer that follows `onRetry` is the pause before reconnecting, which these tests cut short.
let isRetrying = false
beforeEach(() => {
  const wait = setTimeout
  vi.stubGlobal("setTimeout", (act, ms, ...rest) => {
    const delay = isRetrying ? 100 : ms
    isRetrying = false
    return wait(act, delay, ...rest)
  })
})
afterEach(() => vi.unstubAllGlobals().unstubAllEnvs())

const connected = async (rick, options) => {
  vi.stubEnv("RICK_HOME", rick.env.RICK_HOME)
  const client = await connect({ onRetry: () => (isRetrying = true), ...options })
  onTestFinished(client.close)
  return client
}

it("waits for a server that is not there, and sends no token to whatever has taken its ports", async () => {
  let heard = ""
  const stranger = createServer((socket) => socket.on("data", (bytes) => ((heard += bytes), socket.destroy())))
  await once(stranger.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => void stranger.close())
  const grpc = `127.0.0.1:${stranger.address().port}`
  const info = JSON.stringify({ url: `http://${grpc}`, grpc, pid: process.pid, version: "0.1.0" })
  vi.stubEnv("RICK_HOME", writeFiles(scratch(), { "server.json": info, token: "the-token" }))

  const { promise, resolve } = Promise.withResolvers()
  const trying = connectScoped({ name: "worker", onRetry: resolve })
  const reason = await Effect.runPromise(
    Effect.scoped(
      Effect.raceFirst(
        trying,
        Effect.promise(() => promise)
      )
    )
  )
  expect(reason).toContain("No server is running")
  expect(heard).toMatch(/^GET \/healthz /)
  expect(heard).not.toMatch(/the-token|HTTP\/2/)
})

it("records one result when the handler is killed mid-dispatch", async () => {
  const rick = await served()
  const driver = await connected(rick, { name: "driver" })
  expect(await driver.registerWorkflow(ONE)).toEqual(["worker"])
  const id = await driver.inject("workflow.requested", { prompt: "Work", workflow_id: "one" })
  const source = `import { connect } from "./src/handler.ts"
    await connect({ name: "worker", handle: ({ id }) => new Promise(() => console.log(id)) })`
  const doomed = node(rick, ["--input-type=module", "-e", source])
  const first = await until(doomed.said)
  doomed.child.kill("SIGKILL")
  await until(async () => (await rick.status(id)).waiting_on.includes('waits for the handler "worker"'))

  await connected(rick, { name: "worker", handle: async (dispatch) => ({ output: dispatch.id }) })
  expect((await rick.rick(["wait", id, "--json"])).json().steps).toMatchObject([{ status: "passed", summary: first }])
  expect(endings(await rick.events(id), "worker")).toEqual(["persona.completed"])
})

it.each(["SIGKILL", "SIGTERM"])(
  "works once and records one result when the server gets %s mid-dispatch",
  async (signal) => {
    const rick = await served()
    const { promise, resolve } = Promise.withResolvers()
    const handle = vi.fn(() => promise)
    const onNotification = vi.fn()
    const worker = await connected(rick, { name: "worker", handle, onNotification })
    const observe = vi.fn(() => promise)
    await connected(rick, { name: "observer", on: ["workflow.started"], handle: observe })
    await worker.registerWorkflow(ONE)
    const id = await worker.inject("workflow.requested", { prompt: "Work", workflow_id: "one" })
    worker.watch(id.toUpperCase())
    await until(() => handle.mock.calls.length > 0 && observe.mock.calls.length > 0)

    await rick.kill(signal)
    resolve({ output: "Done while it was away" })
    const asked = worker.registerWorkflow({ ...ONE, id: "two" })
    await rick.serve()
    await asked
    await until(() => onNotification.mock.calls.length > 0)
    expect(onNotification.mock.calls).toMatchObject([[{ correlationId: id, result: "Done while it was away" }]])
    expect([handle.mock.calls.length, observe.mock.calls.length]).toEqual([1, 1])
    const events = await rick.events(id)
    for (const step of ["worker", "observer"])
      expect(endings(events, step)).toEqual(["persona.interrupted", "persona.completed"])
  }
)

it("takes Effects and their services, gives hints, reports what is thrown, and stops when refused or displaced", async () => {
  const rick = await served()
  const { grpc: address, token } = rick.target()
  await expect(connect({ name: "worker", address, token: "wrong" })).rejects.toThrow(/Bearer/)
  await expect(connect({ name: "worker", address: "nowhere", token })).rejects.toThrow(/Use HOST:PORT/)
  await expect(connect({ name: "developer", address: ` :${address.split(":")[1]}\n`, token })).rejects.toThrow(
    /built-in/
  )

  const Greeting = Context.Service("Greeting")
  const scope = Scope.makeUnsafe()
  onTestFinished(() => Effect.runPromise(Scope.close(scope, Exit.void)))
  const worker = await connectScoped({
    name: "worker",
    address,
    token,
    hint: () => Effect.succeed({ confidence: 0.1, plan: "Greet" }),
    handle: ({ prompt }) => Greeting.useSync((word) => ({ output: `${word} ${prompt}` }))
  }).pipe(Effect.provideService(Greeting, "Hello"), Scope.provide(scope), Effect.runPromise)
  await Effect.runPromise(worker.registerWorkflow(ONE))
  const id = await Effect.runPromise(worker.inject("workflow.requested", { prompt: "world", workflow_id: "one" }))
  expect((await rick.rick(["wait", id, "--json"])).json()).toMatchObject({ status: "paused", hint: { plan: "Greet" } })
  await rick.rick(["approve", id])
  expect((await rick.rick(["wait", id, "--json"])).json().steps).toMatchObject([{ summary: "Hello world" }])

  const successor = await connected(rick, {
    name: "worker",
    excuse: { message: "No luck" },
    handle({ prompt }) {
      return prompt === "big" ? { output: "x".repeat(5e6) } : Promise.reject(this.excuse)
    }
  })
  await expect(Effect.runPromise(worker.closed)).rejects.toThrow(/Another handler/)
  await expect(successor.inject("workflow.requested", { prompt: "x", workflow_id: "none" })).rejects.toThrow(
    /no workflow/
  )
  expect((await rick.rick(["run", "big", "--dag", "one", "--json"])).json().error).toContain("is larger than")
  expect((await rick.rick(["run", "small", "--dag", "one", "--json"])).json().error).toContain("No luck")
})

it("runs the example scanner, which sends an unsafe change back", async () => {
  const rick = await served(
    `cat > "$HOME/$RICK_STEP"; case $RICK_STEP$RICK_ROUND in developer1) printf 'start\\neval(input)\\n' > a.txt;; developer2) echo 'parse(input)' > a.txt;; *) ${PASS};; esac`
  )
  await until(node(rick, [join(packageDir, "examples/security-scanner/scanner.js")]).said)
  const run = (await rick.rick(["run", "Read the input", "--json"])).json()
  expect(run).toMatchObject({
    status: "completed",
    round: 2,
    review: [{ persona: "security-scanner", file: "a.txt", line: 2, state: "resolved" }]
  })
  expect(git(rick.repo, "show", `${run.commit}:a.txt`)).toContain("parse(input)")
})
