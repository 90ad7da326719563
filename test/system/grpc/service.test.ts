// The gRPC service, used by clients that share no code with it.
import { status as Code } from "@grpc/grpc-js"
import { execFile } from "node:child_process"
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { expect, it } from "vitest"
import { DEVELOP, until } from "../../support/cliUser.ts"
import { git, packageDir, scratch, writeFiles } from "../../support/scratch.ts"
import { newUser } from "../../support/user.ts"
import { endings, event, openStream, served } from "../support/grpcUser.ts"
import { tool } from "../support/programs.ts"

const exec = promisify(execFile)
const done = () => ({})
const output = (text) => ({ events: [event("persona.completed", { output: text })] })

it("has generated code that matches the .proto files", async () => {
  const fresh = scratch()
  await exec(join(packageDir, "scripts/generate-proto"), [fresh])
  const read = (root) =>
    readdirSync(root, { recursive: true })
      .filter((name) => name.endsWith(".ts"))
      .toSorted()
      .map((name) => [name, readFileSync(join(root, name), "utf8")])
  expect(read(join(packageDir, "src/programs/grpc/generated"))).toEqual(read(fresh))
})

it("gates the committer in every round, on the tree that is committed, and enriches the developer's prompt", async () => {
  const rick = await served(`cat > "$HOME/$RICK_STEP-$RICK_ROUND"\n${DEVELOP}`)
  await rick.handler({ name: "primer", before_hook_targets: ["developer"] }, () => ({
    events: [event("context.enrichment", { kind: "library", summary: "Prefer the tiny parser" })]
  }))
  const issues = [{ description: "It leaks a handle", file: "a.txt", line: 1 }]
  const gate = await rick.handler({ name: "gate", before_hook_targets: ["committer"] }, ({ payload }) => ({
    events: [event("verdict.rendered", payload.round === 1 ? { outcome: "fail", issues } : { verdict: "pass" })]
  }))
  const id = await gate.run("develop-only", { repo: rick.repo })
  const end = await gate.end(id)

  const { commit, workspace } = await rick.status(id)
  const tree = git(rick.repo, "rev-parse", `${commit}^{tree}`).trim()
  expect(gate.got.dispatch.map(({ payload }) => payload)).toMatchObject([
    { round: 1, prompt: "Fix a", repo: rick.repo, workspace: workspace ?? expect.any(String) },
    { round: 2, tree, outputs: { developer: expect.stringContaining("Edited it") } }
  ])
  expect(end).toMatchObject({ status: "completed", result: expect.stringContaining(commit) })
  expect(end.verdicts.filter(({ source_phase }) => source_phase === "gate")).toMatchObject([
    { phase: "developer", outcome: "fail", issues },
    { outcome: "pass", tree }
  ])
  expect(end.phases.find(({ phase }) => phase === "developer")).toMatchObject({ status: "passed", iterations: 2 })
  expect(readFileSync(join(rick.home, "developer-1"), "utf8")).toContain("Prefer the tiny parser")
  expect(readFileSync(join(rick.home, "developer-2"), "utf8")).toContain("It leaks a handle")
})

it("adds a gate to a run under way, keeps it through a crash, and discounts a verdict on files that changed", async () => {
  const rick = await served(`while [ -e "$HOME/hold" ]; do sleep 0.05; done\n${DEVELOP}`)
  writeFiles(rick.home, { hold: "" })
  const id = await (await rick.handler({ name: "starter" })).run("develop-only", { repo: rick.repo })
  await rick.handler({ name: "gate", before_hook_targets: ["committer"] })
  await rick.kill()
  await exec("rm", [join(rick.home, "hold")])
  await rick.serve()
  await until(async () => (await rick.status(id)).waiting_on === 'gate waits for the handler "gate" to connect')

  const gate = await rick.handler({ name: "gate", before_hook_targets: ["committer"] })
  const dispatch = await gate.nth("dispatch")
  writeFiles(dispatch.payload.workspace, { "a.txt": "slipped in\n" })
  gate.reply(dispatch)
  expect((await rick.rick(["wait", id, "--json"])).json()).toMatchObject({
    status: "paused",
    commit: null,
    waiting_on: expect.stringContaining("its verdict does not count")
  })
})

