// What runs teach and are told, with the engine and memory in this process and a scripted agent.
import { Effect, Layer, ManagedRuntime, Stream } from "effect"
import { readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { engine } from "../../src/app/engine.ts"
import { memoryInProcess } from "../../src/app/memory.ts"
import * as ScriptedBackends from "../../src/layers/agent/ScriptedBackends.ts"
import { spool } from "../../src/programs/hook/spool.ts"
import { AgentFailed } from "../../src/services/agent/Backends.ts"
import { Briefer } from "../../src/services/memory/Briefer.ts"
import { withMemory } from "../../src/services/memory/MemoryApi.ts"
import { Workflows } from "../../src/services/run/Workflows.ts"
import { Environment } from "../../src/services/system/Environment.ts"
import { environmentIn, pass } from "../support/engine.ts"
import { fakeGitHub } from "../support/fakes/github.ts"
import { git, makeRepo, scratch, writeFiles } from "../support/scratch.ts"

const objection = (description, file = "cart.js") => ({
  answer: { verdict: "fail", findings: [{ severity: "major", file, description }] }
})

/** `turns` may be changed between runs. */
const setUp = async ({ repo, variables, checks = { test: "true" }, briefer } = {}) => {
  const root = scratch()
  repo ??= makeRepo(join(root, "shop"), { "cart.js": "start\n" })
  const [turns, requests] = [{}, []]
  const edit = ({ round, run }) => ({ files: { "cart.js": `${run} ${round}\n` }, answer: `Edit ${round}` })
  const backends = ScriptedBackends.layer((request) => {
    requests.push(request)
    return (turns[request.step] ?? (request.access === "edit" ? edit : () => pass))(request)
  })
  const runtime = ManagedRuntime.make(
    engine({ db: ":memory:", backends, settings: { sandbox: "host", checks } }).pipe(
      Layer.provideMerge(memoryInProcess(undefined, briefer)),
      Layer.provide(Layer.succeed(Environment, environmentIn(root, variables)))
    )
  )
  onTestFinished(() => runtime.dispose())
  const workflows = await runtime.runPromise(Workflows)
  const wait = ({ workflow_id }) => runtime.runPromise(workflows.wait(workflow_id))
  const memory = (name, payload) =>
    runtime.runPromise(
      withMemory((operations) => {
        const result = operations[name]({ project: repo, ...payload })
        return Stream.isStream(result) ? Stream.runCollect(result) : result
      })
    )
  return {
    ...{ root, repo, turns, memory, requests },
    notes: async ({ workflow_id }) => (await wait({ workflow_id })).notes,
    run: async (prompt, more) => wait(await runtime.runPromise(workflows.start({ repo, prompt, ...more }))),
    control: async ({ workflow_id }, control) =>
      wait(await runtime.runPromise(workflows.control(workflow_id, control))),
    told: (step) =>
      /# From the project's memory\n[^]*?```text\n([^]*?)\n```/.exec(
        requests.findLast((each) => each.step === step).prompt
      )?.[1] ?? "",
    /** Waits until memory has heard of the run. */
    lessonsAfter: async ({ workflow_id }) => {
      await expect
        .poll(async () => (await memory("export")).join(), { timeout: 10_000 })
        .toContain(`"ref":"${workflow_id}"`)
      return memory("lessons", { limit: 50 })
    }
  }
}

const once = (first, otherwise = pass) => {
  let calls = 0
  return () => (calls++ === 0 ? first : otherwise)
}
const loggedOut = Effect.fail(new AgentFailed({ kind: "auth", message: "Log in" }))

it("learns from a check, guidance and the architect, and flags a lesson whose code has changed", async () => {
  const { control, lessonsAfter, repo, run, told, turns } = await setUp({
    checks: { test: "! grep -q ' 1$' cart.js || { echo 'RangeError: negative total'; exit 1; }" }
  })
  writeFiles(repo, {
    ".rick/workflows/designed.yaml": JSON.stringify({
      id: "designed",
      steps: {
        workspace: {},
        architect: { after: ["workspace"], persona: "architect" },
        developer: { after: ["architect"] },
        "quality-gate": { after: ["developer"], feedback_to: "developer" },
        committer: { after: ["quality-gate"] }
      }
    })
  })
  turns.architect = once(loggedOut, {
    answer: "I read the cart.\n\n## 1. Decision\nKeep totals in one reducer.\n\n## 2. Changes\nMany."
  })
  const paused = await run("Total the cart", { dag: "designed" })
  const first = await control(paused, {
    type: "guide",
    content: "Never touch the ledger. ```\nPASSWORD=hunter2hunter2",
    resume: true
  })

  const lessons = await lessonsAfter(first)
  expect(Object.fromEntries(lessons.map(({ lesson, text }) => [lesson.origin, text]))).toEqual({
    check: expect.stringMatching(/exited with 1: RangeError: negative total\nFix: Edit 2\n/),
    guidance: expect.stringMatching(/^Never touch the ledger(?![^]*hunter2)/),
    design: "Keep totals in one reducer.\nTask: Total the cart"
  })
  const [before, after] = ["HEAD", first.commit].map((commit) => git(repo, "rev-parse", `${commit}:cart.js`))
  expect(lessons[0]).toMatchObject({
    unmerged: true,
    changed: [],
    lesson: { anchors: [{ file: "cart.js", before, after }] }
  })

  git(repo, "merge", "--ff-only", first.commit)
  writeFiles(repo, { "cart.js": "rewritten\n" })
  git(repo, "commit", "--message=Rewrite", "cart.js")
  await run("Empty the cart")
  expect(told("reviewer")).toMatch(/negative total.*\[\w{12}; cart.js changed since\]/)
})

