// Metrics, traces and the log of a real server.
import { once } from "node:events"
import { appendFileSync, readdirSync, readFileSync, statSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { text } from "node:stream/consumers"
import { expect, it, onTestFinished } from "vitest"
import { setUp, until } from "../support/cliUser.ts"
import { writeFiles } from "../support/scratch.ts"

const CRASH = `process.on("SIGUSR2", () => { throw new Error("A made-up crash") })`
const KEY = "made-up-collector-key"

/** With `hangs`, it takes requests and never answers. */
const startCollector = async ({ hangs = false } = {}) => {
  const requests = []
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: await text(request) })
    if (!hangs) response.end()
  }).listen(0, "127.0.0.1")
  await once(server, "listening")
  onTestFinished(() => void server.close().closeAllConnections())
  const spans = () => requests.flatMap(({ body }) => JSON.parse(body).resourceSpans[0].scopeSpans[0].spans)
  return { requests, spans, url: `http://127.0.0.1:${server.address().port}` }
}

const withWorkflow = (variables, last) => {
  const user = setUp("echo Numbat", variables)
  const steps = { think: { persona: "advisor" }, finish: { persona: "advisor", after: ["think"], ...last } }
  writeFiles(user.home, { ".config/rick/workflows/two.yaml": JSON.stringify({ id: "two", steps }) })
  return { ...user, run: async () => (await user.rick(["run", "Quokka", "--dag", "two", "--json"])).json() }
}

it("sends one trace for a run that spans a restart, and counts it in /metrics", async () => {
  const collector = await startCollector()
  const variables = {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
    OTEL_EXPORTER_OTLP_HEADERS: `x-key=${KEY}, x-team=a%20b`
  }
  const user = withWorkflow(variables, { approve: true })
  const { workflow_id: id } = await user.run()

  const scrape = (headers, method) => fetch(`${user.server().url}/metrics`, { headers, method })
  const token = { authorization: `Bearer ${user.token().trim()}` }
  expect([(await scrape({})).status, (await scrape(token, "POST")).status]).toEqual([401, 405])
  expect((await (await scrape(token)).text()).split("\n")).toEqual(
    expect.arrayContaining([
      'rick_runs{status="paused"} 1',
      'rick_runs{status="failed"} 0',
      'rick_step_duration_seconds_count{handler="persona",outcome="completed"} 1',
      'rick_tokens_total{backend="script",kind="output"} 0',
      "rick_steps_queued 0",
      "rick_dead_letters 0",
      expect.stringMatching(/^process_resident_memory_bytes \d{8,}$/)
    ])
  )

  await user.rick(["stop"])
  await until(() => collector.requests.length > 0)
  await user.rick(["approve", id])
  await user.rick(["wait", id])
  await user.rick(["stop"])
  const spans = collector.spans()
  expect(spans.map(({ name, parentSpanId, traceId }) => [name, parentSpanId, traceId])).toEqual([
    ["think", spans[2].spanId, id.replaceAll("-", "")],
    ["finish", spans[2].spanId, id.replaceAll("-", "")],
    ["run two", undefined, id.replaceAll("-", "")]
  ])
  expect(collector.requests[0]).toMatchObject({ url: "/v1/traces", headers: { "x-key": KEY, "x-team": "a b" } })
  expect(collector.requests.map(({ body }) => body).join()).not.toMatch(/quokka|numbat|my project/i)
})

it("runs and stops although the collector hangs, rotates its log, and still logs a crash", async () => {
  const collector = await startCollector({ hangs: true })
  const user = withWorkflow({ NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(CRASH)}` })
  writeFiles(user.home, { ".config/rick/env": `OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=${collector.url}/spans` })
  const logs = join(user.env.RICK_HOME, "logs")
  const log = join(logs, "server.log")
  writeFiles(logs, { "server.log": "x".repeat(12 * 2 ** 20), "server.log.2": "older", "server.log.3": "oldest" })

  expect(await user.run()).toMatchObject({ status: "completed" })
  expect(statSync(`${log}.1`).size).toBe(10 * 2 ** 20)
  appendFileSync(log, "y".repeat(5 * 2 ** 20))
  await until(() => collector.requests.length > 0)
  expect(collector.requests[0]).toMatchObject({ url: "/spans", headers: { "content-type": "application/x-protobuf" } })
  expect(await user.run()).toMatchObject({ status: "completed" })

  await until(() => statSync(log).size < 1000)
  expect(readdirSync(logs).toSorted()).toEqual(["server.log", "server.log.1", "server.log.2", "server.log.3"])
  expect(readFileSync(`${log}.1`, "utf8").slice(-3)).toBe("yyy")
  process.kill(user.server().pid, "SIGUSR2")
  await until(() => readFileSync(log, "utf8").includes("Error: A made-up crash"))
  expect(statSync(log).size).toBeLessThan(10_000)

  const sent = collector.requests.length
  await user.rick(["status"])
  expect(await user.rick(["stop"])).toMatchObject({ code: 0 })
  await until(() => collector.requests.length > sent)
})
