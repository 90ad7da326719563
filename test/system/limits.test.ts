// Each input works at its limit, and one more is refused by name. The limits of gRPC are tested with that service.
import { Effect } from "effect"
import { spawnSync } from "node:child_process"
import { truncateSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { amountOf, LIMITS } from "../../src/domain/limits.ts"
import { Handler } from "../../src/index.ts"
import { setUp } from "../support/cliUser.ts"
import { startEngine } from "../support/engine.ts"
import { mcpClient, overHttp } from "../support/mcp.ts"
import { memoryUser } from "../support/memoryUser.ts"
import { times } from "../support/properties.ts"
import { packageDir, writeFiles } from "../support/scratch.ts"
import { spooled } from "../support/spool.ts"

const naming = (limit) => `over the limit of ${amountOf(limit)}`

/** Words, `length` characters of them. */
const text = (length) => "some words ".repeat(length / 11 + 1).slice(0, length - 1) + "."

/** JSON of exactly `length` bytes. */
const padded = (value, length) =>
  JSON.stringify(value).replace("{", "{".padEnd(length - JSON.stringify(value).length + 1))

const ping = (id, length) => JSON.stringify({ jsonrpc: "2.0", id, method: "ping" }).padEnd(length)

const chain = (length) =>
  `id: long\nsteps:\n  s0: &step { external: true, uses: later }\n${times(length - 1, (index) => `  s${index + 1}: { <<: *step, after: s${index} }\n`).join("")}`

it("limits what the server is sent", async () => {
  const user = setUp()
  const { guidance, prompt, recordDepth, request, steps, userFile } = LIMITS
  writeFiles(user.repo, { ".rick/workflows/held.yaml": "id: held\nsteps:\n  workspace: { approve: true }\n" })
  const run = (length) => user.rick(["run", "-", "--dag", "held", "--json"], { input: text(length) })
  const { status, workflow_id } = (await run(prompt.most)).json()
  expect(status).toBe("paused")
  for (const [length, limit] of [
    [prompt.most + 1, prompt],
    [request.most + 1, request]
  ]) {
    const { code, stderr, stdout } = await run(length)
    expect([code, stdout + stderr]).toEqual([2, expect.stringContaining(naming(limit))])
  }

  const utf16 = await user.rick(["run", "-"], { input: Buffer.from("\uFEFFFix it", "utf16le") })
  expect(utf16.stderr).toContain("not UTF-8")

  const url = `${user.server().url}/mcp`
  const { call } = await mcpClient(overHttp(url, user.token()))
  const guide = (length) =>
    call("rick_workflow_control", { workflow_id, action: "inject_guidance", content: text(length) })
  expect(await guide(guidance.most + 1)).toContain(naming(guidance))
  expect(await guide(guidance.most)).toMatchObject({ workflow_id })

  const post = async (body, path = "/mcp") => {
    const accept = "application/json, text/event-stream"
    const headers = { accept, authorization: `Bearer ${user.token()}`, "content-type": "application/json" }
    const response = await fetch(new URL(path, url), { method: "POST", headers, body, duplex: "half" })
    return [response.status, await response.text()]
  }
  expect(await post(ping(1, request.most))).toEqual([200, expect.stringContaining('"result"')])
  expect(await post(ping(1, request.most + 1))).toEqual([413, expect.stringContaining(naming(request))])
  const inChunks = (body, path) => post(new Blob([body]).stream(), path)
  expect(await inChunks(ping(1, request.most))).toEqual([200, expect.stringContaining('"result"')])
  expect(await inChunks('{"_tag":"Request","id":"1","tag":"none","payload":{},"headers":[]}\n', "/rpc")).toEqual([
    200,
    expect.stringContaining("none")
  ])
  expect(await inChunks(ping(1, request.most + 1), "/rpc")).toEqual([413, expect.stringContaining(naming(request))])

  const record = (depth) =>
    post(`{"role":"tool","tool_input":${"[".repeat(depth)}1${"]".repeat(depth)}}`, `/api/record?project=${user.repo}`)
  expect(await record(recordDepth.most)).toEqual([200, expect.stringContaining("api:default")])
  for (const depth of [recordDepth.most + 1, 100_000])
    expect(await record(depth)).toEqual([400, expect.stringContaining(naming(recordDepth))])

  writeFiles(user.repo, {
    ".rick/workflows/most.yaml": `${chain(steps.most)}#`.padEnd(userFile.most),
    ".rick/workflows/more.yaml": chain(steps.most + 1).replace("long", "more"),
    ".rick/personas/QA.md.txt": "Our own QA",
    ".rick/workflows/large.yaml": "#".padEnd(userFile.most + 1)
  })
  const listed = JSON.stringify((await user.rick(["workflows", "list", "--json"])).json())
  expect(listed).toMatch(/most\.yaml","error":null/)
  expect(listed).toContain(`more.yaml:2: The workflow is ${naming(steps)}`)
  expect(listed).toContain("QA.md.txt is not read. Rename it to qa.md.")
  expect(listed).toContain(`large.yaml is ${naming(userFile)}`)
})

it("runs a workflow file of 500 steps", async () => {
  const later = Handler.make("later", () => Effect.succeed({ output: "done" }))
  const rick = await startEngine({ handlers: [later] })
  writeFiles(rick.root, { "config/workflows/long.yaml": chain(500).replace("external: true, ", "") })

  const { status, steps } = await rick.run({ dag: "long" })

  expect([status, steps.filter((step) => step.status === "passed").length]).toEqual(["completed", 500])
})

it("limits what memory is given, and goes on after each refusal", async () => {
  const { connect, init, repo, rick, user } = await memoryUser()
  const { hookPayload, importFile, importLine, memoryText, query, request } = LIMITS
  await init()

  const hook = (length) =>
    spawnSync(process.execPath, [join(packageDir, "dist/hook.cjs"), "claude"], {
      env: user.env,
      encoding: "utf8",
      input: padded(
        { hook_event_name: "UserPromptSubmit", session_id: "s", cwd: repo, prompt: text(length - 500) },
        length
      )
    })
  expect(hook(hookPayload.most + 1)).toMatchObject({ status: 0, stderr: expect.stringContaining(naming(hookPayload)) })
  expect(hook(hookPayload.most)).toMatchObject({ status: 0, stderr: "" })
  expect(spooled(repo)).toHaveLength(1)

  const notes = [
    padded({ text: "too long a line" }, importLine.most + 1),
    padded({ text: "the longest line" }, importLine.most),
    JSON.stringify({ text: text(memoryText.most + 1) }),
    JSON.stringify({ text: text(memoryText.most), ref: "longest" })
  ]
  writeFiles(repo, { "notes.jsonl": notes.join("\n"), "huge.jsonl": "{" })
  expect((await rick("memory", "import", "notes.jsonl", "--json")).json()).toEqual({
    added: 2,
    malformed: [
      { line: 1, reason: expect.stringContaining(naming(importLine)) },
      { line: 3, reason: expect.stringContaining(naming(memoryText)) }
    ]
  })
  truncateSync(join(repo, "huge.jsonl"), importFile.most + 1)
  expect((await rick("memory", "import", "huge.jsonl")).stderr).toContain(naming(importFile))

  const { call } = await connect()
  await expect(call("search", { query: text(2 * request.most) })).rejects.toThrow(naming(request))
  expect(await call("search", { query: text(query.most + 1) })).toContain(naming(query))
  expect(await call("ask", { question: text(query.most + 1) })).toContain(naming(query))
  expect(await call("decision", { decision: "Keep it", rationale: text(memoryText.most) })).toContain(
    naming(memoryText)
  )
  expect((await call("search", { query: text(query.most) })).results.map(({ ref }) => ref)).toContain("longest")

  const input = `${ping("more", request.most + 1)}\n${ping("most", request.most)}\n`
  const { stdout } = await user.rick(["mcp", "--memory-only"], { cwd: repo, input })
  expect(stdout.trim().split("\n").map(JSON.parse)).toMatchObject([
    { id: "more", error: { message: expect.stringContaining(naming(request)) } },
    { id: "most", result: {} }
  ])
})