it("registers workflows that outlive a restart, from a list, a definition or a file", async () => {
  const rick = await served()
  const lint = await rick.handler({ name: "lint", after_personas: ["developer"] })
  const required = ["developer", "lint", "audit", "committer"]
  expect(await lint.registerWorkflow({ workflow_id: "mixed", required })).toMatchObject({
    success: true,
    available_handlers: ["workspace", "developer", "lint", "committer"],
    missing_handlers: ["audit"]
  })
  for (const [fields, error] of [
    [{ workflow_id: "develop-only", required: ["lint"] }, /Choose another id/],
    [{ workflow_id: "../up", required: ["lint"] }, /a name of letters/],
    [{ definition: "id: loop\nsteps: { a: { after: [b] }, b: { after: [a] } }" }, /cycle/]
  ]) {
    expect(await lint.registerWorkflow(fields)).toMatchObject({ success: false, error: expect.stringMatching(error) })
  }
  await rick.kill()
  await rick.serve()

  const again = await rick.handler({ name: "lint" }, () => output("All tidy"))
  const audit = await rick.handler({ name: "audit" }, done)
  expect((await again.end(await again.run("mixed", { repo: rick.repo }))).status).toBe("completed")
  expect(audit.got.dispatch[0].payload.outputs.lint).toBe("All tidy")
  expect(git(rick.repo, "log", "--branches", "--format=%B")).toMatch(/Rick-Tree: \w+\n\n/)

  const steps = "{ lint: {}, audit: { after: lint, feedback_to: lint } }"
  await again.registerWorkflow({ definition: `id: judged\nsteps: ${steps}` })
  expect((await rick.rick(["run", "Fix a", "--dag", "judged", "--json"])).json()).toMatchObject({
    status: "paused",
    waiting_on: expect.stringContaining("audit gave no verdict")
  })

  const validate = (steps) =>
    rick.rick(["workflows", "validate", join(writeFiles(rick.root, { "w.yaml": `id: w\nsteps: ${steps}` }), "w.yaml")])
  expect((await validate("{ lint: {}, later: { external: true } }")).code).toBe(0)
  expect((await validate("{ workspace: {}, develper: {} }")).stderr).toContain('Did you mean "developer"?')
})

it("asks for a hint, keeps an incomplete step open, takes injected commands, and fails a step on an error or its deadline", async () => {
  const rick = await served()
  const driver = await rick.handler({ name: "driver", event_types: ["workflow.cancelled", "operator.guidance"] })
  await driver.registerWorkflow({ workflow_id: "one", required: ["worker"] })
  const id = await driver.run("one")
  const worker = await rick.handler({ name: "worker", supports_hints: true })
  const hint = await worker.nth("dispatch")
  expect(hint.hint_only).toBe(true)
  for (const [type, payload] of [
    ["operator.guidance", { content: "Be brief", target: "" }],
    ["context.enrichment", { kind: "docs", summary: "See the wiki" }],
    ["workflow.paused"],
    ["workflow.resumed"]
  ]) {
    expect(await driver.inject(type, payload, id)).toMatchObject({
      success: true,
      event_id: expect.stringContaining(id)
    })
  }
  expect((await driver.inject("verdict.rendered", { verdict: "pass" }, id)).error).toContain("cannot be injected")
  worker.reply(hint, { events: [event("hint.emitted", { confidence: 0.9, plan: "Do it" })] })

  const work = await worker.nth("dispatch", 1)
  expect(work).toMatchObject({
    hint_only: false,
    payload: { guidance: ["Be brief"], enrichments: [{ source: "driver", summary: "See the wiki" }] }
  })
  worker.reply(work, { incomplete: true })
  driver.reply(work)
  expect((await rick.status(id)).status).toBe("running")
  worker.reply(work, { error: "The disk is full" })
  expect(await driver.end(id)).toMatchObject({
    status: "failed",
    failed_phase: "worker",
    phases: [{ error: "The disk is full", failure_kind: "error" }]
  })

  const cancelled = await driver.run("one")
  await driver.inject("workflow.cancelled", { reason: "Not needed" }, cancelled)
  expect(await driver.end(cancelled)).toMatchObject({ status: "cancelled", result: "Not needed" })
  expect(driver.got.dispatch).toMatchObject([{ deadline_ms: 0, event: { type: "workflow.cancelled" } }])
  expect((await driver.end("no-such-run")).status).toBe("unknown")

  rick.configure({ timeouts: { step: "1s" } })
  expect((await driver.end(await driver.run("one"))).result).toContain("gave no result in 1s")
})

