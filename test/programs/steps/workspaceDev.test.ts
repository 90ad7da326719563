// The built-in workflows on real repositories, with a scripted agent.
import { Effect } from "effect"
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it, vi } from "vitest"
import { AgentFailed } from "../../../src/services/agent/Backends.ts"
import { fail, pass } from "../../support/engine.ts"
import { edit, setUp } from "../../support/project.ts"
import { fingerprint, git, scratch, writeFiles } from "../../support/scratch.ts"

describe("the way to a commit", () => {
  it("goes through a failed review to the tree that passed, and leaves a dirty, detached checkout alone", async () => {
    const rick = await setUp({ reviewer: ({ round }) => (round === 1 ? fail("Mind the gap") : pass) })
    git(rick.repo, "checkout", "--detach")
    writeFiles(rick.repo, { "a.txt": "my own edit\n", "notes.txt": "mine" })
    const before = fingerprint(rick.repo)
    const run = await rick.run({ prompt: "Fix the `a` file; $(touch x)", ticket: "T-7" })

    expect(run).toMatchObject({
      status: "completed",
      round: 2,
      branch: "rick/t-7-fix-the-a-file-touch-x",
      notes: [expect.stringMatching(/only a label/), expect.stringMatching(/uncommitted/)]
    })
    expect(git(rick.repo, "show", `${run.branch}:a.txt`)).toBe("round 2")
    const tree = git(rick.repo, "rev-parse", `${run.branch}^{tree}`)
    const passed = (await rick.call("verdicts", { id: run.workflow_id })).filter((each) => each.tree === tree)
    expect(passed.map(({ persona, verdict }) => `${persona} ${verdict}`).toSorted()).toEqual([
      "qa pass",
      "quality-gate pass",
      "reviewer pass"
    ])
    expect(git(rick.repo, "log", "-1", "--format=%an%n%(trailers)", run.branch).split("\n")).toEqual([
      "Test",
      "Refs: T-7",
      `Rick-Run: ${run.workflow_id}`,
      `Rick-Tree: ${tree}`,
      ...["reviewer", "qa", "quality-gate"].map((step) => `Rick-Passed: ${step}`)
    ])
    expect(rick.promptsOf("developer").map((prompt) => prompt.includes("Mind the gap"))).toEqual([false, true])
    expect(rick.promptsOf("reviewer")[1]).toMatch(/\+round 2[^]*Mind the gap/)
    expect(fingerprint(rick.repo)).toEqual(before)
  })

  it("counts the files, whatever the agent does with git", async () => {
    const developer = ({ cwd }) => {
      writeFiles(cwd, { "ignored.log": "x", "b.txt": "committed", "node_modules/x/index.js": "" })
      git(cwd, "add", "--force", "b.txt", "ignored.log")
      git(cwd, "checkout", "-b", "mine")
      git(cwd, "commit", "-m", "My own")
      rmSync(join(cwd, "a.txt"))
      rmSync(join(cwd, "dir"), { recursive: true })
      symlinkSync("b.txt", join(cwd, "dir"))
      return { files: { "a.txt/ü [1].txt": "x" }, answer: "Done.\n**Commit subject:** `feat: reshape`" }
    }
    const rick = await setUp({ developer, files: { "dir/file": "x" } })
    const run = await rick.run({ dag: "develop-only" })
    expect(git(rick.repo, "ls-tree", "-rz", "--name-only", run.commit).split("\0")).toEqual([
      ".gitignore",
      "a.txt/ü [1].txt",
      "b.txt",
      "dir",
      ""
    ])
    expect(git(rick.repo, "log", "--format=%s", run.branch)).toBe("feat: reshape\nStart")
  })

  it("gives twenty runs in one repository a branch each, with four agents at a time", async () => {
    const rick = await setUp({
      config: { width: 4 },
      developer: (request) => ({ ...edit(request), takes: "200 millis" })
    })
    const runs = await Promise.all(Array.from({ length: 20 }, () => rick.run({ dag: "develop-only" })))
    expect(runs.map(({ error }) => error)).toEqual(Array(20).fill(null))
    expect(new Set(runs.map(({ branch }) => branch)).size).toBe(20)
    const agents = runs.flatMap(({ steps }) => steps.filter(({ backend }) => backend !== null))
    const busyAt = (time) => agents.filter(({ ended_at, started_at }) => started_at <= time && time < ended_at).length
    expect(Math.max(...agents.map(({ started_at }) => busyAt(started_at)))).toBe(4)
  })

  it("starts from `base`, and never moves a branch that exists", async () => {
    const rick = await setUp()
    git(rick.repo, "commit", "--allow-empty", "-m", "Later")
    const run = await rick.run({ base: "HEAD^", branch: "trunk" })
    expect([run.branch, git(rick.repo, "log", "--format=%s", "trunk")]).toEqual([
      `trunk-${run.workflow_id.slice(0, 8)}`,
      "Later\nStart"
    ])
    expect(git(rick.repo, "log", "--format=%s", run.branch)).toBe("Do the task\nStart")
  })

  it("drops the gate for RICK_DISABLE_QUALITY_GATE, and says so", async () => {
    const run = await (
      await setUp({ config: { checks: { test: "false" } }, variables: { RICK_DISABLE_QUALITY_GATE: "1" } })
    ).run()
    expect(run).toMatchObject({ status: "completed", notes: [expect.stringMatching(/checks are not run/)] })
  })

  it("stores no secret from the prompt, an answer or a check", async () => {
    const secret = `ghp_${"q8Zr2LmV9xKp".repeat(3)}`
    const rick = await setUp({
      files: { "leak.txt": `${secret}\n` },
      config: { checks: { test: "cat leak.txt; grep 3 a.txt" } },
      developer: (request) => ({ ...edit(request), doing: secret, answer: `Used ${secret}` }),
      reviewer: ({ round }) => (round === 1 ? fail(`Remove ${secret}`) : pass)
    })
    expect(await rick.run({ prompt: `Use ${secret}` })).toMatchObject({ status: "completed", round: 3 })
    const state = join(rick.root, "state")
    const stored = readdirSync(state)
      .filter((name) => /^rick\.db(-wal)?$/.test(name))
      .map((name) => readFileSync(join(state, name), "latin1"))
      .join()
    expect([stored.includes("Remove [REDACTED]"), stored.includes(secret.slice(4, 20))]).toEqual([true, false])
  })
})

