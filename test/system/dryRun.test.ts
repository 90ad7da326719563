import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { expect, it } from "vitest"
import { fingerprint, git, makeRepo } from "../support/scratch.ts"
import { newUser, PASS } from "../support/user.ts"
import { trackerTeam } from "./support/trackerTeam.ts"

const setUp = (settings = {}) => {
  const user = newUser()
  const cwd = makeRepo(join(user.root, "shop"), { "README.md": "Shop" })
  const agent = user.agent(`cat > ${user.root}/$RICK_STEP.prompt; [ $RICK_STEP = developer ] && echo x > x; ${PASS}`)
  user.configure({ ...agent, sandbox: "host", ...settings })
  return { user, cwd, rick: (...args) => user.rick(args, { cwd }) }
}

it("shows what a run would do, and does none of it", async () => {
  const { cwd, rick, user } = setUp({
    setup: "touch installed",
    checks: { test: "make test" },
    steps: { reviewer: { model: "careful" } },
    publish: "push"
  })
  const remote = join(user.root, "remote.git")
  git(user.root, "clone", "--bare", cwd, remote)
  git(cwd, "remote", "add", "origin", remote)
  const state = () => [fingerprint(cwd), git(cwd, "for-each-ref"), git(remote, "for-each-ref")]
  const before = state()

  const { code, stdout } = await rick("run", "Add a basket", "--dry-run")
  expect(code).toBe(0)
  expect(stdout).toContain("developer > (reviewer, qa) > quality-gate > committer > publisher")
  expect(stdout).toMatch(/reviewer +script +careful/)
  expect(stdout).toMatch(/Setup +touch installed\nCheck test +make test/)
  expect(stdout).toMatch(/Checks run +unconfined \(sandbox: host\)/)
  expect(stdout).toContain("pushes a new branch to origin")
  expect(stdout).toMatch(/The prompt for qa[^]*Add a basket[^]*<what developer hands on>[^]*<the diff>/)

  expect((await rick("run", "Add a basket", "--dry-run", "--json")).json()).toMatchObject({
    repo: cwd,
    base: git(cwd, "rev-parse", "HEAD"),
    checks: { test: "make test" },
    publish: { remote: "origin", base: { branch: "trunk" } },
    agents: [{ step: "developer", backend: "script", model: null }, { model: "careful" }, { step: "qa" }]
  })

  expect(state()).toEqual(before)
  expect((await rick("status", "--json")).json()).toEqual([])
  expect(existsSync(join(user.root, "developer.prompt"))).toBe(false)
  expect(existsSync(join(user.env.RICK_HOME, "workspaces"))).toBe(false)
})

it("shows the prompt that the agent then gets, and refuses what a start refuses", async () => {
  const { rick, user } = setUp()
  const task = ["run", "Add a basket", "--dag", "develop-only", "--json"]
  const { agents } = (await rick(...task, "--dry-run")).json()
  expect((await rick(...task)).code).toBe(0)
  expect(readFileSync(join(user.root, "developer.prompt"), "utf8")).toBe(agents[0].prompt)

  // The project has no checks, which the default workflow needs.
  for (const mistake of [[], ["--dag", "develop-only", "--backend", "codex"], ["--base", "nowhere"]]) {
    const [dry, real] = await Promise.all([rick("run", "Go", ...mistake, "--dry-run"), rick("run", "Go", ...mistake)])
    expect([dry.code, dry.stderr]).toEqual([2, real.stderr])
  }
})

it("reads a ticket, and writes to neither tracker", async () => {
  const { checkout, configure, github, jira, runs, user } = await trackerTeam()
  configure({ jira: { statuses: { started: "In Progress" } } })
  const key = jira.add({ labels: ["repo:shop"] })
  const refs = () => [git(checkout, "for-each-ref"), git(checkout, "ls-remote", "origin")]
  const before = refs()

  const { agents, publish, subject, workflow } = (await user.rick(["run", key, "--dry-run", "--json"])).json()
  expect([workflow.id, publish.pull.repo]).toEqual(["jira-dev", "acme/shop"])
  expect(subject).toContain(key)
  expect(agents.map(({ step }) => step)).toEqual(["researcher", "architect", "developer", "reviewer", "qa"])
  expect(new Set([...jira.requests, ...github.requests].map(({ method }) => method))).toEqual(new Set(["GET"]))
  expect([refs(), await runs()]).toEqual([before, []])
})

it("prints the JSON Schemas, and the lines that point an editor to them", async () => {
  const { rick } = newUser()
  const lines = (await rick(["workflows", "schema"])).stdout.matchAll(/^# yaml-language-server: \$schema=(.*)$/gm)
  const [workflow, config] = [...lines].map(([, url]) => JSON.parse(readFileSync(fileURLToPath(url), "utf8")))
  expect([workflow.title, config.title]).toEqual(["Rick workflow", "Rick settings"])
  expect((await rick(["workflows", "schema", "config"])).json()).toEqual(config)
})
