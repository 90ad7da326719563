import { once } from "node:events"
import { rmSync } from "node:fs"
import { join } from "node:path"
import { expect, it, vi } from "vitest"
import { writeFiles } from "../../support/scratch.ts"
import { newUser } from "../../support/user.ts"
import { trackerTeam } from "../support/trackerTeam.ts"

const until = (isSo) => vi.waitUntil(isSo, { timeout: 60_000, interval: 100 })

/** Waits until a whole poll has come and gone. */
const polled = (fake, isPoll) => {
  const count = () => fake.requests.filter(isPoll).length
  const before = count()
  return until(() => count() >= before + 2)
}

it("starts runs for a JQL query, a few at a time, through refusals and failures", async () => {
  const { call, completed, configure, github, jira, runs, server, user } = await trackerTeam()
  const lost = jira.add({ labels: ["rick", "repo:gone"] })
  const keys = [1, 2, 3].map(() => jira.add({ labels: ["rick", "repo:shop"] }))
  jira.add({ labels: ["repo:shop"] })
  const isPoll = ({ body, path, query }) => path.includes("/search") && !(body ?? query).nextPageToken
  expect(await runs()).toEqual([])
  expect([...jira.requests, ...github.requests]).toEqual([])

  writeFiles(user.root, { hold: "" })
  jira.answerNext("/search", { status: 400, body: { errorMessages: ["Search is broken"] } })
  configure({ triggers: { interval: "1s", max_runs: 2, jira: { jql: "labels = rick ORDER BY created ASC" } } })
  await until(async () => (await runs()).length === 2)
  // The other poller keeps the same pace, and shows that polls have passed with no room.
  const triggers = { interval: "1s", max_runs: 2, jira: [{ jql: "labels = rick ORDER BY created ASC" }] }
  github.repo("acme/quiet")
  configure({ triggers: { ...triggers, github: [{ issues: "acme/quiet", label: "rick" }] } })
  await polled(github, () => true)
  expect((await runs()).map(({ ticket }) => ticket)).toEqual(keys.slice(0, 2))

  rmSync(join(user.root, "hold"))
  await until(async () => (await runs()).length === 3)
  for (const { workflow_id } of await runs()) expect((await completed(workflow_id)).dag).toBe("jira-dev")
  await polled(jira, isPoll)
  expect((await runs()).map(({ ticket }) => ticket)).toEqual(keys)
  expect(server.output.stderr.split(`could not start ${lost}`)).toHaveLength(2)
  expect(server.output.stderr.split("Search is broken")).toHaveLength(2)

  configure({ triggers: { ...triggers, jira: [{ jql: `key = ${keys[0]}`, dag: "jira-qa-steps" }] } })
  await until(async () => (await runs()).length === 4)
  expect((await runs())[3]).toMatchObject({ dag: "jira-qa-steps", ticket: keys[0] })
  expect(await call("rick_workflow_inspect", { ticket: lost })).toMatchObject({ list: [] })
}, 120_000)

it("starts a run for a GitHub label, and fixes its failing CI twice at most", async () => {
  const { call, checkout, completed, configure, github, pullOf, repo, runs, user } = await trackerTeam()
  repo.issue({ title: "Not this one" })
  const issue = repo.issue({ title: "Add a cart", labels: ["rick"] })
  repo.check(repo.commit("theirs", { "b.txt": "b\n" }), { conclusion: "failure" })
  const theirs = repo.pull({ head: "theirs" })
  await completed((await call("rick_run_workflow", { dag: "pr-review", source: theirs.url })).workflow_id)
  const triggers = { interval: "1s", github: [{ issues: repo.url, label: "rick", repo: checkout }], ci_fix: true }
  configure({ triggers })
  const isPoll = ({ path }) => path.endsWith("/shop/issues")
  const nth = async (n) => until(async () => (await runs())[n])
  const staysAt = async (count) => {
    await polled(github, isPoll)
    expect(await runs()).toHaveLength(count)
  }

  const run = await completed((await nth(1)).workflow_id)
  expect(run).toMatchObject({ dag: "github-dev", ticket: `acme/shop#${issue.number}` })
  const pull = pullOf(run)
  const slow = repo.check(pull.sha(), { name: "slow", conclusion: null })
  repo.check(pull.sha(), { conclusion: "failure", log: "1 failed" })
  await staysAt(2)
  expect(github.requests.findLast((request) => isPoll(request) && request.status).status).toBe(304)

  writeFiles(user.root, { hold: "" })
  const followUp = await call("rick_workflow_control", {
    workflow_id: run.workflow_id,
    action: "inject_guidance",
    content: "One more thing"
  })
  slow.conclusion = "success"
  await staysAt(3)
  await call("rick_workflow_control", { workflow_id: followUp.workflow_id, action: "cancel" })

  const first = await nth(3)
  expect(first.dag).toBe("ci-fix")
  await call("rick_workflow_control", { workflow_id: first.workflow_id, action: "cancel" })
  await staysAt(4)

  rmSync(join(user.root, "hold"))
  repo.check(repo.commit(pull.head, { "c.txt": "c\n" }), { conclusion: "failure", log: "1 failed" })
  const second = await completed((await nth(4)).workflow_id)
  expect(second).toMatchObject({ dag: "ci-fix", commit: pull.sha() })
  repo.check(pull.sha(), { conclusion: "failure", log: "1 failed" })
  await staysAt(5)
}, 120_000)

it("keeps an on-demand server up while it has triggers", async () => {
  const user = newUser()
  // Each of the server's looks at whether it is idle comes at once, with the clock moved on as if it had waited.
  writeFiles(user.root, {
    "hurry.mjs": `const [now, later] = [Date.now, setTimeout]
let skipped = 0
Date.now = () => now() + skipped
globalThis.setTimeout = (act, ms, ...rest) =>
  ms === 30_000 ? later(() => (console.error("skipped", (skipped += ms) / 60_000), act()), 5) : later(act, ms, ...rest)`
  })
  user.configure({ triggers: { ci_fix: true } })
  const env = { NODE_OPTIONS: `--import=${join(user.root, "hurry.mjs")}` }
  const { child, done, output } = user.start(["serve", "--addr", ":0", "--on-demand"], { env })
  await once(child.stdout, "data")
  await until(() => output.stderr.includes("skipped 60\n") || child.exitCode !== null)
  expect(child.exitCode).toBeNull()
  user.configure({})
  expect((await done).code).toBe(0)
})
