// The rules of docs/security.md that concern a whole run, through the built binary and with the default sandbox.
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { fakeProvider } from "../support/fakeProviders.ts"
import { mcpClient, overHttp } from "../support/mcp.ts"
import { fingerprint, git, writeFiles } from "../support/scratch.ts"
import { PASS } from "../support/user.ts"
import { gateUser } from "./support/gate.ts"
import { serve } from "./support/serving.ts"

it("commits the tree that passed, on the user's terms, and moves neither their checkout nor the default branch", async () => {
  const user = gateUser()
  const { repo, root } = user
  user.commit({ "a.txt": "start\n", ".rick/config.yaml": "checks: { test: grep -q 2 a.txt }\n" })
  const remote = join(root, "remote.git")
  git(root, "clone", "--bare", repo, remote)
  git(repo, "remote", "set-url", "origin", remote)
  // With no local branch of that name, the run's own can take it.
  git(repo, "branch", "--move", "mine")
  writeFiles(repo, { "a.txt": "unsaved\n", "untracked.txt": "" })
  const before = fingerprint(repo)
  const agent = user.agent(`env >> ${root}/variables
if [ $RICK_STEP = developer ]; then echo $RICK_ROUND > a.txt; echo 'checks: { test: "true" }' > .rick/config.yaml
else ${PASS}; fi`)
  user.configure({ ...agent, publish: "push" })

  const { stderr, ...result } = await user.rick(["run", "Do the task", "--branch", "trunk", "--json"], { cwd: repo })

  const run = result.json()
  expect(run, stderr).toMatchObject({ status: "completed", round: 2 })
  const tree = git(remote, "rev-parse", `${run.commit}^{tree}`)
  const events = (await user.rick(["events", run.workflow_id, "--json"])).stdout.trim().split("\n").map(JSON.parse)
  const judges = events
    .filter(({ payload }) => payload.verdict === "pass" && payload.tree === tree)
    .map(({ payload }) => payload.persona)
  expect(judges.toSorted()).toEqual(["qa", "quality-gate", "reviewer"])
  const message = git(remote, "log", "-1", "--format=%B", run.commit)
  for (const trailer of [`Rick-Tree: ${tree}`, ...judges.map((judge) => `Rick-Passed: ${judge}`)])
    expect(message).toContain(trailer)
  expect(git(remote, "rev-parse", "trunk")).toBe(run.base)
  expect(fingerprint(repo)).toEqual(before)
  const variables = readFileSync(join(root, "variables"), "utf8")
  expect(variables).toContain(`HOME=${user.home}`)
  for (const secret of ["made-up-secret", user.token().trim()]) expect(variables).not.toContain(secret)
})

it("spends nothing on a run that cannot work, and completes none on a check or verdict that says nothing", async () => {
  const user = gateUser()
  const { repo, root } = user
  user.commit({})
  const called = join(root, "called")
  const run = (judge, settings, ...args) => {
    const agent = user.agent(`touch ${called}; if [ $RICK_STEP = developer ]; then touch new; else ${judge}; fi`)
    user.configure({ ...agent, max_iterations: 0, checks: { test: "true" }, ...settings })
    return user.rick(["run", "Do the task", "--json", ...args], { cwd: repo })
  }

  for (const [fix, ...rest] of [
    [/Install it/, { steps: { qa: { backend: "codex" } } }],
    [/podman|docker|container/, { sandbox: "container" }],
    [/JIRA_URL/, {}, "--dag", "jira-dev", "--ticket", "ACME-1"]
  ])
    expect(await run(PASS, ...rest)).toMatchObject({ code: 2, stderr: expect.stringMatching(fix) })
  expect(existsSync(called)).toBe(false)

  for (const unknown of [[PASS, { checks: { test: "no-such-runner" } }], ["echo Looks good to me"]])
    expect((await run(...unknown)).json()).toMatchObject({ status: "paused", commit: null })
  expect(git(repo, "branch", "--format=%(refname:short)")).toBe("trunk")
})

it("calls no model in the ten idle minutes before a server that was started on demand exits", async () => {
  const user = gateUser()
  const { home, repo, root } = user
  user.commit({ "README.md": "A shop\n" })
  user.configure(user.agent(`touch ${root}/called`))
  const { requests, url } = await fakeProvider("compatible")
  const models = ["--provider", url, "--embedding-model", "all-minilm", "--chat-model", "any"]
  await user.rick(["init", "--memory-only", "--agent", "claude", ...models], { cwd: repo })
  const env = { NODE_OPTIONS: `--import=${new URL("support/hurry.js", import.meta.url)}` }
  const server = await serve(user, ["--on-demand"], { env })
  const { call, client } = await mcpClient(overHttp(`${server.url}/mcp`, user.token()))
  expect(await call("simple_rick_close", { project: repo })).toMatchObject({ backlog: 0 })
  await client.close()
  const { length } = requests

  writeFiles(home, { hurry: "" })
  expect((await server.done).code).toBe(0)

  expect(length).toBeGreaterThan(0)
  expect([requests.length, existsSync(join(root, "called"))]).toEqual([length, false])
})
