import { existsSync } from "node:fs"
import { expect, it, vi } from "vitest"
import { git, scratch, writeFiles } from "../../support/scratch.ts"
import { trackerTeam } from "../support/trackerTeam.ts"

const started = ({ tickets }) => tickets.filter(({ outcome }) => outcome === "started")
const names = (tickets) => tickets.map(({ ticket }) => ticket).toSorted()
const states = ({ tickets }) => Object.fromEntries(tickets.map(({ state, ticket }) => [ticket, state]))

it("takes an epic of eight tickets through three waves, each on the code of the last", async () => {
  const { call, checkout, completed, jira, pullOf, repo, runs } = await trackerTeam()
  const epic = jira.add({ type: "Epic", summary: "Checkout" })
  const [a, b, c, d, e, f, g, h] = [..."abcdefgh"].map((name) => jira.add({ summary: `Part ${name}`, parent: epic }))
  for (const [from, to] of [
    [a, d],
    [b, d],
    [b, e],
    [c, f],
    [d, g],
    [e, g],
    [f, h],
    [a, h]
  ])
    jira.link(from, "Blocks", to)
  jira.link(a, "Relates", b)
  const waves = [
    [a, b, c],
    [d, e, f],
    [g, h]
  ]
  const manage = (action, more) =>
    call("rick_wave_manager", { action, epic: ` ${jira.url}/browse/${epic.toLowerCase()} `, repo: checkout, ...more })

  const plan = await manage("plan")
  expect(plan).toMatchObject({ epic, title: "Checkout", waves: 3 })
  expect([1, 2, 3].map((n) => names(plan.tickets.filter(({ wave }) => wave === n)))).toEqual(waves)
  const reads = jira.requests.filter(({ path }) => path.includes("/issue/") && !path.endsWith(epic))
  expect(reads).toHaveLength(8)

  const { tickets: trial } = await manage("launch", { dry_run: true })
  expect(names(trial.filter(({ outcome }) => outcome === "would start"))).toEqual(waves[0])
  expect(started(await manage("launch", { wave: 2 }))).toEqual([])
  expect(await runs()).toEqual([])

  const earlier = []
  for (const wave of waves) {
    const launched = (await Promise.all([manage("launch"), manage("launch")])).flatMap(started)
    expect(names(launched)).toEqual(wave)
    const done = await Promise.all(launched.map(({ workflow_id }) => completed(workflow_id)))
    for (const run of done)
      expect(git(checkout, "ls-tree", "--name-only", run.base).split("\n")).toEqual(
        ["README.md", ...earlier].toSorted()
      )

    for (const key of wave) jira.ticket(key).status = "Done"
    expect(started(await manage("launch"))).toEqual([])
    expect(states(await manage("status"))[wave[0]]).toBe("in review")
    for (const [index, run] of done.entries()) pullOf(run).merge({ squash: index > 0 })
    earlier.push(...done.map(({ workflow_id }) => `${workflow_id}.txt`))
  }

  expect(await manage("launch")).toEqual({ tickets: [] })
  expect(await runs()).toHaveLength(8)
  expect(Object.values(states(await manage("status")))).toEqual(Array(8).fill("merged"))
  const { pull_requests } = await manage("pr_links")
  expect(pull_requests.map(({ pr_url }) => pr_url).toSorted()).toEqual(repo.pulls.map(({ url }) => url).toSorted())
}, 180_000)

it("does the same for sub-issues, from the command line too, with another workflow", async () => {
  const { call, checkout, completed, pullOf, repo, user } = await trackerTeam()
  const parent = repo.issue({ title: "Checkout" })
  const outside = repo.issue({ title: "Upgrade", state: "closed" })
  const upgrade = repo.commit("upgrade", { "up.txt": "up\n" })
  const byHand = repo.pull({ head: "upgrade", body: `Fixes #${outside.number}` })
  const first = repo.issue({ title: "Cart", parent, blockedBy: [outside] })
  const second = repo.issue({ title: "Pay", body: "By card only", parent, blockedBy: [first] })
  const rick = (...args) => user.rick(["waves", ...args], { cwd: checkout })
  const launch = async (more) =>
    started(await call("rick_wave_manager", { action: "launch", epic: parent.url, ...more }))

  expect((await rick("plan", "acme/shop#1")).stdout).toMatch(
    /^1 +acme\/shop#4 +blocked +acme\/shop#2 +Cart\n2 .*\noutside +acme\/shop#2 +in review/m
  )
  expect(await launch()).toEqual([])
  byHand.merge()
  const [one] = await launch()
  const cart = await completed(one.workflow_id)
  expect(cart).toMatchObject({ dag: "github-dev", ticket: `acme/shop#${first.number}` })
  expect(git(checkout, "rev-list", cart.base)).toContain(upgrade)

  const merged = pullOf(cart).merge({ squash: true })
  const [two] = started((await rick("launch", parent.url, "--dag", "develop-only", "--json")).json())
  const pay = await completed(two.workflow_id)
  expect(pay).toMatchObject({ dag: "develop-only", ticket: `acme/shop#${second.number}`, base: merged, pr_url: null })
  expect(git(checkout, "log", "-1", pay.commit)).toContain("By card only")
  expect((await rick("status", "acme/shop#1")).stdout).toContain(`Merge ${pay.branch}.`)

  git(checkout, "push", "origin", `${pay.commit}:trunk`)
  expect(Object.values(states((await rick("acme/shop#1", "--json")).json()))).toEqual(Array(3).fill("merged"))
  expect(await launch()).toEqual([])
}, 120_000)

