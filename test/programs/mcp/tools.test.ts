// The official MCP client against the built binary.
import { existsSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { mcpClient, overHttp, stdio } from "../../support/mcp.ts"
import { git, makeRepo } from "../../support/scratch.ts"
import { newUser, PASS } from "../../support/user.ts"

const http = (path) => async (user) => {
  await user.rick(["status"])
  return overHttp(user.server().url + path, user.token())
}

const connect = async (transportFor) => {
  const user = newUser()
  const repo = makeRepo(join(user.root, "project"), { "a.txt": "" })
  const script = `case $RICK_STEP$RICK_ROUND in developer*) echo $RICK_ROUND > a.txt; echo Edited;; reviewer1) echo '{"verdict":"fail"}';; *) ${PASS};; esac`
  user.configure({ ...user.agent(script), max_iterations: 0 })
  return { user, repo, ...(await mcpClient(await transportFor(user, repo))) }
}

it.each([
  ["stdio", (user) => stdio(user)],
  ["Streamable HTTP", http("/mcp")]
])("starts, steers and inspects a run over %s", async (_name, transportFor) => {
  const { call, repo } = await connect(transportFor)
  const { workflow_id } = await call("rick_run_workflow", {
    prompt: "Fix a",
    repo,
    dag: "develop-only",
    ticket: "T-1",
    base: null,
    branch: ""
  })
  const inspect = (args) => call("rick_workflow_inspect", { workflow_id, ...args })
  expect((await inspect({ wait_seconds: 40 })).status).toMatchObject({
    status: "paused",
    waiting_on: expect.stringContaining("reviewer")
  })

  expect(
    await call("rick_workflow_control", { workflow_id, action: "inject_guidance", content: "Try again" })
  ).toMatchObject({ status: "running" })
  const panels = await inspect({
    wait_seconds: 40,
    include: ["status", "timeline", "tokens", "verdicts", "output"],
    persona: "reviewer"
  })
  expect(panels).toMatchObject({
    status: { status: "completed", commit: git(repo, "rev-parse", "rick/t-1-fix-a") },
    timeline: [{ round: 1 }, { round: 2 }],
    tokens: { by_backend: { script: { usd: null } } },
    verdicts: [{ verdict: "fail" }, { verdict: "pass" }],
    output: [{ round: 1 }, { text: '{"verdict":"pass"}' }]
  })
  expect(await call("rick_workflow_inspect", { ticket: "T-1", status: "completed" })).toMatchObject({
    list: [{ workflow_id }]
  })

  const versions = []
  for (let page = { next_cursor: "0" }; page.next_cursor;) {
    page = await call("rick_workflow_inspect", { include: ["events"], limit: 10, cursor: page.next_cursor })
    versions.push(...page.events.map(({ version }) => version))
  }
  expect([versions.length > 20, versions]).toEqual([true, versions.map((_, index) => index + 1)])

  expect(await call("rick_workflow_control", { workflow_id, action: "pause" })).toMatch(/has ended.*rick run/)
  expect(await call("rick_run_workflow", { prompt: "x" })).toContain(`Known projects: ${repo}`)
  expect(await call("rick_run_workflow", { promt: "x" })).toMatch(/promt/)
  expect(await call("rick_workflow_inspect", { include: ["tokens"] })).toMatch(/needs a workflow_id/)
})

it("lists flat, annotated tools without starting a server", async () => {
  const { client, user } = await connect((each) => stdio(each))
  const { tools } = await client.listTools()
  expect(
    tools.slice(0, 10).map(({ annotations, name }) => [name, annotations.readOnlyHint, annotations.destructiveHint])
  ).toEqual([
    ["rick_run_workflow", false, false],
    ["rick_workflow_inspect", true, false],
    ["rick_workflow_control", false, true],
    ["rick_create_pr", false, false],
    ["rick_consult", true, false],
    ["rick_run", false, true],
    ["rick_job_inspect", true, false],
    ["rick_job_cancel", false, true],
    ["rick_workspace", false, true],
    ["rick_diff_viewer", true, false]
  ])
  expect(JSON.stringify(tools)).not.toMatch(/anyOf|oneOf|allOf|\$ref|"const"/)
  // A token is about 4.3 bytes of this, so it stays under 5,000 tokens. `npm run bench -- tokens` counts them.
  expect(Buffer.byteLength(JSON.stringify({ tools }))).toBeLessThan(20_500)
  expect(tools[1].inputSchema.properties.limit).toMatchObject({
    type: "integer",
    maximum: 100,
    description: expect.any(String)
  })
  expect(existsSync(user.env.RICK_HOME)).toBe(false)
})

it("uses the project in its printed settings, and finds the server again after a stop", async () => {
  const { call, repo, user } = await connect(async (each, project) => {
    const { args } = (await each.rick(["mcp", "--print-config", "--project", project])).json().mcpServers.rick
    return stdio(each, args.slice(2))
  })
  const { workflow_id } = await call("rick_run_workflow", { prompt: "Fix a", dag: "develop-only" })
  await user.rick(["stop"])
  expect((await call("rick_workflow_inspect", { workflow_id })).status.repo).toBe(repo)
})

it("also answers at /", async () =>
  expect((await (await connect(http("/"))).client.listTools()).tools).toHaveLength(26))

it.each(["MCP", "the CLI"])("goes back to a step and overrides a reviewer from %s", async (through) => {
  const { call, repo, user } = await connect((each) => stdio(each))
  user.configure(
    user.agent(`case $RICK_STEP in developer) echo $RICK_ROUND >> a.txt;; *) echo '{"verdict":"fail"}';; esac`)
  )
  const { workflow_id } = await call("rick_run_workflow", { prompt: "Fix a", repo, dag: "develop-only" })
  const settled = async () => (await call("rick_workflow_inspect", { workflow_id, wait_seconds: 30 })).status
  const steer = async (args, [command, ...flags]) => {
    await settled()
    if (through === "MCP") await call("rick_workflow_control", { workflow_id, ...args })
    else await user.rick([command, workflow_id, ...flags])
  }
  await steer({ action: "cancel" }, ["cancel"])
  await steer({ action: "retry", from_phase: "developer", backend: "script" }, [
    "retry",
    "--from=developer",
    "--backend=script"
  ])
  await steer({ action: "override_review", reason: "Agreed" }, ["approve", "--override=Agreed"])
  expect(git(repo, "show", (await settled()).commit)).toMatch(/Rick-Waived: reviewer: Agreed[^]*@@\n\+1\n\+3/)
  expect(await call("rick_workflow_inspect", { include: ["dead_letters"] })).toEqual({ dead_letters: [] })
})