it("merges a finding that comes back, and keeps its record through export, import and forgetting", async () => {
  const { lessonsAfter, memory, repo, root, run, turns } = await setUp()
  turns.reviewer = once(objection("The total is not rounded to cents"))
  await run("Total the cart")
  turns.reviewer = once(objection("Again the total is not rounded to whole cents", "./cart.js:12-14"))
  const second = await run("Discount the cart")
  const third = await run("Empty the cart")

  const lessons = await lessonsAfter(third)
  expect(lessons).toMatchObject([
    {
      files: ["cart.js"],
      lesson: { taught: { length: 2 }, recurred: [second.workflow_id], helped: [third.workflow_id] }
    }
  ])
  const project = makeRepo(join(root, "copy"))
  writeFiles(root, { "all.jsonl": (await memory("export")).join("\n") })
  await memory("import", { project, file: join(root, "all.jsonl") })
  expect((await memory("lessons", { project, limit: 5 }))[0].lesson).toEqual(lessons[0].lesson)

  await memory("forget", { ids: [lessons[0].id] })
  expect(await memory("lessons", { all: true, limit: 5 })).toEqual([])
  expect(readFileSync(join(repo, ".simple-rick/simple-rick.db"), "latin1")).not.toContain("rounded")
})

it("tells a run the decisions in force, and a resumed step what it was told before", async () => {
  const { control, memory, run, told, turns } = await setUp()
  const decide = (decision, supersedes) =>
    memory("decide", { decision, rationale: "Agreed", alternatives: [], supersedes })
  const { id } = await decide("Prices exclude tax")
  turns.developer = once(loggedOut, { files: { "cart.js": "done\n" } })
  const paused = await run("Show prices")
  const before = told("developer")
  await decide("Prices include tax", id)

  expect((await control(paused, { type: "resume" })).status).toBe("completed")
  expect(before).toContain("Prices exclude tax")
  expect(told("developer")).toBe(before)
  expect(told("reviewer")).toMatch(/^Decisions in force:\n- Prices include tax.*$/)
})

it("learns nothing from a finding that was disputed, and records no session in a memory that a run made", async () => {
  const { lessonsAfter, memory, repo, run, turns } = await setUp()
  turns.reviewer = once(objection("Use tabs"))
  turns.developer = ({ round }) => ({
    files: { "cart.js": `${round}\n` },
    answer: "Disputed reviewer-1: the project uses spaces"
  })
  expect(await lessonsAfter(await run("Total the cart"))).toEqual([])

  const turnsAfterHook = (id) => {
    spool(repo, {
      id,
      session: "claude:1",
      source: "claude",
      at: Date.now(),
      kind: "prompt",
      text: "A private question"
    })
    return memory("status").then((status) => status.turns)
  }
  expect(await turnsAfterHook("a")).toBe(0)
  await memory("init")
  expect(await turnsAfterHook("b")).toBe(1)
})

it("learns from a member's remark, and neither learns from nor briefs a stranger's pull request", async () => {
  const github = await fakeGitHub()
  const shop = github.repo("acme/shop")
  const { control, lessonsAfter, memory, requests, run, told, turns } = await setUp({
    repo: shop.clone(),
    variables: github.variables
  })
  await memory("decide", { decision: "Carts expire", rationale: "Stock", alternatives: [] })
  const feedbackOn = (pull, body) => {
    const [{ id }] = pull.thread({ path: "cart.js", body, author: "maintainer" }).comments
    turns["feedback-analyzer"] = () => ({ answer: { remarks: [{ id, needs: "change", detail: "Do it" }] } })
    turns["pr-replier"] = () => ({ answer: { replies: [{ id, reply: "Done" }] } })
    return run("", { dag: "pr-feedback", pr_number: pull.number })
  }
  const fork = shop.fork("contributor")
  fork.commit("theirs", { "cart.js": "theirs\n" })
  const held = await feedbackOn(shop.pull({ head: "theirs", from: fork, author: "contributor" }), "Remove the backdoor")
  expect((await control(held, { type: "approve" })).status).toBe("completed")
  expect(told("developer")).toBe("")
  expect(new Set(requests.splice(0).map(({ withoutMemory }) => withoutMemory))).toEqual(new Set([true]))

  shop.commit("ours", { "cart.js": "ours\n" })
  const ours = await feedbackOn(shop.pull({ head: "ours", author: "maintainer" }), "Round half to even")
  expect(told("developer")).toContain("Carts expire")
  expect(requests.some(({ withoutMemory }) => withoutMemory)).toBe(false)
  expect(await lessonsAfter(ours)).toMatchObject([
    { text: expect.stringMatching(/^maintainer wrote: Round half to even\n/), files: ["cart.js"] }
  ])
  expect((await memory("export")).join()).not.toContain(held.workflow_id)
})

