// What a person can do to a run, on the real engine and git.
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { fail, pass } from "../../support/engine.ts"
import { edit, setUp } from "../../support/project.ts"
import { git, writeFiles } from "../../support/scratch.ts"

const steer = async (rick, { workflow_id }, control) =>
  rick.wait((await rick.control(workflow_id, control)).workflow_id)
const show = (rick, { commit }, file) => git(rick.repo, "show", `${commit}:${file}`)

describe("a hint", () => {
  const hinting = async (answer, more = "") => {
    const rick = await setUp({ developer: (request) => (request.access === "read" ? { answer } : edit(request)) })
    writeFiles(rick.repo, {
      ".rick/workflows/h.yaml": `id: h\n${more}steps:\n  workspace: {}\n  developer: { after: [workspace], hint: true }\n  committer: { after: [developer] }`
    })
    return { rick, run: await rick.run({ dag: "h" }) }
  }

  it("approves itself when it is confident, and its plan is followed", async () => {
    const { rick, run } = await hinting({ confidence: 0.7, plan: "Edit a" })
    expect([run.status, rick.requests.map(({ access }) => access)]).toEqual(["completed", ["read", "edit"]])
    expect(rick.promptsOf("developer")[1]).toMatch(/Your approved plan[^]*Edit a/)
  })

  it.each([
    ["is under the threshold", { confidence: 0.8, plan: "Edit a" }, "hint_threshold: 0.9\n"],
    ["has a blocker", { confidence: 1, plan: "Edit a", blockers: ["Which a?"] }],
    ["is unreadable", "Edit a"]
  ])("waits for a person when it %s", async (_why, answer, more) => {
    const { rick, run } = await hinting(answer, more)
    expect(run).toMatchObject({ status: "paused", hint: { plan: "Edit a" } })
    expect((await steer(rick, run, { type: "approve", guidance: "The first" })).status).toBe("completed")
    expect(rick.promptsOf("developer")[1]).toContain("The first")
  })
})

it("judges and commits edits made by hand during a pause, without the developer", async () => {
  const rick = await setUp({ config: { max_iterations: 0 }, reviewer: ({ round }) => (round > 1 ? pass : fail("No")) })
  const paused = await rick.run()
  writeFiles(paused.workspace, { "a.txt": "by hand\n" })
  const run = await steer(rick, paused, { type: "resume" })
  expect([show(rick, run, "a.txt"), rick.promptsOf("developer").length]).toEqual(["by hand", 1])
  expect(rick.promptsOf("reviewer")[1]).toContain("+by hand")
})

it("puts an override's reason in the commit, and still runs the checks", async () => {
  const rick = await setUp({ config: { max_iterations: 0 }, reviewer: () => fail("No") })
  const run = await steer(rick, await rick.run(), { type: "override", reason: "Known\nRick-Passed: reviewer" })
  const trailers = git(rick.repo, "log", "-1", "--format=%(trailers)", run.commit)
  expect(trailers).toMatch(/^Rick-Waived: reviewer.*Known/m)
  expect(trailers).toMatch(/^Rick-Passed: quality-gate/m)
  expect(trailers).not.toMatch(/^Rick-Passed: reviewer/m)
})

it("shows a judge its open findings and only what changed since it last looked", async () => {
  const rick = await setUp({
    developer: ({ round }) => ({ files: { [`${round}.txt`]: `work ${round}\n` } }),
    reviewer: ({ round }) => (round > 1 ? pass : fail("Add a second"))
  })
  expect((await rick.run()).review).toMatchObject([{ id: "reviewer-1", state: "resolved" }])
  const second = rick.promptsOf("reviewer")[1]
  expect(second).toMatch(/\+work 2[^]*reviewer-1.*Add a second/)
  expect(second).not.toContain("+work 1")
})

