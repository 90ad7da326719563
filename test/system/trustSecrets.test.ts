// A different made-up secret goes in by each way. None may be stored, logged or sent on.
import { once } from "node:events"
import { readdirSync, readFileSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { expect, it, onTestFinished, vi } from "vitest"
import { fakeProvider } from "../support/fakeProviders.ts"
import { mcpClient, overHttp } from "../support/mcp.ts"
import { git, makeRepo, writeFiles } from "../support/scratch.ts"
import { newUser } from "../support/user.ts"
import { event, openStream } from "./support/grpcUser.ts"
import { serve } from "./support/serving.ts"

const MARK = "q8zr2"
/** The way's name comes first, so that even the start of a secret that was cut short says how it came in. */
const secret = (way) => `ghp_${`${MARK}${way}0`.padEnd(36, "Lm7")}`
const leaksIn = (text) => [...new Set(text.toLowerCase().match(new RegExp(`(?<=${MARK})[a-z]*`, "g")))]

const filesUnder = (directory) =>
  readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ name, parentPath }) => join(parentPath, name))

const webhook = async () => {
  const bodies = []
  const server = createServer(async (request, response) => response.end(void bodies.push(await request.toArray())))
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => server.close().closeAllConnections())
  return { bodies, url: `http://127.0.0.1:${server.address().port}` }
}

const says = (value) => `echo '${JSON.stringify(value)}'`
const finding = { id: secret("findingid"), file: secret("findingfile"), description: `Remove ${secret("finding")}` }
const AGENT = `case $RICK_STEP$RICK_ROUND in
  developer*) echo $RICK_ROUND > a.txt; echo ${secret("stderr")} >&2
    echo "${"word ".repeat(36)}${secret("answer")}"; echo "Commit subject: ${"word ".repeat(16)}${secret("subject")}"
    ${says({ disputes: [{ id: secret("disputeid"), reason: secret("dispute") }] })};;
  reviewer*) ${says({ verdict: "fail", summary: secret("summary"), findings: [finding] })};;
  job*) echo "${"word ".repeat(56)}${secret("crash")}" >&2; exit 1;;
  *) ${says({ verdict: "pass" })};;
esac`

