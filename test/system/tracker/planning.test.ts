import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { startEngine } from "../../support/engine.ts"
import { fakeConfluence } from "../../support/fakes/confluence.ts"
import { fakeJira } from "../../support/fakes/jira.ts"
import { makeRepo, scratch } from "../../support/scratch.ts"
import { workflowTest } from "../support/workflowTest.ts"

const task = (id, more) => ({ id, summary: `Build ${id}`, description: `- ${id} works`, ...more })
const breakdown = (...tasks) => ({ epic: { summary: "A cart", description: "For buyers" }, tasks })
const CART = breakdown(task("checkout", { blocked_by: ["store"], points: 5 }), task("store"))
const says = (answer) => `cat <<'END'\nHere is the plan.\n${JSON.stringify(answer)}\nEND`

const tickets = (jira) => jira.tickets.map(({ key, parent, summary, type }) => [key, type, summary, parent])
const links = (jira) => jira.links.map(({ from, to, type }) => `${from} ${type} ${to}`)
const expectCart = (jira) => {
  expect(tickets(jira)).toEqual([
    ["ACME-1", "Epic", "A cart", null],
    ["ACME-2", "Task", "Build checkout", "ACME-1"],
    ["ACME-3", "Task", "Build store", "ACME-1"]
  ])
  expect(links(jira)).toEqual(["ACME-3 Blocks ACME-2"])
}

workflowTest("task-creator", async (play) => {
  const jira = await fakeJira({ edition: "dc" })
  jira.addField({ name: "Story Points", type: "number", types: ["Task"] })
  jira.addField({ name: "Team", type: "option", options: ["Shop"], required: true })
  jira.lagSearch()
  const { status } = await play({
    fakes: [jira],
    agent: says(CART),
    config: { jira: { project: "acme", points_field: "Story Points", fields: { Team: "shop", labels: ["planned"] } } },
    request: { dag: "task-creator", prompt: "Add a cart", repo: makeRepo(join(scratch(), "shop"), { "a.txt": "" }) }
  })
  expectCart(jira)
  expect(jira.tickets.map(({ key, labels }) => [jira.field(key, "Story Points"), labels.slice(0, -1)])).toEqual([
    [null, ["planned"]],
    [5, ["repo:shop", "planned"]],
    [null, ["repo:shop", "planned"]]
  ])
  expect(jira.ticket("ACME-2").text).toBe("* checkout works")
  expect(status.steps.at(-1).summary).toBe(`${jira.url}/browse/ACME-1 has 2 tasks`)
})

workflowTest("plan-jira", async (play) => {
  const [jira, confluence] = await Promise.all([fakeJira(), fakeConfluence()])
  const page = confluence.addPage({ title: "Carts", storage: "<p>A cart holds 99 items.</p>" })
  const { approvals, promptOf } = await play({
    fakes: [jira, confluence],
    agent: says(CART),
    config: { jira: { project: "ACME" } },
    request: { dag: "plan-jira", source: page.url }
  })
  expect(promptOf("project-manager")).toContain("A cart holds 99 items.")
  expect(approvals[0].hint.plan).toContain(
    "Epic: A cart\n1. Build checkout (points: 5; blocked by 2)\n2. Build store\n"
  )
  expectCart(jira)
  expect(jira.tickets.map(({ webLinks }) => webLinks)).toEqual([[{ url: page.url, title: "Carts" }], [], []])
})

/** The agent gives `answers` in turn, and then repeats the last. */
const setUp = async (answers, settings = { project: "ACME" }) => {
  const [jira, confluence] = await Promise.all([fakeJira(), fakeConfluence()])
  const rick = await startEngine({
    variables: { ...jira.variables, ...confluence.variables },
    settings: { jira: settings },
    script: () => ({ answer: answers.length > 1 ? answers.shift() : answers[0] })
  })
  const steer = async ({ workflow_id }, control) => {
    await rick.control(workflow_id, control)
    return rick.wait(workflow_id)
  }
  const planPage = (storage) => rick.run({ dag: "plan-jira", prompt: confluence.addPage({ storage }).url })
  return { jira, rick, steer, planPage }
}