it("reports a refused ticket and a failed run, starts the rest, and cleans up", async () => {
  const { call, checkout, completed, ended, jira, runs, user } = await trackerTeam()
  git(checkout, "remote", "remove", "origin")
  const epic = jira.add({ type: "Epic" })
  const add = (more) => jira.add({ parent: epic, labels: ["repo:shop"], ...more })
  const [lost, failing, fine, later] = [
    add({ labels: ["repo:gone"] }),
    add({ summary: "It cannot be done" }),
    add(),
    add()
  ]
  add({ status: "Done" })
  jira.link(fine, "Blocks", later)
  const manage = (action, more) => call("rick_wave_manager", { action, epic, ...more })
  const { workflow_id } = await call("rick_run_workflow", { ticket: failing })
  const failed = await ended(workflow_id)
  expect(failed.status).toBe("failed")

  const { tickets } = await manage("launch")
  expect(tickets).toMatchObject([
    { ticket: lost, outcome: "refused", detail: expect.stringContaining("repo:gone") },
    { ticket: fine, outcome: "started" },
    { ticket: failing, outcome: "skipped", detail: expect.stringContaining(`rick retry ${workflow_id.slice(0, 8)}`) },
    { ticket: later, outcome: "skipped", detail: expect.stringContaining(fine) }
  ])
  const { branch } = await completed(started({ tickets })[0].workflow_id)
  expect(states(await manage("status"))).toMatchObject({ [fine]: "unmerged", [later]: "blocked" })
  git(checkout, "merge", "--ff-only", branch)
  expect(states(await manage("status"))).toMatchObject({ [fine]: "merged", [later]: "ready" })
  expect((await user.rick(["waves", "launch", epic, "--dry-run"])).code).toBe(1)
  expect(await runs()).toHaveLength(2)

  await manage("cleanup", { dry_run: true })
  expect(existsSync(failed.workspace)).toBe(true)
  expect((await manage("cleanup")).workspaces).toEqual([{ ticket: failing, workflow_id, kept: null }])
  expect(existsSync(failed.workspace)).toBe(false)
}, 120_000)

it("draws an epic whatever its titles hold, pages a large one, and refuses what it cannot plan", async () => {
  const { call, checkout, jira } = await trackerTeam()
  const epic = jira.add({ type: "Epic" })
  const [a, b] = ['x"] --> evil["`y` | <b>', "Plain"].map((summary) => jira.add({ summary, parent: epic }))
  const outside = jira.add({ project: "OPS" })
  jira.link(a, "Blocks", b)
  jira.link(outside, "Blocks", a)
  const plan = (more) => call("rick_wave_manager", { action: "plan", epic, ...more })

  const { mermaid, table } = await call("rick_project_sync", { epic })
  const lines = mermaid.split("\n").map((line) => line.trim().replace(/"[^"`]*"/, "LABEL"))
  expect(lines).toEqual(["flowchart LR", "0[LABEL]", "1[LABEL]", "2(LABEL)", "2 --> 0", "0 --> 1"])
  expect(table.split("\n").map((row) => row.split(/(?<!\\)\|/).length)).toEqual(Array(5).fill(8))

  expect(await plan({ wave: 3 })).toContain("Choose from 1 to 2.")
  expect(await plan({ epic: "the checkout" })).toContain("is not an epic")
  expect(await plan({ epic: a })).toContain("has no children")
  expect(await plan({ epic: `https://other.invalid/browse/${epic}` })).toContain("Correct JIRA_URL.")
  jira.ticket(outside).status = "Done"
  jira.answerNext(`${outside}/remotelink`, { status: 403, body: {} })
  expect(states(await plan())).toEqual({ [outside]: "unknown", [a]: "blocked", [b]: "blocked" })
  expect(states(await plan())).toEqual({ [outside]: "done", [a]: "ready", [b]: "blocked" })
  jira.link(b, "Blocks", outside)
  expect(await plan({ action: "launch" })).toContain(`cycle: ${a} blocks ${b} blocks ${outside} blocks ${a}.`)

  const large = jira.add({ type: "Epic" })
  for (let n = 0; n < 150; n++) jira.add({ summary: "word ".repeat(30), parent: large })
  const first = await plan({ epic: large })
  expect(JSON.stringify(first).length).toBeLessThan(40_000)
  const rest = await plan({ epic: large, offset: first.next_offset })
  expect(new Set(names([...first.tickets, ...rest.tickets])).size).toBe(150)

  writeFiles(checkout, { ".rick/config.yaml": "width: 2\ntriggers:\n  ci_fix: true\n" })
  expect(await call("rick_run_workflow", { prompt: "Do it", repo: checkout })).toMatch(
    /config\.yaml:2: A project cannot set triggers\. Move them to .*\.config\/rick\/config\.yaml/
  )
}, 120_000)

it("answers in time when the tracker is slow, and goes on starting", async () => {
  // The call's deadline of about 42 s comes after 2 s.
  const folder = scratch()
  writeFiles(folder, {
    "hurry.mjs": `const later = setTimeout
globalThis.setTimeout = (act, ms, ...rest) => later(act, ms > 40_000 && ms <= 42_000 ? ms - 40_000 : ms, ...rest)`
  })
  const { call, jira, runs } = await trackerTeam({ NODE_OPTIONS: `--import=${folder}/hurry.mjs` })
  const epic = jira.add({ type: "Epic" })
  const ticket = jira.add({ parent: epic, labels: ["repo:shop"] })
  const delay = (key) => jira.answerNext(new RegExp(`/issue/${key}$`), { status: 429, headers: { "retry-after": "3" } })
  const launch = () => call("rick_wave_manager", { action: "launch", epic })

  delay(epic)
  expect(await launch()).toContain("took too long")
  delay(ticket)
  expect((await launch()).tickets).toMatchObject([{ ticket, outcome: "starting" }])
  await vi.waitUntil(async () => (await runs()).length === 1, { timeout: 30_000, interval: 200 })
}, 60_000)
