// One contract for Jira Cloud and Data Center, against the fake.
import { Effect, Layer } from "effect"
import { describe, expect, it } from "vitest"
import { Pace } from "../../src/layers/tracker/http.ts"
import * as JiraRest from "../../src/layers/tracker/JiraRest.ts"
import { Settings } from "../../src/services/system/Settings.ts"
import { Jira } from "../../src/services/tracker/Jira.ts"
import { fakeJira } from "../support/fakes/jira.ts"

const QUICK = { deadline: 20_000, backoff: 1, floor: 1, longest: 1000 }
const MARKDOWN = "Return `Array<string>` as Array<string>.\n\n- one\n  - two\n\n| a | b |\n| - | - |\n| 1 | 2 |"
const TASK = { project: "ACME", type: "Task", summary: "Add a cache" }

describe.each(["cloud", "dc"])("Jira, %s", (edition) => {
  /** `jira` is the service with promises for effects, and `fails` the same with promises of its failures. */
  const setUp = async (options) => {
    const fake = await fakeJira({ edition, ...options })
    const variables = { ...fake.variables }
    const settings = Layer.succeed(Settings, { variables: Effect.sync(() => variables) })
    const service = Effect.runSync(Effect.provide(Jira, Layer.provide(JiraRest.layer, settings)))
    const through = (wrap) =>
      new Proxy(
        {},
        {
          get:
            (_, name) =>
            (...given) =>
              Effect.runPromise(Effect.provideService(wrap(service[name](...given)), Pace, QUICK))
        }
      )
    const writes = () => fake.requests.filter(({ isWrite }) => isWrite)
    return { fake, variables, writes, jira: through((it) => it), fails: through(Effect.flip) }
  }
  const failure = (kind, words) => ({ kind, message: expect.stringContaining(words) })
  const keys = (tickets) => tickets.map(({ key }) => key)

  it("reads a ticket by a key as it is typed, and by the key that it had before it moved", async () => {
    const { fake, jira } = await setUp()
    const parent = fake.add({ type: "Epic" })
    const seeded = { summary: "Slow", description: "It is slow.", type: "Bug", status: "Done", parent }
    const key = fake.add({ ...seeded, assignee: "maintainer", labels: ["a"], components: ["api"] })
    expect(await jira.ticket(" acme-2\n")).toEqual({
      ...seeded,
      key,
      url: `${fake.url}/browse/ACME-2`,
      done: true,
      assignee: "maintainer",
      labels: ["a"],
      components: ["api"],
      links: []
    })
    fake.moveTo(key, "OPS")
    expect((await jira.ticket(key)).key).toBe("OPS-1")
  })

  it("tells a missing ticket from something that is no key, which it never sends", async () => {
    const { fake, fails } = await setUp()
    for (const typed of ["..", "ACME-1/../../myself", 'ACME-1" OR key = "X-1', ""])
      expect(await fails.children(typed)).toMatchObject(failure("invalid", "such as ABC-12"))
    expect(await fails.unlink("../issue/ACME-1")).toMatchObject(failure("invalid", "link's id"))
    expect(fake.requests).toEqual([])
    expect(await fails.ticket("ACME-9")).toMatchObject(failure("missing", "ticket ACME-9"))
  })

  it.each(["wrong from the start", "revoked after its first use"])("names a token that is %s", async (when) => {
    const { fake, fails, jira, variables } = await setUp()
    const key = fake.add()
    if (when.startsWith("wrong")) variables.JIRA_TOKEN = "wrong-token"
    else await jira.ticket(key).then(fake.revokeToken)
    const failures = [
      await fails.check("ACME"),
      await fails.ticket(key),
      await fails.search("project = ACME", { limit: 5 }),
      await fails.findCreated("ACME", "m1"),
      await fails.findComment(key, "m1"),
      await fails.create(TASK, "m1")
    ]
    for (const failed of failures) expect(failed).toMatchObject(failure("auth", "does not accept the token"))
    expect(failures[0].message).toContain("JIRA_TOKEN")
  })

  it("reads the credentials at each call", async () => {
    const { fake, fails, jira, variables } = await setUp()
    delete variables.JIRA_TOKEN
    expect(await fails.check("ACME")).toMatchObject(failure("auth", "JIRA_TOKEN is not set"))
    Object.assign(variables, fake.variables, { JIRA_URL: ` "${fake.url}/browse/ACME-1?focus=2" ` })
    expect((await jira.ticket(fake.add())).url).toBe(`${fake.url}/browse/ACME-1`)
  })

  it("names a lacking permission and an unknown project", async () => {
    const { fake, fails, jira } = await setUp()
    fake.deny("LINK_ISSUES", "EDIT_ISSUES", "TRANSITION_ISSUES")
    await jira.check("acme", ["CREATE_ISSUES"])
    expect(await fails.check("ACME", ["CREATE_ISSUES", "LINK_ISSUES"])).toMatchObject(
      failure("auth", "lacks LINK_ISSUES in ACME")
    )
    expect(await fails.check("NOPE")).toMatchObject(failure("missing", "project NOPE"))
    expect(await fails.update(fake.add(), { summary: "New" })).toMatchObject(failure("auth", "EDIT_ISSUES"))
    expect((await fails.move("ACME-1", "Done")).message).toContain("Transition Issues")
  })

  it("searches up to a limit across pages, and goes on from the cursor", async () => {
    const { fake, fails, jira } = await setUp()
    const open = Array.from({ length: 8 }, () => fake.add({ labels: ["x"] }))
    fake.add({ labels: ["x"], status: "Done" })
    const jql = 'labels = x AND statusCategory != "Done" ORDER BY key'
    const first = await jira.search(jql, { limit: 5 })
    const rest = await jira.search(jql, { limit: 5, cursor: first.cursor })
    expect([keys(first.items), keys(rest.items), rest.cursor]).toEqual([open.slice(0, 5), open.slice(5), undefined])
    expect(await jira.search("labels = y", { limit: 5 })).toEqual({ items: [], cursor: undefined })
    expect(await fails.search("colour = red", { limit: 5 })).toMatchObject(failure("invalid", "Field 'colour'"))
    expect((await fails.search(jql, { limit: 5, cursor: "junk" })).kind).toBe("invalid")
  })

  it("creates an epic, its tickets and a sub-task, and lists them all", async () => {
    const { fake, jira } = await setUp()
    const epic = await jira.create({ project: "acme", type: "epic", summary: "Caching" }, "e")
    expect(epic).toEqual({ key: "ACME-1", url: `${fake.url}/browse/ACME-1` })
    const tasks = []
    for (const mark of "abcd") tasks.push((await jira.create({ ...TASK, parent: "acme-1" }, mark)).key)
    const part = await jira.create({ ...TASK, type: "subtask", parent: tasks[0] }, "s")
    expect(await jira.children(epic.key)).toMatchObject(tasks.map((key) => ({ key, parent: epic.key })))
    expect(await jira.children(tasks[0])).toMatchObject([{ key: part.key, parent: tasks[0] }])
  })

  it("sends rich text that Jira takes, and a summary of one short line", async () => {
    const { fake, jira } = await setUp()
    const summary = `First\nsecond ${"long ".repeat(80)}`
    const { key } = await jira.create(
      { ...TASK, summary, description: MARKDOWN, labels: ["a"], components: ["API"] },
      "m1"
    )
    expect(fake.ticket(key)).toMatchObject({ labels: ["a", "rick-m1"], components: ["api"] })
    expect(fake.ticket(key).summary).toMatch(/^First second long .{200,236}…$/)
    expect((await jira.ticket(key)).description).toMatch(
      /`Array<string>` as Array\\?<string>[^]*\n +[-*] two[^]*\| 1 +\| 2 +\|/
    )
  })

  it("says why a ticket could not be created, and writes nothing", async () => {
    const { fake, fails, jira, writes } = await setUp()
    fake.addField({ name: "Team", type: "option", options: ["Core", "Web"], required: true })
    const fields = { team: "core" }
    await jira.checkNew({ ...TASK, fields })
    const refusals = [
      [TASK, 'requires "Team"'],
      [{ ...TASK, fields, summary: " \n" }, 'requires "Summary"'],
      [{ ...TASK, fields, type: "Sub-task" }, 'requires "Parent"'],
      [{ ...TASK, fields, type: "Tsak" }, 'Did you mean "task"?'],
      [{ ...TASK, fields: { Team: "Cor" } }, 'Did you mean "core"?'],
      [{ ...TASK, fields: { Teem: "Core" } }, 'Did you mean "team"?']
    ]
    for (const [ticket, words] of refusals)
      expect(await fails.checkNew(ticket)).toMatchObject(failure("invalid", words))
    fake.hideField("Labels")
    expect(await fails.create({ ...TASK, fields }, "m1")).toMatchObject(failure("invalid", "lacks Labels"))
    expect(writes()).toEqual([])
  })

  it("never repeats a create whose answer is lost, and finds the ticket while search lags", async () => {
    const { fake, fails, jira } = await setUp({ pageSize: 20 })
    fake.add()
    const catchUp = fake.lagSearch()
    for (let count = 0; count < 25; count++) fake.add()
    for (let count = 0; count < 10; count++) fake.remove(fake.add())
    fake.dropNext(/POST .*\/issue$/)
    expect(await fails.create(TASK, 'm"1')).toMatchObject(failure("transient", "may have been made"))
    expect(keys(fake.tickets.filter(({ summary }) => summary === TASK.summary))).toEqual(["ACME-37"])
    const found = { key: "ACME-37", url: `${fake.url}/browse/ACME-37` }
    expect(await jira.findCreated("ACME", 'm"1')).toEqual(found)
    expect(await jira.findCreated("ACME", "m2")).toBeUndefined()
    for (let count = 0; count < 60; count++) fake.add()
    catchUp()
    expect(await jira.findCreated("acme", 'm"1')).toEqual(found)
  })

  it("finds a ticket that the index has passed over for a newer one", async () => {
    const { fake, jira } = await setUp()
    fake.add({ key: "ACME-40" })
    fake.lagSearch()
    fake.add({ key: "ACME-35", labels: ["rick-m1"] })
    expect((await jira.findCreated("ACME", "m1")).key).toBe("ACME-35")
  })

  it("sets fields by name from text, and reads them back", async () => {
    const { fake, fails, jira } = await setUp()
    const points = fake.addField({ name: "Story Points", type: "number" })
    fake.addField({ name: "QA Steps", type: "textarea" })
    fake.addField({ name: "Platforms", type: "options", options: ["iOS", "Web"] })
    const key = fake.add()
    expect(await jira.field(key, "QA Steps")).toBeNull()
    const given = { "story points": " 3 ", "QA Steps": "Press **Save**", Platforms: "ios, web", labels: "a, b" }
    await jira.update(key, { ...given, priority: "high", Assignee: "reviewer" })
    const names = [points, "qa steps", "Platforms", "Labels", "Priority", "assignee"]
    const values = await Promise.all(names.map((name) => jira.field(key, name)))
    expect(values).toEqual([3, "Press **Save**", ["iOS", "Web"], ["a", "b"], "High", "reviewer"])

    await jira.update(key, { [points]: "", labels: null })
    expect([fake.field(key, points), fake.ticket(key).labels]).toEqual([null, []])
    expect(await fails.update(key, { "Story Points": "many" })).toMatchObject(failure("invalid", "Give a number"))
    expect(await fails.field(key, "QA Step")).toMatchObject(failure("invalid", 'Did you mean "qa steps"?'))
    fake.addField({ name: "Story Points", type: "number" })
    expect(await fails.update(key, { "Story Points": 1 })).toMatchObject(failure("invalid", points))
    fake.hideField("QA Steps")
    expect(await fails.update(key, { "QA Steps": "x" })).toMatchObject(failure("invalid", "appropriate screen"))
  })

  it("reads every comment, and finds its own by a mark that people do not see", async () => {
    const { fake, fails, jira } = await setUp()
    const key = fake.add({ comments: ["one", "two", "three", "four"] })
    const id = await jira.comment(key, "It is **done**", "m1")
    fake.dropNext(/POST .*\/comment$/)
    expect((await fails.comment(key, "six", "m2")).kind).toBe("transient")
    const comments = await jira.comments(key)
    expect(comments.map(({ body }) => body)).toEqual(["one", "two", "three", "four", "It is **done**", "six"])
    expect(comments[0].author).toBe("reviewer")
    const found = await Promise.all(["m1", "m2", "m3"].map((mark) => jira.findComment(key, mark)))
    expect(found).toEqual([id, comments[5].id, undefined])
  })

  it("moves a ticket once, with a resolution where one is asked for", async () => {
    const { fake, fails, jira, writes } = await setUp({ needsResolution: true })
    const key = fake.add()
    await jira.move(key, "in progress")
    await jira.move(key, "IN PROGRESS")
    expect([fake.ticket(key).status, writes().length]).toEqual(["In Progress", 1])
    expect(await fails.move(key, "Shipped")).toMatchObject(failure("invalid", "Choose from: To Do, In Review, Done."))
    await jira.move(key, "done")
    expect(fake.ticket(key)).toMatchObject({ status: "Done", resolution: "Done" })
  })

  it("links in the direction that was asked, once", async () => {
    const { fake, fails, jira, writes } = await setUp()
    const [a, b] = [fake.add({ status: "Done" }), fake.add()]
    await jira.link(a, "Blocks", b)
    await jira.link(b, "is blocked by", a)
    expect(fake.links).toMatchObject([{ from: a, type: "Blocks", to: b }])
    expect((await jira.ticket(a)).links).toMatchObject([{ relation: "blocks", outward: true, key: b, done: false }])
    const { links } = await jira.ticket(b)
    expect(links).toMatchObject([{ type: "Blocks", relation: "is blocked by", outward: false, key: a, done: true }])
    await jira.link(a, "relates to", b)
    await jira.link(b, "Relates", a)
    expect(writes()).toHaveLength(2)
    expect(await fails.link(a, "blokcs", b)).toMatchObject(failure("invalid", 'Did you mean "blocks"?'))
    await jira.unlink(links[0].id)
    expect(fake.links).toMatchObject([{ type: "Relates" }])
  })

  it("adds a web link once, even from two callers at once", async () => {
    const { fake, jira } = await setUp()
    const theirs = { url: "https://example.com/design", title: "Design" }
    const pull = { url: `https://example.com/pull/7?${"x".repeat(300)}`, title: "Pull request" }
    const key = fake.add({ webLinks: [theirs] })
    await Promise.all([pull, pull, { ...theirs, title: "Again" }].map((link) => jira.addWebLink(key, link)))
    expect(await jira.webLinks(key)).toEqual([theirs, pull])
  })

  it("waits out a short rate limit, and sends a search again after a failure", async () => {
    const { fake, jira } = await setUp()
    fake.answerNext(/POST .*\/issue$/, { status: 429, headers: { "retry-after": "0" } })
    fake.answerNext("/search", { status: 503 })
    await jira.create(TASK, "m1")
    expect(keys((await jira.search("project = ACME", { limit: 5 })).items)).toEqual(["ACME-1"])
  })
})
