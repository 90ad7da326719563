// MCP's own conformance suite against `rick serve`, in both the last revision with a handshake and the one without.
import { execFile } from "node:child_process"
import { once } from "node:events"
import { readdirSync, readFileSync } from "node:fs"
import { createServer, request } from "node:http"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { newUser } from "../support/user.ts"
import { tool } from "./support/programs.ts"
import { serve } from "./support/serving.ts"

const each = (prefix, names) => names.split(" ").map((name) => `${prefix}-${name}`)

/** These call the suite's own example tools, prompts or resources by name. */
const NEED_EXAMPLES = [
  ...each("tools-call", "simple-text image audio embedded-resource mixed-content error with-progress"),
  ...each("prompts-get", "simple with-args embedded-resource with-image"),
  ...each("resources", "read-text read-binary templates-read"),
  ...["completion-complete", "json-schema-2020-12"]
]

/** Whole scenarios, or one check of a scenario. */
const NOT_APPLICABLE = {
  "2025-11-25": [
    ...NEED_EXAMPLES,
    ...each("tools-call", "with-logging sampling elicitation"),
    ...each("elicitation", "sep1034-defaults sep1330-enums"),
    ...each("resources", "subscribe unsubscribe")
  ],
  "2026-07-28": [
    ...NEED_EXAMPLES,
    ...each("input-required-result-basic", "elicitation list-roots sampling"),
    ...each("input-required-result", "capability-check multi-round multiple-input-requests non-tool-request"),
    ...each("input-required-result", "request-state result-type tampered-state"),
    ...each("input-required-result", "ignore-extra-params missing-input-response"),
    ...each("tasks", "capability-negotiation dispatch-and-envelope lifecycle mrtr-composition mrtr-input"),
    ...each("tasks", "request-headers request-state-removal required-task-error wire-fields"),
    ...each("server-stateless: sep-2575", "server-rejects-undeclared-capability missing-capability-http-400"),
    ...each(
      "server-stateless: sep-2575",
      "http-server-no-independent-requests-on-stream server-no-log-without-loglevel"
    ),
    "http-custom-header-server-validation",
    // In this revision, a server without a prompt must not answer for prompts.
    ...["prompts-list", "caching: sep-2549-prompts-list-caching-hints"]
  ]
}

/** Sessions are optional, and Rick has none. The suite notes that, and goes no further. */
const NO_SESSION = /^server-sse-(multiple-streams|polling)-session$/

/** The suite cannot send a token. Every other header, Host and Origin included, arrives as it was sent. */
const withToken = async (url, token) => {
  const proxy = createServer((incoming, response) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` }
    const forwarded = request(url + incoming.url, { method: incoming.method, headers, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers))
    )
    incoming.pipe(forwarded.on("error", () => response.destroy()))
  })
  await once(proxy.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => proxy.close().closeAllConnections())
  return `http://127.0.0.1:${proxy.address().port}`
}

const checksOf = async (url, revision, root) => {
  const results = join(root, revision)
  const suite = tool("conformance/node_modules/.bin/conformance")
  const args = [suite, "server", "--url", url, "--requirements", revision, "--output-dir", results]
  // It exits with 1 for any failure, also of what does not apply.
  await new Promise((done) => execFile(process.execPath, args, { cwd: root, env: {}, maxBuffer: 2 ** 26 }, done))
  return readdirSync(results).flatMap((directory) =>
    JSON.parse(readFileSync(join(results, directory, "checks.json"), "utf8")).map((check) => ({
      ...check,
      scenario: /^server-(.*)-\d{4}-\d\d-\d\dT/.exec(directory)[1]
    }))
  )
}

it("fails only what needs the suite's own examples, and answers a call without a handshake", async () => {
  const user = newUser()
  const url = `${await withToken((await serve(user)).url, user.token())}/mcp`

  for (const [revision, excused] of Object.entries(NOT_APPLICABLE)) {
    const checks = await checksOf(url, revision, user.root)
    const failed = checks.filter(
      ({ id, status }) => status === "FAILURE" || (status === "WARNING" && !NO_SESSION.test(id))
    )
    const excuseFor = ({ id, scenario }) =>
      excused.find((name) => name === `${scenario}: ${id}` || (name === scenario && id !== "wire-schema-valid"))
    const unexcused = failed.filter((check) => !excuseFor(check))
    expect.soft(unexcused.map(({ errorMessage, id, scenario }) => `${scenario}: ${id} ${errorMessage}`)).toEqual([])
    expect
      .soft(
        excused.filter((name) => !failed.map(excuseFor).includes(name)),
        "excused for nothing"
      )
      .toEqual([])
    const passed = checks.filter(({ status }) => status === "SUCCESS").map(({ scenario }) => scenario)
    expect(passed).toEqual(expect.arrayContaining(["tools-list", "dns-rebinding-protection"]))
  }

  const name = "rick_workflow_inspect"
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {}
  }
  const answer = await fetch(url, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": "tools/call",
      "mcp-name": name
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: {}, _meta } })
  })
  expect((await answer.json()).result).toMatchObject({ resultType: "complete", structuredContent: { list: [] } })
})
