import { rmSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { startEngine, pass, fail } from "../support/engine.ts"
import { fakeConfluence } from "../support/fakes/confluence.ts"
import { mcpClient, stdio } from "../support/mcp.ts"
import { fingerprint, git, makeRepo, scratch } from "../support/scratch.ts"
import { newUser } from "../support/user.ts"
import { workflowTest } from "./support/workflowTest.ts"

const BEFORE =
  '<h2>Goal</h2>\n<p>Export invoices&nbsp;as CSV.</p><ac:image ac:width="400"><ri:attachment ri:filename="mock.png" /></ac:image>' +
  '<ac:structured-macro ac:name="code"><ac:plain-text-body><![CDATA[<h2>Technical plan</h2>]]></ac:plain-text-body></ac:structured-macro>'
const AFTER = "<h2>Sign-off</h2><p>Pending &mdash; legal</p>"
const SECRET = `ghp_${"aB3dE6gH9".repeat(4)}`

const PLAN =
  "## Approach\n\nStream the rows.\n\n## Tasks\n\n### 1. Export invoices\n\nReturn `Array<string>`.\n\n### 2. Add a button\n\nIn the toolbar."
const ESTIMATES = {
  estimates: [
    { task: "1. Export invoices", points: 5, reason: "Quoting of `a|b`\nis <unknown>" },
    { task: "2. Add a button", points: 2, reason: "Follows a pattern" }
  ],
  note: "From the code alone.",
  total: 99
}
const HINT = { confidence: 1, plan: "Read, then answer", blockers: [] }

const row = (tag, ...cells) => `<tr>${cells.map((cell) => `<${tag}><p>${cell}</p></${tag}>`).join("")}</tr>`
const WRITTEN =
  "<h3>Approach</h3><p>Stream the rows.</p><h3>Tasks</h3><h4>1. Export invoices</h4><p>Return <code>Array&lt;string&gt;</code>.</p>" +
  "<h4>2. Add a button</h4><p>In the toolbar.</p><h3>Estimates</h3><table><tbody>" +
  row("th", "Task", "Points", "Why") +
  row("td", "1. Export invoices", "5", "Quoting of <code>a|b</code> is &lt;unknown&gt;") +
  row("td", "2. Add a button", "2", "Follows a pattern") +
  row("td", "<strong>Total</strong>", "<strong>7</strong>", "") +
  "</tbody></table><p>From the code alone.</p>"

const newRepo = () => makeRepo(scratch(), { "invoices.js": "export {}\n" })
const say = (answer) => `cat <<'END'\n${typeof answer === "string" ? answer : JSON.stringify(answer)}\nEND`

workflowTest("plan-btu", async (play) => {
  const site = await fakeConfluence({ edition: "cloud" })
  const page = site.addPage({ storage: `${BEFORE}<h2>Technical plan</h2><p>Use a spreadsheet.</p>${AFTER}` })
  const repo = newRepo()
  const untouched = fingerprint(repo)
  const { approvals, promptOf, status } = await play({
    fakes: [site],
    request: { dag: "plan-btu", source: page.url, repo },
    agent: `if grep -q "Do not do the task yet" "$PROMPT"; then\n${say(HINT)}\nexit; fi
case $RICK_STEP in
codebase-researcher) echo "Found $(ls)";;
plan-architect) ${say(PLAN)}\n;;
estimator) ${say(ESTIMATES)}\n;;
esac`
  })
  expect(page.storage).toBe(`${BEFORE}<h2>Technical plan</h2>${WRITTEN}${AFTER}`)
  expect(page.version).toBe(2)
  expect(approvals.map(({ hint }) => hint)).toEqual([HINT, HINT])
  expect(status.steps.slice(2).map(({ summary }) => summary)).toEqual(["2 tasks", "7 points in 2 tasks", page.url])
  expect(promptOf("plan-architect")).toMatch(/Sign-off[^]*# The earlier plan[^]*Use a spreadsheet[^]*Found invoices.js/)
  expect(promptOf("estimator")).toContain("no similar change in this repository")
  expect(fingerprint(repo)).toEqual(untouched)
})

describe("plan-btu in process", () => {
  const setUp = async ({ answers = {}, page: given = { storage: BEFORE }, settings, workflows } = {}) => {
    const site = await fakeConfluence({ edition: "dc" })
    const page = site.addPage(given)
    const repo = newRepo()
    const turns = { "plan-architect": () => ({ answer: PLAN }), estimator: () => ({ answer: ESTIMATES }), ...answers }
    const engine = await startEngine({
      variables: site.variables,
      settings,
      workflows,
      script: (request) =>
        request.prompt.includes("Do not do the task yet") ? { answer: HINT } : (turns[request.step]?.(request) ?? {})
    })
    const request = { dag: "plan-btu", prompt: "", source: `confluence:${page.id}`, repo }
    const finish = async (id, control = { type: "approve" }) => {
      const status = await engine.wait(id)
      if (status.hint === null) return status
      await engine.control(id, control)
      return finish(id, control)
    }
    return { engine, page, repo, request, finish, plan: async () => finish(await engine.start(request)) }
  }

  it("adds its section under the heading that is set, and replaces it the next time", async () => {
    const plans = [`${PLAN}\n\nSign in with ${SECRET}`, PLAN]
    const { engine, page, plan } = await setUp({
      settings: { confluence: { heading: "Umsetzung" } },
      answers: { "plan-architect": () => ({ answer: plans.shift() }) }
    })
    await plan()
    expect(page.storage).toContain("Sign in with")
    expect(page.storage).not.toContain(SECRET)
    page.save(page.storage + AFTER)
    await plan()
    expect(page.storage).toBe(`${BEFORE}<h2>Umsetzung</h2>${WRITTEN}${AFTER}`)
    expect(engine.promptsOf("codebase-researcher").map((prompt) => prompt.includes("# The earlier plan"))).toEqual([
      false,
      true
    ])
    expect(new Set(engine.requests.map(({ access }) => access))).toEqual(new Set(["read"]))
  })

  it("shows the whole page to a workflow that does not write it", async () => {
    const { engine, request } = await setUp({
      page: { storage: `<h2>Technical plan</h2><p>Use a spreadsheet.</p>${AFTER}` },
      workflows: [
        { id: "read", steps: { "confluence-reader": {}, ask: { after: ["confluence-reader"], persona: "advisor" } } }
      ]
    })
    await engine.run({ ...request, dag: "read" })
    expect(engine.promptsOf("ask")[0]).toContain("## Technical plan\n\nUse a spreadsheet.\n\n## Sign-off")
  })

  it.each([
    [{ editable: false }, {}, /not edit it.*CONFLUENCE_TOKEN/],
    [{ storage: `${BEFORE}<h2>Technical plan</h2><h3>Technical Plan</h3>` }, {}, /2 headings.*confluence\.heading/],
    [{ storage: `<h1>Technical plan</h1>${AFTER}` }, {}, /nothing to plan from/],
    [{}, { repo: undefined }, /works on a repository/],
    [{}, { base: "trunk" }, /leave out the base/]
  ])("is refused before any agent starts: %j %j", async (page, change, message) => {
    const { engine, request } = await setUp({ page })
    await expect(engine.start({ ...request, ...change })).rejects.toThrow(message)
    expect((await engine.call("list", { filter: {}, limit: 1 })).items).toEqual([])
  })

  it("asks again for points that are not Fibonacci, and waits while the heading is ambiguous", async () => {
    const answers = [{ estimates: [{ ...ESTIMATES.estimates[0], points: 4 }] }, ESTIMATES]
    const { engine, page, plan } = await setUp({
      answers: {
        estimator: () => {
          page.save(BEFORE + "<h2>Technical plan</h2>".repeat(2))
          return { answer: answers.shift() }
        }
      }
    })
    const { waiting_on, workflow_id } = await plan()
    expect(engine.promptsOf("estimator").at(-1)).toMatch(/could not be used[^]*points/)
    expect(waiting_on).toContain("2 headings")
    page.save(BEFORE)
    await engine.control(workflow_id, { type: "resume" })
    await engine.wait(workflow_id)
    expect(page.storage).toBe(`${BEFORE}<h2>Technical plan</h2>${WRITTEN}`)
  })

  it("keeps the earlier plan when both planning steps are skipped", async () => {
    const { engine, finish, page, request } = await setUp({
      page: { storage: `${BEFORE}<h2>Technical plan</h2><p>Keep</p>` }
    })
    const { error } = await finish(await engine.start(request), { type: "reject", action: "skip" })
    expect(error).toContain("nothing to write")
    expect(page.version).toBe(1)
  })

  it("tells the estimator what similar runs of this repository took", async () => {
    const { engine, plan, repo } = await setUp({
      answers: {
        developer: ({ prompt, round }) => ({
          files: { "invoices.js": "line\n".repeat(round + 1), "task.txt": `${prompt.length}\n` },
          usage: { input: 1, cached: 0, output: 1, usd: 0.25 }
        }),
        reviewer: ({ prompt, round }) => ({
          ...(round === 1 && prompt.includes("as PDF") ? fail("No test") : pass),
          usage: { input: 1, cached: 0, output: 1, usd: 0.5 }
        })
      }
    })
    const develop = (prompt, where = repo) => engine.run({ dag: "develop-only", prompt, repo: where })
    await develop("Export invoices as PDF")
    const dropped = await develop("Recolour the toolbar")
    await develop("Stream the rows of 2 logs")
    await develop("Export invoices elsewhere", newRepo())
    git(repo, "branch", "-D", dropped.branch)
    rmSync(join(repo, ".git/objects", dropped.commit.slice(0, 2), dropped.commit.slice(2)))
    await plan()
    for (const prompt of engine.promptsOf("estimator"))
      expect(/really took\n\n```text\n([^`]*)/.exec(prompt)[1].replaceAll(/time: \d+s/g, "time: Ns")).toBe(
        "- Export invoices as PDF\n  rounds: 2; agent time: Ns; files changed: 2; lines: +4 -1; cost: $1.50\n" +
          "- Recolour the toolbar\n  rounds: 1; agent time: Ns; size: unknown; cost: $0.75\n"
      )
    expect(engine.promptsOf("estimator")).toHaveLength(2)
  })
})

