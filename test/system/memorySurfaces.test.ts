// Memory through the built binary: init, the commands, hooks, MCP and REST.
import { existsSync, readFileSync, statSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { overHttp } from "../support/mcp.ts"
import { memoryUser } from "../support/memoryUser.ts"
import { fingerprint, git, writeFiles } from "../support/scratch.ts"
import { newUser } from "../support/user.ts"

it("sets a project up, tries its checks, and takes the registrations out again", async () => {
  const { repo, rick, user } = await memoryUser({
    Makefile: "test:\n\t@test -e ok || { echo connect ECONNREFUSED; exit 1; }\n"
  })
  user.configure({ sandbox: "host" })
  const { config } = fingerprint(repo)
  expect(await rick("init", "--agent", "claude")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Memory \(local\)[^]*config.yaml[^]*\(make test\) fail[^]*gate.ports/)
  })
  writeFiles(repo, { ok: "" })
  git(repo, "add", ".")
  git(repo, "commit", "-m", "Pass")
  expect((await rick("init", "--agent", "claude", "--json")).json()).toMatchObject({ checks_pass: true, problems: [] })
  expect([
    git(repo, "worktree", "list").split("\n").length,
    fingerprint(repo).config,
    existsSync(join(user.env.RICK_HOME, "server.json"))
  ]).toEqual([1, config, false])
  expect(statSync(join(repo, ".simple-rick")).mode & 0o777).toBe(0o700)

  const hooks = join(repo, ".claude/settings.local.json")
  expect(readFileSync(hooks, "utf8")).toContain("hook.cjs")
  await rick("init", "--remove")
  expect(existsSync(hooks) ? readFileSync(hooks, "utf8") : "").not.toContain("hook.cjs")
})

it("works from the shell with the local model, in a directory that is no repository", async () => {
  const user = newUser()
  const cwd = writeFiles(join(user.root, "plain"), {
    "notes.jsonl": '{"text": "The car would not start this morning", "ref": "car"}\nnot json\n{"text": "We use tabs"}'
  })
  const rick = (...args) => user.rick(["memory", ...args], { cwd })
  expect(await rick("status")).toMatchObject({ code: 2, stderr: expect.stringMatching(/has no memory.*rick init/) })
  expect(await rick("import", "notes.jsonl")).toMatchObject({
    code: 0,
    stdout: "Added 2, and skipped 1 malformed.\n",
    stderr: expect.stringContaining("notes.jsonl:2:")
  })
  expect((await rick("drain", "--json")).json()).toMatchObject({ vectors: 2, backlog: 0 })
  const [found, asked, exported] = await Promise.all([
    rick("search", "automobile", "engine", "trouble", "--json"),
    rick("ask", "Tabs?"),
    rick("export")
  ])
  expect(found.json().results).toMatchObject([
    { ref: "car", score: expect.any(Number), intent: expect.any(String), at: expect.stringMatching(/Z$/) }
  ])
  expect([asked.stdout, exported.stdout]).toEqual([
    expect.stringContaining("We use tabs"),
    expect.stringContaining('"ref":"car"')
  ])
  expect([
    (await rick("forget", found.json().results[0].id)).stdout,
    (await rick("forget")).code,
    (await rick("prune", "--json")).json()
  ]).toEqual(["Erased 1 chunk and 0 turns.\n", 2, { turns: 0 }])
})