it("ends only the stream that sends something wrong, and displaces a namesake", async () => {
  const rick = await served()
  const bystander = await rick.handler({ name: "worker" })
  await bystander.registerWorkflow({ workflow_id: "one", required: ["worker"] })
  const id = await bystander.run("one")
  const dispatch = await bystander.nth("dispatch")

  const registration = { name: "other" }
  const tooMany = Array.from({ length: 10_001 }, () => crypto.randomUUID())
  const oversized = { result: { error: "x".repeat(4 * 1024 * 1024) } }
  for (const [token, messages, code, details] of [
    ["", [{ registration }], Code.UNAUTHENTICATED, /Bearer/],
    ["wrong", [{ registration }], Code.UNAUTHENTICATED, /Bearer/],
    [rick.token(), [{ heartbeat: {} }], Code.INVALID_ARGUMENT, /registration first/],
    [rick.token(), [{ registration: { name: "committer" } }], Code.INVALID_ARGUMENT, /built-in/],
    [rick.token(), [{ registration: { name: "two words" } }], Code.INVALID_ARGUMENT, /a name of letters/],
    [rick.token(), [{ registration }, {}], Code.INVALID_ARGUMENT, /empty/],
    [
      rick.token(),
      [{ registration }, { watch: { correlation_ids: tooMany } }],
      Code.RESOURCE_EXHAUSTED,
      /limit of 10000 runs/
    ],
    [rick.token(), [{ registration }, oversized], Code.RESOURCE_EXHAUSTED, /4194304/]
  ]) {
    const stream = openStream({ ...rick.target(), token })
    for (const message of messages) stream.call.write(message)
    expect(await stream.status).toMatchObject({ code, details: expect.stringMatching(details) })
  }
  const { client, metadata } = openStream(rick.target(), "raw")
  const same = (bytes) => bytes
  const raw = client.makeBidiStreamRequest("/rick.handler.v1.PersonaService/HandleStream", same, same, metadata)
  raw.resume().write(Buffer.from([0xff, 0xff, 0xff]))
  expect(await new Promise((resolve) => raw.on("error", resolve))).toMatchObject({ code: Code.INVALID_ARGUMENT })

  const successor = await rick.handler({ name: "worker" }, done)
  expect((await bystander.status).code).toBe(Code.OK)
  expect(bystander.got.displaced).toMatchObject([{ handler: "worker" }])
  expect((await successor.end(id)).status).toBe("completed")
  expect(successor.got.dispatch.map((each) => each.dispatch_id)).toEqual([dispatch.dispatch_id])
  expect(rick.stderr()).toBe("")
})

it("loses and doubles nothing with fifty handlers, and refuses one over the limit", async () => {
  const rick = await served()
  const many = (from, to, make) => Promise.all(Array.from({ length: to - from }, (_, index) => make(from + index)))
  const handlers = await many(0, 50, async (index) => {
    const type = index % 2 === 0 ? "workflow.started.one" : "persona.completed"
    const handler = await rick.handler({ name: `h${index}`, event_types: [type] }, done)
    handler.call.write({ watch: {} })
    await handler.flush()
    return handler
  })
  const worker = await rick.handler({ name: "worker" }, done)
  await worker.registerWorkflow({ workflow_id: "one", required: ["worker"] })
  const ids = (await many(0, 5, () => worker.run("one"))).toSorted()
  await until(() => handlers.every(({ got }) => got.notification.length >= ids.length))
  for (const { got } of handlers) {
    expect(got.dispatch.map((each) => each.event.correlation_id).toSorted()).toEqual(ids)
    expect(got.notification.map((each) => `${each.correlation_id} ${each.status}`).toSorted()).toEqual(
      ids.map((id) => `${id} completed`)
    )
  }
  expect(endings(await rick.events(ids[0]), "h7")).toEqual(["persona.completed"])

  const target = { ...rick.target(), client: worker.client }
  await many(51, 256, (index) => {
    const { call, nth } = openStream(target)
    call.write({ registration: { name: `h${index}` } })
    return nth("ack")
  })
  const extra = openStream(rick.target())
  extra.call.write({ registration: { name: "extra" } })
  expect(await extra.status).toMatchObject({ code: Code.RESOURCE_EXHAUSTED, details: expect.stringContaining("256") })
})

