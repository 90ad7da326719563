// Runs learn, seen from outside: the binary, its server and the server's memory thread.
import { existsSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { expect, it } from "vitest"
import { git, makeRepo, writeFiles } from "../support/scratch.ts"
import { newUser, PASS } from "../support/user.ts"

const WARNING = "Money is held in whole cents, never floats"
const FAIL = JSON.stringify({
  verdict: "fail",
  findings: [{ severity: "major", file: "billing/invoice.js", description: WARNING }]
})

/** The developer uses floats unless its prompt warns of them. The reviewer judges the file. */
const AGENT = `prompt=$(cat)
case $RICK_STEP in
developer) case $prompt in *"${WARNING}"*) unit=cents ;; *) unit=floats ;; esac
  echo "$unit $$" > billing/invoice.js; echo "Used $unit." ;;
reviewer) if grep -q floats billing/invoice.js; then echo '${FAIL}'; else ${PASS}; fi ;;
*) ${PASS} ;;
esac`

const setUp = () => {
  const user = newUser()
  const cwd = makeRepo(join(user.root, "shop"), { "billing/invoice.js": "start\n" })
  user.configure({ ...user.agent(AGENT), sandbox: "host", checks: { test: "true" } })
  const rick = (...args) => user.rick(args, { cwd })
  const json = async (...args) => {
    const result = await rick(...args, "--json")
    expect(result.code, result.stderr).toBe(0)
    return result.json()
  }
  const briefing = async (run, step = "developer") =>
    (await json("logs", run.workflow_id, step)).find(({ kind }) => kind === "briefing")?.text ?? ""
  return { user, cwd, rick, json, briefing, database: join(cwd, ".simple-rick/simple-rick.db") }
}

const unrelated = (n) => {
  const file = `part${n % 40}/unit${n}.js`
  return JSON.stringify({
    ...{ rick: 1, type: "chunk", id: n.toString(16).padStart(12, "0"), kind: "lesson", state: "active" },
    text: `${["Show", "Retry", "Close", "Apply", "Log"][n % 5]} the ${["banner", "socket", "cursor", "customer avatar"][n % 4]} ${n} only once. ${"It was seen twice. ".repeat(60)}`,
    ...{
      summary: "Only once",
      intent: "bugfix",
      domain: "general",
      at: Date.now(),
      source: "run",
      files: [file],
      weight: 0.7
    },
    ...{ ref: null, session: null, role: "reviewer", branch: null, commit: null },
    lesson: {
      origin: "finding",
      anchors: [{ file, before: null, after: null }],
      taught: ["earlier"],
      helped: [],
      recurred: [],
      pinned: false
    }
  })
}

it("makes a mistake once, even among 500 newer lessons", async () => {
  const { briefing, cwd, json, rick, user } = setUp()
  const first = await json("run", "Add tax to the invoice total")
  const second = await json("run", "Let billing give loyal customers a discount")
  expect([first.round, second.round]).toEqual([2, 1])
  expect(await briefing(second)).toMatch(/whole cents.*Fix: Used cents.*from unmerged work/)
  expect(git(cwd, "status", "--porcelain", "--ignored")).toBe("!! .simple-rick/")
  expect(second.notes).toEqual([])

  git(cwd, "merge", "--ff-only", first.commit)
  writeFiles(user.root, { "many.jsonl": Array.from({ length: 500 }, (_, n) => unrelated(n)).join("\n") })
  expect((await json("memory", "import", join(user.root, "many.jsonl"))).added).toBe(500)
  const third = await json("run", "Show customers on their invoices what shipping costs")
  const told = await briefing(third)
  expect(third.round).toBe(1)
  expect(told).not.toMatch(/unmerged|changed since/)
  expect(told.match(/^- /gm)).toHaveLength(5)
  expect(told.length).toBeLessThanOrEqual(5000)
  expect((await rick("memory", "briefing")).stdout).toMatch(
    /latest runs[^]*Add tax.*completed after 2 rounds, on branch/
  )

  const { id } = (await json("memory", "search", "whole cents")).results[0]
  expect((await rick("memory", "lessons", "pin", id)).stdout).toMatch(
    /pinned, finding.*seen in 1 run, helped [12], came back in 0/
  )
  await json("memory", "lessons", "retire", `[${id.toUpperCase()}]`)
  expect((await json("run", "Round the invoice total")).round).toBe(2)
  const unknown = await rick("memory", "lessons", "pin", "nothing")
  expect([unknown.code, unknown.stderr]).toEqual([2, expect.stringContaining("rick memory lessons --all")])
}, 90_000)

it("goes on without a memory that is damaged, and says so", async () => {
  const { cwd, database, json } = setUp()
  writeFiles(cwd, { ".simple-rick/.gitignore": "*\n" })
  writeFileSync(database, "not a database ".repeat(500))

  const run = await json("run", "Add tax to the invoice total")

  expect(run).toMatchObject({
    status: "completed",
    notes: [expect.stringMatching(/without the project's memory.*move it away/)]
  })
  expect(readFileSync(database, "utf8")).toMatch(/^not a database/)
}, 60_000)

it("goes on past a lesson that cannot be read, and still erases a run's text", async () => {
  const { database, json, rick } = setUp()
  await json("run", "Add tax to the invoice total")
  await expect
    .poll(async () => existsSync(database) && (await json("memory", "lessons")).lessons.length, { timeout: 20_000 })
    .toBe(1)
  const editor = new DatabaseSync(database, { timeout: 5000 })
  editor.exec("UPDATE chunks SET lesson = '{' WHERE kind = 'lesson'")
  editor.close()

  const run = await json("run", "Add a discount to the invoice")
  expect(run).toMatchObject({ status: "completed", notes: [expect.stringContaining("without the project's memory")] })
  expect(await rick("erase", run.workflow_id)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("its lessons are not")
  })
  expect(await json("status", run.workflow_id)).toMatchObject({ title: "[erased]" })
}, 60_000)

it("goes on without a memory that is locked, and learns once it is free", async () => {
  const { database, json } = setUp()
  await json("run", "Add tax to the invoice total")
  await expect
    .poll(async () => existsSync(database) && (await json("memory", "lessons")).lessons.length, { timeout: 20_000 })
    .toBe(1)
  const holder = new DatabaseSync(database)
  holder.exec("BEGIN IMMEDIATE")

  // Reading goes on under a writer's lock. The next run waits for what that one taught.
  expect((await json("run", "Add a discount to the invoice")).round).toBe(1)
  const run = await json("run", "Add shipping to the invoice")
  holder.close()

  expect(run).toMatchObject({
    status: "completed",
    round: 2,
    notes: [expect.stringContaining("did not answer in 5 s")]
  })
  await expect
    .poll(async () => (await json("memory", "lessons")).lessons.map(({ lesson }) => lesson.taught.length), {
      timeout: 20_000
    })
    .toEqual([2])
}, 90_000)