describe("rick_confluence", () => {
  it("reads and writes a page from an MCP client", async () => {
    const site = await fakeConfluence({ edition: "cloud" })
    const page = site.addPage({ storage: BEFORE + AFTER })
    const { call } = await mcpClient(stdio(newUser(site.variables)))
    const use = (action, args) => call("rick_confluence", { action, page_id: page.url, ...args })

    expect(await use("read", { after_heading: "## sign-off" })).toEqual({
      id: page.id,
      url: page.url,
      title: page.title,
      version: 1,
      content: "Pending — legal"
    })
    expect(await use("read", { after_heading: "Risks" })).toContain('no heading "Risks"')
    expect(await use("write", { after_heading: "Goal" })).toContain("nothing to write")

    await use("write", { after_heading: "Risks", content: "Few" })
    await use("write", { after_heading: "Sign-off", content: "**Given**" })
    expect(await use("write", { after_heading: "", content: "## Risks\n\nMore" })).toMatchObject({
      version: 4,
      url: page.url
    })
    expect(page.storage).toBe(
      `${BEFORE}<h2>Sign-off</h2><p><strong>Given</strong></p><h2>Risks</h2><p>Few</p><h2>Risks</h2><p>More</p>`
    )
    for (const action of ["read", "write"])
      expect(await use(action, { after_heading: "Risks", content: "None" })).toContain("2 headings")

    expect((await use("write", { content: `Use ${SECRET}` })).note).toContain("redacted")
    expect(page.storage).not.toContain(SECRET)

    const long = "word ".repeat(10_000).trim()
    page.save(`<p>${long}</p>`)
    const first = await use("read")
    const rest = await use("read", { offset: first.next_offset })
    expect([first.content + rest.content, first.next_offset, rest.next_offset]).toEqual([long, 40_000, undefined])
  })

  it("appends once for each command, across a restart, and inside a page's layout", async () => {
    const site = await fakeConfluence({ edition: "dc" })
    const cell = (text) =>
      `<ac:layout-section ac:type="single"><ac:layout-cell><p>${text}</p></ac:layout-cell></ac:layout-section>`
    const page = site.addPage({ storage: `<ac:layout>${cell("Goal")}</ac:layout>` })
    for (const command_id of ["first", "first", "second", "first"]) {
      const engine = await startEngine({ variables: site.variables })
      await engine.call("writePage", { page: page.id, content: "Note", command_id })
    }
    expect(page.storage).toBe(`<ac:layout>${cell("Goal")}${cell("Note")}${cell("Note")}</ac:layout>`)
  })
})
