// The built binary, as a new user meets it.
import { existsSync, mkdirSync, renameSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, it } from "vitest"
import { DEVELOP, setUp, until } from "../../support/cliUser.ts"
import { git, makeRepo, writeFiles } from "../../support/scratch.ts"
import { newUser } from "../../support/user.ts"

it("runs a task, and every way of looking at it agrees", async () => {
  const { repo, rick } = setUp()
  const run = await rick(["run", "-", "--ticket", "T-1", "--source", "chat"], {
    input: "Fix a\n",
    cwd: join(repo, "src")
  })
  expect(run.code).toBe(0)
  expect(run.stderr).toMatch(/✓ developer .* Edited it/)
  expect(run.stdout).toMatch(/completed[^]*on branch rick\/t-1-fix-a[^]*a\.txt \| 2[^]*git merge rick\/t-1-fix-a/)

  const status = await until(async () =>
    (await rick(["status", "--json"])).json().find(({ workspace }) => workspace === null)
  )
  const id = status.workflow_id.slice(0, 6)
  expect(status).toMatchObject({
    dag: "workspace-dev",
    status: "completed",
    waiting_on: null,
    pr_url: null,
    commit: git(repo, "rev-parse", status.branch)
  })
  const [one, waited, events, logs, prompts, diff, found, missed] = await Promise.all([
    rick(["--json", "status", id]),
    rick(["wait", id, "--json"]),
    rick(["events", id, "--json"]),
    rick(["logs", id, "-f"]),
    rick(["logs", id, "developer", "--prompts", "--json"]),
    rick(["diff", id]),
    rick(["find", "ticket", "t-1"]),
    rick(["find", "source", "mail", "--json"])
  ])
  expect([one.json(), waited.json(), missed.json()]).toEqual([status, status, []])
  const stream = events.stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
  expect(stream.map(({ version }) => version)).toEqual(stream.map((_, index) => index + 1))
  expect(stream.at(-2)).toMatchObject({ type: "workflow.completed", correlation_id: status.workflow_id })
  expect(logs.stdout).toMatch(/── quality-gate, round 1\n\$ echo tests ran\ntests ran/)
  expect(prompts.json().map(({ kind }) => kind)).toEqual(["prompt", "output"])
  expect(diff.stdout).toMatch(/-start\n\+round 1\n$/)
  expect(found.stdout).toMatch(new RegExp(`${id}\\w+ +completed +workspace-dev .* Fix a`))
})

