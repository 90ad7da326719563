import { randomUUID } from "node:crypto"
import { join } from "node:path"
import { expect, it } from "vitest"
import { startEngine } from "../../support/engine.ts"
import { fakeJira } from "../../support/fakes/jira.ts"
import { mcpClient, stdio } from "../../support/mcp.ts"
import { makeRepo } from "../../support/scratch.ts"
import { newUser } from "../../support/user.ts"

const connect = async (edition) => {
  const jira = await fakeJira({ edition, projects: ["ACME", "OPS"] })
  const user = newUser(jira.variables)
  const config = "jira: { project: acme, task_type: Story, fields: { Priority: Low, components: [web] } }"
  const repo = makeRepo(join(user.root, "shop"), { ".rick/config.yaml": config })
  return { jira, ...(await mcpClient(stdio(user, [], repo))) }
}

it.each(["cloud", "dc"])("creates, changes, links, reads and finds tickets on %s", async (edition) => {
  const { call, jira } = await connect(edition)
  const url = (key) => `${jira.url}/browse/${key}`
  jira.addField({ name: "Points", type: "number" })
  jira.add({ type: "Epic", summary: "Cart", webLinks: [{ url: "https://github.com/acme/shop/pull/7", title: "PR" }] })

  jira.lagSearch()
  jira.dropNext(/POST .*\/issue$/)
  const store = { summary: "Store", description: "Keeps `Array<string>`", parent: url("ACME-1"), components: ["api"] }
  expect(await call("rick_jira_create", { ...store, fields: [{ field: "points", value: "3" }] })).toEqual({
    key: "ACME-2",
    url: url("ACME-2")
  })
  jira.lagSearch()()
  expect(await call("rick_jira_create", { summary: "Deploy", project: "ops" })).toMatchObject({ key: "OPS-1" })
  expect(jira.tickets.slice(1)).toMatchObject([
    { type: "Story", parent: "ACME-1", components: ["api"], priority: "Low" },
    { type: "Task", components: [] }
  ])
  expect(jira.field("ACME-2", "Points")).toBe(3)

  jira.dropNext(/POST .*\/comment$/)
  const change = {
    field: "Points",
    value: "5",
    status: "in progress",
    comment: "See https://github.com/acme/shop/pull/8"
  }
  expect(await call("rick_jira_write", { ticket: " acme-2 ", ...change })).toMatchObject({ status: "In Progress" })
  expect(jira.field("ACME-2", "Points")).toBe(5)
  await call("rick_jira_write", { ticket: "ACME-2", field: "Points", value: " " })
  expect(jira.field("ACME-2", "Points")).toBeNull()

  const link = (action, from, to, type) => call("rick_jira_manage_links", { action, from, to, type })
  await link("create", "acme-2", url("OPS-1"))
  expect(jira.links).toMatchObject([{ from: "ACME-2", type: "Blocks", to: "OPS-1" }])
  expect(await call("rick_jira_read", { ticket: url("ACME-2") })).toMatchObject({
    description: store.description,
    parent: "ACME-1",
    comments: [{ author: expect.stringMatching(/rick/i) }],
    links: [{ relation: "blocks", key: "OPS-1" }],
    pull_requests: ["https://github.com/acme/shop/pull/8"]
  })
  expect(await link("delete", "OPS-1", "ACME-2")).toMatch(/no such link.*"is blocked by"/)
  expect(await link("delete", "OPS-1", "ACME-2", "is blocked by")).toEqual({ key: "OPS-1", links: [] })
  expect(jira.links).toEqual([])

  for (const letter of "abc") jira.addComment("ACME-1", letter.repeat(15_000))
  const first = await call("rick_jira_read", { ticket: "ACME-1" })
  const second = await call("rick_jira_read", { ticket: "ACME-1", offset: first.next_offset })
  expect(first).toMatchObject({ children: [{ key: "ACME-2" }], pull_requests: ["https://github.com/acme/shop/pull/7"] })
  expect([first, second].map(({ comments }) => comments.map(({ body }) => body[0]))).toEqual([["a", "b"], ["c"]])
  expect(second.next_offset).toBeUndefined()

  jira.add()
  const jql = "project = ACME ORDER BY key ASC"
  const page = await call("rick_jira_search", { jql, limit: 2 })
  expect(page.tickets.map(({ key }) => key)).toEqual(["ACME-1", "ACME-2"])
  expect(await call("rick_jira_search", { jql, cursor: page.cursor })).toEqual({
    tickets: [{ key: "ACME-3", summary: "A ticket", type: "Task", status: "To Do", assignee: null }]
  })

  const sent = jira.requests.length
  const foreign = "https://example.invalid/browse/ACME-1"
  for (const [tool, args, message] of [
    ["write", { ticket: foreign, comment: "Hello" }, /on example.invalid.*JIRA_URL/],
    ["create", { summary: "Child", parent: foreign }, /on example.invalid/],
    ["create", { summary: " " }, /summary is empty/],
    ["read", { ticket: "the cart" }, /names no Jira ticket/],
    ["read", { ticket: "ACME-99" }, /ACME-99/],
    ["write", { ticket: "ACME-1" }, /nothing to write/],
    ["write", { ticket: "ACME-1", field: "Points" }, /go together/],
    ["write", { ticket: "ACME-1", status: "Shipped", comment: "Shipped" }, /Shipped/],
    ["search", { jql: " " }, /query is empty/],
    ["manage_links", { action: "create", from: "ACME-1", to: "acme-1" }, /itself/]
  ])
    expect(await call(`rick_jira_${tool}`, args)).toMatch(message)
  expect(jira.requests.slice(sent).filter(({ isWrite }) => isWrite)).toEqual([])
})

it("writes once for a command that is sent twice, and reports a create that was lost", async () => {
  const jira = await fakeJira()
  const { call } = await startEngine({ variables: jira.variables })
  const create = { ticket: { summary: "Cart", project: "ACME" }, command_id: randomUUID() }
  expect(await call("jiraCreate", create)).toEqual(await call("jiraCreate", create))
  const comment = { ticket: "ACME-1", comment: "Hello", command_id: randomUUID() }
  expect(await call("jiraWrite", comment)).toEqual(await call("jiraWrite", comment))

  jira.dropNext(/POST .*\/issue$/, { applied: false })
  await expect(call("jiraCreate", { ticket: create.ticket })).rejects.toThrow(/may have been made/)
  await expect(call("jiraCreate", { ticket: { summary: "Cart" } })).rejects.toThrow(/jira.project/)
  expect(jira.tickets).toMatchObject([{ comments: [{ text: "Hello" }] }])
})