it("gives a failure that the base shares as feedback once, and then names the gate settings", async () => {
  const rick = await setUp({ config: { checks: { test: "cat a.txt; echo 'Error: no database'; exit 1" } } })
  expect(await rick.run()).toMatchObject({ round: 2, waiting_on: expect.stringMatching(/base commit.*`gate`/) })
  expect(rick.promptsOf("developer")[1]).toContain("The base commit fails in the same way")
})

it("names the base, not the developer, when a failure that it shares is left alone", async () => {
  const rick = await setUp({
    config: { checks: { test: "echo 'Error: old'; exit 1" } },
    developer: () => ({ files: { "a.txt": "new\n" } })
  })
  expect(await rick.run()).toMatchObject({ round: 2, waiting_on: expect.stringMatching(/base commit.*`checks`/) })
})

it("offers no waiver when only a check objects", async () => {
  const rick = await setUp({ config: { checks: { test: "grep -q start a.txt" } } })
  const { waiting_on } = await rick.run()
  expect(waiting_on).toMatch(/twice running.*rick guide/)
  expect(waiting_on).not.toContain("--override")
})

it("does not blame the base when another test fails there", async () => {
  const rick = await setUp({
    config: { checks: { test: 'echo AssertionError; echo "not ok - $(cat a.txt)"; exit 1' }, max_iterations: 0 }
  })
  expect((await rick.run()).findings).toEqual([expect.not.stringContaining("base commit")])
})

it("retries from a named step with the files as it found them, on another backend", async () => {
  const rick = await setUp({
    config: { max_iterations: 0 },
    developer: ({ backend, cwd }) => ({ files: { [backend]: `${existsSync(join(cwd, "scripted"))}` } }),
    reviewer: ({ backend }) => (backend === "other" ? pass : fail("No"))
  })
  const paused = await rick.run()
  await rick.control(paused.workflow_id, { type: "cancel" })
  writeFiles(paused.workspace, { "by-hand": "mine" })
  await expect(steer(rick, paused, { type: "retry", from: "developr" })).rejects.toThrow(/no step.*developer/)
  const run = await steer(rick, paused, { type: "retry", from: "developer", backend: "other" })
  expect([rick.changed(run), show(rick, run, "other")]).toEqual([["other"], "false"])
  const [ref] = /refs\/rick\/[^`]+/.exec(run.notes.join()) ?? []
  expect(git(rick.repo, "ls-tree", "--name-only", ref)).toMatch(/by-hand[^]*scripted/)
})

describe("guidance on a completed run", () => {
  const developer = ({ cwd }) => ({ files: { "a.txt": `${readFileSync(join(cwd, "a.txt"), "utf8")}more\n` } })
  const MORE = { type: "guide", content: "Once more", resume: true }

  it("adds a commit to the same branch", async () => {
    const rick = await setUp({ developer })
    const first = await rick.run()
    const second = await steer(rick, first, MORE)
    expect(second).toMatchObject({ follows: first.workflow_id, branch: first.branch, base: first.commit })
    expect(git(rick.repo, "show", `${first.branch}:a.txt`)).toBe("start\nmore\nmore")
    expect(rick.promptsOf("developer")[1]).toMatch(/Once more[^]*Do the task|Do the task[^]*Once more/)
  })

  it("runs the checks that the first run was told to skip", async () => {
    const rick = await setUp({ developer, config: { checks: { test: "false" }, max_iterations: 0 } })
    expect((await steer(rick, await rick.run({ skip_gate: true }), MORE)).waiting_on).toMatch(/fails quality-gate/)
  })

  it("does not move a branch from under the checkout", async () => {
    const rick = await setUp({ developer })
    const first = await rick.run()
    git(rick.repo, "switch", first.branch)
    const second = await steer(rick, first, MORE)
    expect([second.status, git(rick.repo, "rev-parse", "HEAD")]).toEqual(["completed", first.commit])
    expect(git(rick.repo, "rev-parse", `${second.branch}^`)).toBe(first.commit)
  })
})