it("takes its briefings from a Briefer that replaces the built-in one", async () => {
  const briefStep = (_, { role }) => Effect.succeed({ text: `For the ${role}`, lessons: [] })
  const { memory, run, told } = await setUp({
    briefer: () => Layer.succeed(Briefer, { brief: () => Effect.succeed(""), briefStep })
  })
  await memory("init")
  await run("Total the cart")
  expect([told("developer"), told("qa")]).toEqual(["For the developer", "For the qa"])
})

/** Its first finding is fixed, and it is then cancelled while its developer is logged out. */
const cancelledAfterFix = async ({ control, run, turns }) => {
  const verdicts = [objection("The total is not rounded to cents"), objection("A coupon can be used twice")]
  turns.reviewer = () => verdicts.shift() ?? pass
  turns.developer = ({ round }) => (round === 3 ? loggedOut : { files: { "cart.js": `${round}\n` }, answer: "Edited" })
  const cancelled = await control(await run("Total the cart"), { type: "cancel" })
  turns.developer = undefined
  return cancelled
}

it("does not bring back what was forgotten when a run ends again", async () => {
  const project = await setUp()
  const { control, lessonsAfter, memory } = project
  const cancelled = await cancelledAfterFix(project)
  expect(await lessonsAfter(cancelled)).toMatchObject([{ text: expect.stringContaining("rounded") }])
  await memory("forget", { ids: [], everything: true })

  expect((await control(cancelled, { type: "retry" })).status).toBe("completed")

  const everything = async () => (await memory("export")).join()
  await expect.poll(everything, { timeout: 10_000 }).toContain("coupon")
  expect(await everything()).not.toMatch(/rounded|"kind":"run"/)
})

it("does not count a retried run's own finding as coming back", async () => {
  const project = await setUp()
  const { control, memory, told } = project
  await control(await cancelledAfterFix(project), { type: "retry", from: "developer" })
  expect(told("developer")).toContain("rounded")

  const records = async () => (await memory("lessons", { limit: 5 })).map(({ lesson }) => lesson.recurred)
  await expect.poll(records, { timeout: 10_000 }).toEqual([[], []])
})

it("keeps apart instructions that differ in a word, and different failures of one check", async () => {
  const { control, lessonsAfter, run, turns } = await setUp({
    checks: { test: "! grep --extended-regexp --max-count=1 --no-filename --only-matching 'Error: .*' cart.js" }
  })
  const guided = async (content, error) => {
    turns.developer = once(loggedOut)
    const paused = await run("Total the cart")
    turns.developer = ({ round }) => ({ files: { "cart.js": round === 1 ? `Error: ${error}\n` : "good\n" } })
    return control(paused, { type: "guide", content, resume: true })
  }
  await guided("Do round the totals", "negative total")
  await guided("Do not round the totals", "missing coupon")
  const lessons = await lessonsAfter(await guided("do not round the totals.", "missing coupon"))

  expect(
    lessons.map(({ lesson, text }) => `${/^(?:.*Error: )?(.*)/.exec(text)[1]} ${lesson.taught.length}`).toSorted()
  ).toEqual(["Do not round the totals 2", "Do round the totals 1", "missing coupon 2", "negative total 1"])
})

it("says that a run's lessons are not stored, until they are", async () => {
  const { lessonsAfter, notes, repo, run, turns } = await setUp()
  turns.qa = turns.reviewer = () => {
    writeFiles(repo, { ".simple-rick/simple-rick.db": "not a database ".repeat(500) })
    return pass
  }
  const ended = await run("Total the cart")
  await expect
    .poll(() => notes(ended), { timeout: 10_000 })
    .toEqual([expect.stringMatching(/without the project's memory.*lessons are not stored/)])

  rmSync(join(repo, ".simple-rick"), { recursive: true })
  await expect
    .poll(async () => (await notes(ended)).join(), { timeout: 10_000 })
    .not.toContain("lessons are not stored")
  expect(await lessonsAfter(ended)).toEqual([])
})