it("refuses bad input with the cause and the fix, before any agent starts", async () => {
  const { calls, repo, rick, root } = setUp()
  const empty = join(root, "empty")
  mkdirSync(empty)
  git(empty, "init")
  const project = (name, files) => writeFiles(makeRepo(join(root, name)), files)
  const cases = [
    [["run", "x"], root, /is not a git repository. Run `git init`/],
    [["run", "x"], empty, /has no commits. Make a first commit/],
    [["run", "x", "--repo", "nowhere"], repo, /There is no directory .*nowhere/],
    [["run", " "], repo, /The prompt is empty/],
    [["run", "x", "--dag", "workspace-deb"], repo, /no workflow "workspace-deb". Did you mean "workspace-dev"/],
    [["run", "x", "--base=--output=x"], repo, /is not a commit/],
    [["run", "x", "--branch", "a..b"], repo, /cannot be the name of a git branch/],
    [["run", "x", "--backend", "claude"], repo, /Cannot start: .*claude.* Install it .*\(found: script\)/],
    [["run", "x", "--backend", "scrpit"], repo, /Did you mean "script"/],
    [
      ["run", "x"],
      project("a", { ".rick/config.yaml": "setup: x\ncheks: {}" }),
      /config.yaml:2: Unknown key "cheks". The nearest is "checks"/
    ],
    [["run", "x"], project("b", { ".rick/workflows/mine.yaml": "id: workspace-dev\nsteps: [" }), /mine.yaml:2: /],
    [["run", "x"], project("c", { ".rick/config.yaml": "checks: {}" }), /no tests or other checks .* Add `checks:/],
    [["run", "x"], project("d", { ".rick/config.yaml": "copy: [../calls]" }), /not one of the repository's files/],
    [["run", "x"], project("e", { ".rick/config.yaml": Buffer.from("\uFEFFsetup: x", "utf16le") }), /saved as UTF-8/],
    [["status", "zzz"], repo, /There is no run "zzz"/],
    [["find", "status", "done"], repo, /not a status/],
    [["cancle"], repo, /no command "cancle". Did you mean "cancel"/],
    [["serve", "--addr", "here"], repo, /not an address/]
  ]
  for (const [args, cwd, message] of cases) {
    const result = await rick([...args, "--json"], { cwd })
    expect([result.code, result.stderr, result.json().error], args.join(" ")).toEqual([
      2,
      expect.stringMatching(message),
      expect.stringMatching(message)
    ])
  }
  expect([calls(), (await rick(["status", "--json"])).json()]).toEqual([[], []])
})

it("runs a project's own workflow, with its persona, command and approval", async () => {
  const { repo, rick, root } = setUp(`[ $RICK_STEP != style ] || grep -q "house style" || exit 1\n${DEVELOP}`)
  writeFiles(repo, {
    ".rick/personas/docs-reviewer.md": "Check the house style.",
    ".rick/workflows/docs.yaml": [
      "id: docs-dev",
      "description: Change the docs",
      "steps:",
      "  workspace:",
      "  developer: { after: workspace }",
      "  style: { after: [developer], persona: docs-reviewer, feedback_to: developer }",
      "  links: { after: [developer], run: grep 2 a.txt, feedback_to: developer }",
      "  committer: { after: [style, links], approve: true }"
    ].join("\r\n"),
    "bad.yaml": "id: bad\nsteps:\n  workspace: {}\n  style: { persona: nobody }\n"
  })
  expect((await rick(["workflows"])).stdout).toMatch(/develop-only .*\ndocs-dev +Change the docs\ngithub-dev/)
  expect((await rick(["workflows", "show", "docs-dev"])).stdout).toContain(
    "workspace > developer > (style, links) > committer"
  )
  expect(await rick(["workflows", "validate", ".rick/workflows/docs.yaml"])).toMatchObject({ code: 0 })
  expect(await rick(["workflows", "validate", "bad.yaml"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/bad.yaml:4: There is no persona "nobody"/)
  })

  const paused = await rick(["run", "Docs", "--dag", "docs-dev", "--repo", repo, "--json"], { cwd: root })
  const { round, waiting_on, workflow_id } = paused.json()
  expect([paused.code, round, waiting_on]).toEqual([3, 2, expect.stringContaining("rick approve")])
  expect((await rick(["guide", workflow_id, "Shorter"])).stdout).toContain("No agent is left to read")
  await rick(["reject", workflow_id, "--reason", "Not today"])
  expect(await rick(["wait", workflow_id])).toMatchObject({ code: 1, stdout: expect.stringContaining("Not today") })
  await rick(["retry", workflow_id])
  await rick(["approve", workflow_id])
  expect((await rick(["wait", workflow_id])).code).toBe(0)

  renameSync(repo, `${repo} moved`)
  expect((await rick(["diff", workflow_id], { cwd: root })).stderr).toMatch(/no longer at .*Move it back/)
})

it("finds a repository by name, and applies one caller's variables to that caller alone", async () => {
  const { home, repo, rick, root } = setUp()
  writeFiles(home, { ".config/rick/env": `RICK_REPOS_PATH="${dirname(repo)}"` })
  await rick(["status"], { env: { RICK_DISABLE_QUALITY_GATE: "1", GIT_AUTHOR_NAME: "First" } })
  const hasGate = async (env) =>
    (await rick(["run", "x", "--repo", "my project", "--json"], { cwd: root, env }))
      .json()
      .steps.some(({ id }) => id === "quality-gate")
  expect([await hasGate({ RICK_DISABLE_QUALITY_GATE: "1", GIT_AUTHOR_NAME: "Second" }), await hasGate({})]).toEqual([
    false,
    true
  ])
  expect(git(repo, "for-each-ref", "--format=%(authorname)", "refs/heads/rick")).toBe("Second\nTest")
})

it("shows the demo with no agent, sandbox or git identity", async () => {
  const user = newUser()
  const bin = writeFiles(join(user.root, "bin"), { bwrap: "#!/bin/sh\nexit 1\n" })
  const { code, stderr, stdout } = await user.rick(["demo"], {
    env: { PATH: `${bin}:${user.env.PATH}`, TMPDIR: user.root }
  })
  expect(stderr).toMatch(
    /agents are scripted[^]*✗ reviewer[^]*✓ reviewer[^]*✓ quality-gate[^]*Rick-Passed: quality-gate[^]*\[\.\.\.numbers\]\.sort\(\(a, b\)/
  )
  expect([code, stdout, existsSync(user.env.RICK_HOME)]).toEqual([
    0,
    expect.stringMatching(/Commit \w{8} on branch/),
    false
  ])
})