it("unwatches, fits what one handler piles up into another's messages, and tells a watcher that is too far behind", async () => {
  const rick = await served()
  const slow = await rick.handler({ name: "slow" })
  const other = await rick.handler({ name: "other" })
  await other.registerWorkflow({ workflow_id: "far", required: ["reader"] })
  const [kept, dropped] = [await other.run("far"), await other.run("far")]
  other.call.write({ watch: { correlation_ids: [kept, dropped] } })
  other.call.write({ unwatch: { correlation_ids: [dropped.toUpperCase()] } })
  slow.call.write({ watch: {} })
  slow.call.write({ unwatch: {} })
  await slow.flush()
  await other.inject("workflow.cancelled", {}, dropped)

  // Each of these takes six bytes as JSON.
  const summary = "\u0001".repeat(64_000)
  for (let kind = 0; kind < 12; kind++) await other.inject("context.enrichment", { kind: `${kind}`, summary }, kept)
  const { payload } = await (await rick.handler({ name: "reader" })).nth("dispatch")
  expect([payload.shortened, payload.enrichments.length, payload.prompt]).toEqual([true, 12, "Fix a"])
  await other.inject("workflow.cancelled", { reason: "no ".repeat(10_000) }, kept)
  await Promise.all([other.nth("notification"), slow.flush()])
  expect(other.got.notification).toMatchObject([{ correlation_id: kept, result: expect.stringContaining("left out") }])
  expect(slow.got.notification).toEqual([])

  slow.call.pause()
  slow.call.write({ watch: { correlation_ids: Array.from({ length: 50_000 }, (_, index) => `run-${index}`) } })
  await until(
    async () => (await other.registerWorkflow({ workflow_id: "one", required: ["slow"] })).missing_handlers.length > 0
  )
  slow.call.resume()
  expect(await slow.status).toMatchObject({ code: Code.RESOURCE_EXHAUSTED, details: expect.stringContaining("behind") })
  const heard = slow.got.notification.map((each) => each.correlation_id)
  expect(heard.length).toBeGreaterThanOrEqual(10_000)
  expect(heard).toEqual(heard.map((_, index) => `run-${index}`))
})

it("serves grpcurl by reflection, with the token only", async () => {
  const rick = await served()
  const { grpc, token } = rick.target()
  const grpcurl = (flags, ...rest) =>
    exec(tool("grpcurl/bin/grpcurl"), ["-plaintext", ...flags, grpc, ...rest], { env: {} })
  const auth = ["-H", `authorization: Bearer ${token}`]
  await expect(grpcurl([], "list")).rejects.toThrow(/Unauthenticated/)
  expect((await grpcurl(auth, "list")).stdout).toContain("rick.handler.v1.PersonaService")
  expect((await grpcurl(auth, "describe", "rick.handler.v1.HandlerResult")).stdout).toContain("bool incomplete = 4")

  const messages = [
    { registration: { name: "curl" } },
    { register_workflow: { workflow_id: "one", required: ["far"] } }
  ]
  const data = ["-d", messages.map((each) => JSON.stringify(each)).join("\n")]
  const { stdout } = await grpcurl([...auth, ...data], "rick.handler.v1.PersonaService/HandleStream")
  expect(JSON.parse(`[${stdout.replaceAll("}\n{", "},{")}]`)).toEqual([
    { ack: { name: "curl", status: "ok" } },
    { workflowResult: { success: true, missingHandlers: ["far"] } }
  ])

  const { client, metadata } = openStream(rick.target(), "raw")
  const same = (bytes) => bytes
  const path = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
  const older = client.makeBidiStreamRequest(path, same, same, metadata)
  const listServices = Buffer.from([(7 << 3) | 2, 0])
  older.end(listServices)
  expect(String(await older.toArray())).toContain("rick.handler.v1.PersonaService")
})

it("refuses a taken gRPC port in the foreground, and on demand moves off it and stays while a handler does", async () => {
  const taken = (await served()).target().grpc
  const user = newUser()
  const args = ["serve", "--addr", ":0", "--grpc-addr", taken, "--json"]
  expect(await user.rick(args)).toMatchObject({ code: 1, stderr: expect.stringContaining("--grpc-addr") })
  const env = { NODE_OPTIONS: `--import=${new URL("../support/hurry.js", import.meta.url)}` }
  const { child, done, output } = user.start([...args, "--on-demand"], { env })
  await until(() => output.stdout.includes("}"))
  const stream = openStream({ grpc: user.server().grpc, token: user.token() })
  stream.call.write({ registration: { name: "moved" } })
  expect((await stream.nth("ack")).status).toBe("ok")

  writeFiles(user.home, { hurry: "" })
  const minutes = () => readFileSync(join(user.home, "hurry")).length / 2
  await until(() => minutes() > 30 || child.exitCode !== null)
  expect(child.exitCode).toBe(null)
  stream.call.end()
  expect((await done).code).toBe(0)
})