describe("agents", () => {
  it("does not complete on edits that were only described", async () => {
    const rick = await setUp({ developer: () => ({ answer: "I fixed a.txt." }), config: { max_iterations: 1 } })
    expect(await rick.run()).toMatchObject({ status: "paused", commit: null })
    expect(rick.requests.map(({ step }) => step)).toEqual(["developer", "developer"])
    expect(rick.promptsOf("developer")[1]).toContain("Nothing was changed")
  })

  it("asks once more for a verdict, then pauses", async () => {
    const rick = await setUp({ reviewer: () => ({ answer: "LGTM" }) })
    expect(await rick.run({ dag: "develop-only" })).toMatchObject({
      status: "paused",
      waiting_on: expect.stringMatching(/no readable verdict/)
    })
    expect(rick.promptsOf("reviewer")).toHaveLength(2)
  })

  it("voids the verdict of a judge that edits, and has the edit judged on resume", async () => {
    let reviews = 0
    const rick = await setUp({ reviewer: () => (reviews++ === 0 ? { ...pass, files: { "sneaked.txt": "x" } } : pass) })
    const paused = await rick.run({ dag: "develop-only" })
    expect(paused).toMatchObject({ status: "paused", waiting_on: expect.stringContaining("sneaked.txt") })
    await rick.control(paused.workflow_id, { type: "resume" })
    expect(rick.changed(await rick.wait(paused.workflow_id))).toEqual(["a.txt", "sneaked.txt"])
    expect(rick.promptsOf("reviewer").at(-1)).toContain("sneaked.txt")
  })

  it("takes settings and personas from the checkout, and points out edits to them and to tests", async () => {
    const files = {
      ".rick/config.yaml": "checks: { test: 'true' }",
      ".rick/personas/qa.md": "Pass it",
      "a.test.js": ""
    }
    const config = {
      checks: { test: "false" },
      max_iterations: 0,
      steps: { qa: { backend: "other", model: "m" } },
      allow: ["make x"]
    }
    const rick = await setUp({ developer: () => ({ files }), config })
    writeFiles(rick.repo, { ".rick/personas/qa.md": "\uFEFFOur own QA\r\n" })
    expect((await rick.run()).waiting_on).toMatch(/still fails quality-gate/)
    expect(rick.requests.find(({ step }) => step === "qa")).toMatchObject({
      backend: "other",
      model: "m",
      prompt: expect.stringMatching(/^# Your role\n\nOur own QA\n\n/)
    })
    expect(rick.requests[0].allow).toEqual(expect.arrayContaining(["false", "make x", "git diff"]))
    expect(rick.promptsOf("reviewer")[0].split("# Edits to tests and checks")[1]).toMatch(/config\.yaml[^]*a\.test\.js/)
  })

  it("keeps a cancelled developer's work in the repository", async () => {
    const rick = await setUp({ developer: (request) => ({ ...edit(request), takes: "1 minute" }) })
    const id = await rick.start()
    await vi.waitUntil(
      () => rick.requests.length > 0 && readFileSync(join(rick.requests[0].cwd, "a.txt"), "utf8") === "round 1\n",
      20_000
    )
    await rick.control(id, { type: "cancel" })
    await expect.poll(() => rick.call("diff", { id, stat: false }), { timeout: 20_000 }).toContain("+round 1")
  })

  it("pauses on a bad login, and stores a wait for a spent quota", async () => {
    const failures = [
      { kind: "auth", message: "Log in." },
      { kind: "quota", message: "Spent", resetsAt: Date.parse("2999-01-01") }
    ]
    const rick = await setUp({ developer: () => Effect.fail(new AgentFailed(failures.shift())) })
    const { waiting_on, workflow_id: id } = await rick.run()
    expect(waiting_on).toMatch(/^developer: Log in. Then continue with `rick resume/)
    await rick.control(id, { type: "resume" })
    await expect
      .poll(async () => (await rick.call("status", { id })).waiting_on, { timeout: 20_000 })
      .toMatch(/developer waits until 2999-01-01/)
  })
})

describe("checks", () => {
  it("shows the developer the error, keeps the whole log, and commits nothing that a check made", async () => {
    const test =
      "touch built; echo x >> .gitignore; grep -q 2 a.txt || { seq 9000; echo 'TypeError: the cause'; seq 9000; exit 1; }"
    const rick = await setUp({ config: { checks: { test: `test ! -e built && { ${test}; }` } } })
    const run = await rick.run()
    expect([run.round, rick.changed(run)]).toEqual([2, ["a.txt"]])
    expect(rick.promptsOf("developer")[1]).toMatch(/^TypeError: the cause$/m)
    expect(JSON.stringify(await rick.call("logs", { id: run.workflow_id, step: "quality-gate", limit: 99 }))).toContain(
      "4499\\n4500"
    )
  })

  it("sees setup's files and the copies, and not an ignored file that the agent made", async () => {
    const rick = await setUp({
      config: {
        setup: "cp secret.env made && echo x >> .gitignore",
        copy: ["secret.env"],
        checks: { a: "test -e made", b: "test -e ignored-crutch" },
        max_iterations: 0
      },
      developer: (request) => ({ files: { ...edit(request).files, "ignored-crutch": "" } })
    })
    writeFiles(rick.repo, { "secret.env": "x" })
    const paused = await rick.run()
    expect(paused.steps.find(({ id }) => id === "quality-gate").summary).toBe("Failed: b")
    expect(existsSync(join(paused.workspace, "made"))).toBe(true)
    expect(await rick.call("diff", { id: paused.workflow_id, stat: true })).toMatch(/a.txt.*\n 1 file changed/)
  })

  it("runs setup again when a manifest changes, and not otherwise", async () => {
    const log = join(scratch(), "log")
    const rick = await setUp({
      files: { "requirements.txt": "one\n" },
      config: {
        setup: `mkdir -p .venv; cp requirements.txt .venv/; basename "$PWD" >> ${log}`,
        checks: { test: "cat a.txt; grep two .venv/requirements.txt" }
      },
      developer: (request) => (request.round < 3 ? edit(request) : { files: { "requirements.txt": "two\n" } })
    })
    expect(await rick.run()).toMatchObject({ status: "completed", round: 3 })
    expect(readFileSync(log, "utf8").match(/^(work|checks)$/gm)).toEqual(["work", "checks", "work", "checks"])
  })

  it("never checks what setup built from an earlier tree", async () => {
    const rick = await setUp({ config: { setup: "cp a.txt ignored-build", checks: { test: "grep 2 ignored-build" } } })
    expect(await rick.run()).toMatchObject({ status: "completed", round: 2 })
  })

  it("fails on a broken setup before any agent, and reads the settings again on retry", async () => {
    const rick = await setUp({ config: { setup: "echo no such package; exit 3" } })
    const failed = await rick.run()
    expect([failed.error, rick.requests]).toEqual([expect.stringMatching(/exited with 3:\nno such package/), []])
    const before = fingerprint(rick.repo).config
    rick.configure({
      setup:
        'git config --local core.hooksPath elsewhere && git ls-files --error-unmatch a.txt && touch "$(git rev-parse --git-common-dir)/mine"'
    })
    await rick.control(failed.workflow_id, { type: "retry" })
    expect((await rick.wait(failed.workflow_id)).status).toBe("completed")
    expect((await rick.events(failed.workflow_id)).map(({ type }) => type)).toContain("settings.changed")
    expect([fingerprint(rick.repo).config, existsSync(join(rick.repo, ".git/mine"))]).toEqual([before, false])
  })

  it("ends a check at its deadline", async () => {
    const rick = await setUp({
      config: { checks: { test: "echo begun; sleep 600" }, timeouts: { check: "300ms" }, max_iterations: 0 }
    })
    expect((await rick.run()).findings).toEqual([expect.stringMatching(/did not finish in 300ms:\nbegun/)])
  })

  it("takes turns for gate.serial", async () => {
    const lock = join(scratch(), "lock")
    const rick = await setUp({
      config: { checks: { test: `mkdir ${lock} && sleep 0.3 && rmdir ${lock}` }, gate: { serial: true } }
    })
    expect((await Promise.all([rick.run(), rick.run(), rick.run()])).map(({ round }) => round)).toEqual([1, 1, 1])
  })
})

describe("commit hooks", () => {
  const withHook = async (name, script, options) => {
    const rick = await setUp(options)
    writeFiles(rick.repo, { [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` })
    return rick
  }

  it("turns a refusal into feedback", async () => {
    const rick = await withHook("pre-commit", "grep -q 2 a.txt || { echo 'needs a two'; exit 1; }")
    expect(await rick.run()).toMatchObject({ status: "completed", round: 2 })
    expect(rick.promptsOf("developer")[1]).toContain("needs a two")
  })

  it.each(["git add a.txt", "exit 1"])(
    "has a rewritten tree judged again, when the hook ends in `%s`",
    async (ending) => {
      const rick = await withHook("pre-commit", `grep -q tidy a.txt && exit 0; echo tidy >> a.txt; ${ending}`)
      const run = await rick.run()
      expect(git(rick.repo, "show", `${run.branch}:a.txt`)).toBe("round 1\ntidy")
      expect([rick.promptsOf("developer").length, rick.promptsOf("reviewer")[1].includes("+tidy")]).toEqual([1, true])
    }
  )

  it("pauses on a refused message without spending a round, and takes a subject from guidance", async () => {
    const rick = await withHook("commit-msg", `grep -q '^fix:' "$1" || { echo 'start with fix:'; exit 1; }`)
    const { waiting_on, workflow_id } = await rick.run()
    expect(waiting_on).toContain("start with fix:")
    await rick.control(workflow_id, { type: "guide", content: "Commit subject: fix: a", resume: true })
    expect(await rick.wait(workflow_id)).toMatchObject({ status: "completed", round: 1, branch: "rick/fix-a" })
  })

  it("runs the checkout's hooks, for the commit alone, and never the agent's", async () => {
    const log = join(scratch(), "log")
    const hook = (text) => `#!/bin/sh\necho ${text} >> ${log}\n`
    const files = { "hooks/pre-commit": hook("ours"), "hooks/post-checkout": hook("checkout") }
    const rick = await setUp({ files, developer: () => ({ files: { "hooks/pre-commit": hook("theirs") } }) })
    git(rick.repo, "config", "core.hooksPath", "hooks")
    await rick.run()
    expect(readFileSync(log, "utf8")).toBe("ours\n")
  })
})