describe("the project manager's answer", () => {
  it.each([
    [breakdown(task("a", { blocked_by: ["z"] })), 'No task has the id "z"'],
    [breakdown(task("a"), task("a", { summary: "Other" })), 'Two tasks are called "a"'],
    [breakdown(task("a"), task("b", { summary: " BUILD\na" })), 'Two tasks are called "build a"'],
    [breakdown(task(1, { blocks: ["2"], blocked_by: [2] }), task(2)), "cycle: 1 blocks 2 blocks 1"],
    [breakdown(task("a", { blocked_by: ["a"] })), "cycle: a blocks a"],
    [breakdown(), "There are 0 tasks"],
    [breakdown(...Array.from({ length: 31 }, (_, id) => task(id))), "from 1 to 30"]
  ])("is unusable, with the reason (%#)", async (answer, reason) => {
    const { jira, rick } = await setUp([answer])
    expect(await rick.run({ dag: "task-creator" })).toMatchObject({
      status: "paused",
      waiting_on: expect.stringContaining(reason)
    })
    expect(rick.promptsOf("project-manager")[1]).toContain(reason)
    expect(jira.tickets).toEqual([])
  })

  it("reaches Jira without secrets, as the configured types", async () => {
    const secret = `ghp_${"a1B2".repeat(9)}`
    const answer = breakdown(task("a", { description: `Use ${secret} for Array<string>` }))
    const { jira, rick } = await setUp([answer], { project: "ACME", epic_type: "epic", task_type: "story" })
    await rick.run({ dag: "task-creator" })
    expect(jira.ticket("ACME-2")).toMatchObject({
      type: "Story",
      text: expect.stringMatching(/^Use .* for Array<string>$/)
    })
    expect(JSON.stringify(jira.requests)).not.toContain(secret)
  })
})

describe("approval", () => {
  it("is always asked for, and makes exactly what was shown", async () => {
    const { jira, planPage, steer } = await setUp([{ ...CART, confidence: 1 }, breakdown(task("other"))])
    const paused = await planPage()
    expect([paused.status, jira.tickets]).toEqual(["paused", []])
    await steer(paused, { type: "approve" })
    expectCart(jira)
  })

  it("with guidance has the approved tickets revised", async () => {
    const { jira, planPage, rick, steer } = await setUp([breakdown(task("store")), CART])
    await steer(await planPage(), { type: "approve", guidance: "Add the checkout" })
    expect(rick.promptsOf("project-manager")[1]).toMatch(/1\. Build store\n\n- store works[^]*Add the checkout/)
    expectCart(jira)
  })

  it("makes nothing when the plan is skipped", async () => {
    const { jira, planPage, steer } = await setUp([CART])
    const run = await steer(await planPage(), { type: "reject", action: "skip" })
    expect([run.status, jira.tickets]).toEqual(["completed", []])
  })
})

describe("a retry from the project manager", () => {
  const isStore = ({ body }) => body?.fields?.summary === "Build store"
  const retry = { type: "retry", from: "project-manager" }

  it("keeps the tickets that exist, whatever their new ids and order", async () => {
    const renamed = breakdown(task("pay"), task("store"))
    const reordered = breakdown(
      task(1, { summary: "Build store", blocks: [2] }),
      task(2, { summary: "build CHECKOUT" })
    )
    const { jira, rick, steer } = await setUp([CART, renamed, reordered])
    jira.answerNext(isStore, { status: 400 })
    const run = await steer(await rick.run({ dag: "task-creator" }), retry)
    const [, again, corrected] = rick.promptsOf("project-manager")
    expect(again).toContain("exists as ACME-2")
    expect(corrected).toContain('"Build checkout" is in Jira already, as ACME-2')
    expect(run.status).toBe("completed")
    expectCart(jira)
  })

  it("knows of a ticket whose creation was never confirmed", async () => {
    const { jira, rick, steer } = await setUp([CART, breakdown(task("checkout"), task("shelf"))])
    jira.answerNext(isStore, { status: 400, applied: true })
    const run = await steer(await rick.run({ dag: "task-creator" }), retry)
    expect(run.waiting_on).toContain('"Build store" is in Jira already, as ACME-3')
    expect(jira.tickets).toHaveLength(3)
  })

  it("does not turn a link round", async () => {
    const reversed = breakdown(task("checkout", { blocks: ["store"] }), task("store"))
    const { jira, rick, steer } = await setUp([CART, reversed])
    jira.answerNext(/POST .*issueLink$/, { status: 400, applied: true })
    const run = await steer(await rick.run({ dag: "task-creator" }), retry)
    expect(run.waiting_on).toContain('"Build checkout" is already blocked by "Build store"')
    expectCart(jira)
  })
})

it.each([
  [{}, /Set `jira.project`/],
  [{ project: "NOPE" }, /NOPE.*`jira.project`/],
  [{ project: "ACME", epic_type: "Saga" }, /"Saga".*`jira.epic_type`/],
  [{ project: "ACME", task_type: "Chore" }, /"Chore".*`jira.task_type`/],
  [{ project: "ACME", points_field: "Size" }, /"Size".*`jira.points_field`/],
  [{ project: "ACME" }, /"Team".*`jira.fields`/, (jira) => jira.addField({ name: "Team", required: true })],
  [{ project: "ACME" }, /LINK_ISSUES/, (jira) => jira.deny("LINK_ISSUES")]
])("refuses %j before any agent starts: %s", async (settings, message, arrange) => {
  const { jira, rick } = await setUp([CART], settings)
  arrange?.(jira)
  await expect(rick.start({ dag: "task-creator" })).rejects.toThrow(message)
  expect(rick.requests).toEqual([])
})