it("keeps no secret from a run, a handler, a job or memory in any file, log, commit, notification, trace or provider's request", async () => {
  const user = newUser({ RICK_LOG_LEVEL: "debug", SIMPLE_RICK_LOG_LEVEL: "debug", SIMPLE_RICK_QUEUE_THROTTLE_MS: "0" })
  const repo = makeRepo(join(user.root, "repo"), {
    "README.md": `# Shop\n\nSign in with ${secret("readme")} to deploy the shop.\n`,
    "main.js": `// TODO: rotate ${secret("todo")}\n`
  })
  git(repo, "commit", "--allow-empty", `--message=Switch to ${secret("history")}`)
  const [provider, hook] = await Promise.all([fakeProvider("compatible", { answer: () => secret("model") }), webhook()])
  const printing = (way) => `cat ${join(writeFiles(user.root, { [way]: `${secret(way)}\n` }), way)}`
  user.configure({
    ...user.agent(AGENT),
    ...{ sandbox: "host", max_iterations: 1, notify: [hook.url] },
    ...{ setup: printing("setup"), checks: { test: `${printing("check")}; grep 2 a.txt` } }
  })
  writeFiles(repo, { ".git/hooks/commit-msg": `#!/bin/sh\n${printing("githook")}; test -e ${user.root}/agreed` })
  const collector = await webhook()
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" }
  const server = await serve(user, [], { cwd: repo, env })
  const logs = []
  const rick = async (args, input) => {
    const result = await user.rick(args, { cwd: repo, input })
    logs.push(result.stderr)
    return result
  }
  const { call } = await mcpClient(overHttp(`${server.url}/mcp`, user.token()))
  const accepted = async (tool, args) => {
    const result = await call(tool, args)
    expect(result, tool).toBeTypeOf("object")
    return result
  }
  const models = ["--provider", provider.url, "--embedding-model", "all-minilm", "--chat-model", "any"]
  expect((await rick(["init", "--memory-only", "--agent", "claude", ...models])).code).toBe(0)

  const handler = openStream({ grpc: server.grpc, token: user.token() }, () => ({
    events: [
      event("context.enrichment", { source: secret("origin"), kind: secret("kind"), summary: secret("enrichment") }),
      event("scan.done", { log: `first line\n${secret("emitted")}`, config: `PASSWORD="${MARK}quoted0"` })
    ]
  }))
  handler.call.write({ registration: { name: "scanner", before_hook_targets: ["committer"] } })
  await handler.nth("ack")

  const { workflow_id } = await accepted("rick_run_workflow", {
    prompt: `Deploy with ${secret("prompt")}`,
    source: secret("source"),
    ticket: secret("ticket")
  })
  const ends = (status, id = workflow_id) =>
    vi.waitFor(
      async () => expect((await call("rick_workflow_inspect", { workflow_id: id })).status.status).toBe(status),
      { timeout: 90_000, interval: 300 }
    )
  const control = (action, more) => accepted("rick_workflow_control", { workflow_id, action, ...more })
  await ends("paused")
  await control("inject_guidance", { content: secret("guidance"), auto_resume: false })
  await control("cancel", { reason: secret("cancel") })
  await control("retry", { from_phase: "reviewer" })
  await ends("paused")
  expect((await rick(["approve", workflow_id, "--override", secret("override")])).code).toBe(0)
  await ends("paused")
  writeFiles(user.root, { agreed: "", "notes.txt": secret("contextfile") })
  await control("resume")
  await ends("completed")
  expect(handler.got.dispatch).not.toEqual([])
  const job = await accepted("rick_consult", { prompt: secret("job"), context_files: [join(user.root, "notes.txt")] })
  await ends("failed", job.job_id)

  const turn = { session_id: secret("session"), cwd: repo, hook_event_name: "PostToolUse", tool_name: "Bash" }
  const payload = { ...turn, tool_input: { command: secret("command") }, tool_response: { stdout: secret("output") } }
  await rick(["hook", "claude"], JSON.stringify(payload))
  const spooled = filesUnder(join(repo, ".simple-rick")).map((file) => readFileSync(file, "latin1"))
  const line = { text: secret("import"), ref: secret("ref"), session: secret("importsession"), role: secret("role") }
  writeFiles(user.root, { "lines.jsonl": `${JSON.stringify({ ...line, role: "user" })}\n${JSON.stringify(line)}\n` })
  await rick(["memory", "import", join(user.root, "lines.jsonl")])
  const post = (path, body) =>
    fetch(`${server.url}${path}?token=${secret("url")}`, {
      method: "POST",
      headers: { authorization: `Bearer ${user.token()}` },
      body
    })
  expect((await post("/api/record", JSON.stringify({ role: "user", content: secret("rest") }))).status).toBe(200)
  for (const path of ["/api/record", "/rpc", "/mcp", "/nothing"]) await post(path, `{"${secret("malformed")}\n`)
  await accepted("simple_rick_init", { project_name: secret("name"), description: secret("description") })
  await accepted("simple_rick_decision", {
    ...{ decision: secret("decision"), rationale: secret("rationale") },
    ...{ component: secret("component"), alternatives: [secret("alternative")] }
  })
  await accepted("simple_rick_link", { from: secret("from"), to: "shop", relation: secret("relation") })
  await accepted("simple_rick_briefing", { focus: secret("focus") })
  await accepted("simple_rick_search", { query: `shop ${secret("query")}` })
  await accepted("simple_rick_ask", { question: `Who deploys the shop with ${secret("question")}?` })
  await accepted("simple_rick_close", {})

  const places = {
    // Raw turns are compressed on disk.
    export: (await rick(["memory", "export"])).stdout,
    provider: JSON.stringify(provider.requests),
    notifications: hook.bodies.join(),
    commits: git(repo, "log", "--all", "--not", "trunk", "--format=%D %B"),
    spool: spooled.join(),
    logs: [...logs, server.output.stderr].join()
  }
  for (const file of [user.home, join(repo, ".simple-rick")].flatMap(filesUnder))
    if (!/\/workspaces\/[^/]+\/(work|checks)\//.test(file)) places[file] = readFileSync(file, "latin1")
  for (const name of ["export", "provider", "notifications", "commits", join(user.env.RICK_HOME, "rick.db-wal")])
    expect.soft(places[name], name).toContain("[REDACTED]")
  await rick(["stop"])
  places.traces = collector.bodies.join()
  expect(places.traces).toContain(workflow_id)
  const leaks = Object.entries(places).flatMap(([place, text]) => leaksIn(text).map((way) => `${way} in ${place}`))
  expect(leaks).toEqual([])
})