it("offers the eight tools, briefs from the spool, and watches files, with no server", async () => {
  const { connect, hook, init, repo, user } = await memoryUser({ "a.js": "one\n" })
  const before = fingerprint(repo)
  await init()
  expect([git(repo, "status", "--porcelain"), fingerprint(repo).index]).toEqual(["", before.index])
  await hook({ hook_event_name: "UserPromptSubmit", prompt: "Paint the shed" }).done
  expect((await hook({ hook_event_name: "SessionStart", session_id: "next" }).done).stdout).toContain(
    "Asked: Paint the shed"
  )

  const { call, client } = await connect()
  const { tools } = await client.listTools()
  expect(tools.map(({ name }) => name.replace("simple_rick_", ""))).toEqual([
    "init",
    "briefing",
    "close",
    "search",
    "ask",
    "decision",
    "link",
    "insights"
  ])
  expect(JSON.stringify(tools)).not.toMatch(/anyOf|oneOf|allOf|\$ref/)
  expect(await call("init", { project_name: "Shed" })).toMatchObject({ project: repo, added: 0 })
  const { id } = await call("decision", {
    decision: "Paint it green",
    rationale: "Hedges",
    component: "shed",
    alternatives: ["red"]
  })
  expect(await call("link", { from: id, to: "garden", relation: "part_of" })).toMatchObject({ to: "garden" })
  expect((await call("search", { query: "green", intent_filter: "architecture_decision" })).results).toMatchObject([
    { id, text: "shed: Paint it green\nWhy: Hedges\nRejected: red" }
  ])
  expect((await call("ask", { question: "What is in the garden?" })).evidence).toContainEqual(
    expect.objectContaining({ id })
  )
  expect((await call("briefing", { focus: "paint" })).briefing).toMatch(/Memory of Shed[^]*Paint it green/)
  expect([await call("insights"), await call("close")]).toMatchObject([
    { insights: [] },
    { backlog: 0, closed: { length: 2 } }
  ])

  let edits = 0
  const seen = async () => (
    writeFiles(repo, { "a.js": `zebra ${edits++}\n` }),
    (await call("search", { query: "zebra" })).results[0]?.source
  )
  await expect.poll(seen, { timeout: 30_000, interval: 700 }).toBe("watcher")
  expect(await call("briefing", { project: user.home })).toContain(`Known projects: ${repo}`)
  expect([existsSync(join(user.home, ".simple-rick")), existsSync(join(user.env.RICK_HOME, "server.json"))]).toEqual([
    false,
    false
  ])
})

it("serves memory over REST and HTTP MCP", async () => {
  const { connect, init, repo, rick, user } = await memoryUser()
  await init()
  await rick("status")
  const headers = { authorization: `Bearer ${user.token()}` }
  const url = (path) => `${user.server().url}/api/${path}?project=${encodeURIComponent(repo)}`
  const post = (body) => fetch(url("record"), { method: "POST", headers, body: JSON.stringify(body) })
  expect((await post({ role: "user", content: "Oil the <b>hinges</b>" })).status).toBe(200)
  expect([(await post({ role: "user" })).status, (await post([])).status]).toEqual([400, 400])
  for (const path of ["graph", "sessions", "record"]) expect((await fetch(url(path))).status).toBe(401)
  expect(await (await fetch(url("sessions"), { headers })).json()).toMatchObject([{ source: "api", turns: 1 }])
  expect((await (await fetch(url("graph"), { headers })).json()).nodes).toContainEqual(
    expect.objectContaining({ label: "Asked: Oil the <b>hinges</b>" })
  )

  const { call } = await connect(overHttp(`${user.server().url}/mcp`, user.token()))
  expect((await call("search", { query: "hinges", project: repo })).results).toHaveLength(1)
  expect(await call("init")).toContain("Known projects")
  expect((await rick("stop")).code).toBe(0)
})

it("never delays or blocks the agent when the database is broken, and loses nothing", async () => {
  const { hook, init, repo, rick } = await memoryUser()
  await init()
  const file = join(repo, ".simple-rick/simple-rick.db")
  const sound = readFileSync(file)
  writeFiles(repo, { ".simple-rick/simple-rick.db": "damaged ".repeat(999) })
  const results = [
    await hook({ hook_event_name: "UserPromptSubmit", prompt: "Sweep the yard" }).done,
    await hook({ hook_event_name: "SessionStart" }).done
  ]
  expect([results, (await rick("memory", "status")).stderr]).toEqual([
    Array(2).fill({ code: 0, stdout: "" }),
    expect.stringMatching(/damaged, move it away/)
  ])
  writeFiles(repo, { ".simple-rick/simple-rick.db": sound })
  expect((await rick("memory", "briefing")).stdout).toContain("Sweep the yard")
})
