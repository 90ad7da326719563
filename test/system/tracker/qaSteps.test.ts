import { expect, it } from "vitest"
import { pass, startEngine } from "../../support/engine.ts"
import { fakeGitHub } from "../../support/fakes/github.ts"
import { fakeJira } from "../../support/fakes/jira.ts"
import { workflowTest } from "../support/workflowTest.ts"

const ANSWER = { overview: "Sign in first.", scenarios: [{ title: "Empty", steps: ["Open it"], expected: "No items" }] }
const WORDS = "Sign in first.\n1. Empty\nOpen it\n→ No items"
const QA_FIELD = { name: "QA Steps", type: "textarea" }

const pullWith = (repo, name) => {
  repo.commit(name, { [`${name}.js`]: `the ${name} change\n` })
  return repo.pull({ head: name })
}

workflowTest("jira-qa-steps", async (play) => {
  const [jira, github] = await Promise.all([fakeJira(), fakeGitHub()])
  const { url } = pullWith(github.repo(), "cart")
  jira.addField(QA_FIELD)
  const key = jira.add({ description: "A cart starts empty", webLinks: [{ url, title: "Cart" }] })
  const { promptOf, status } = await play({
    fakes: [jira, github],
    agent: `echo '${JSON.stringify(ANSWER)}'`,
    config: { jira: { qa_field: "qa steps", statuses: { started: "In Progress" } } },
    request: { dag: "jira-qa-steps", ticket: "acme-1" }
  })
  expect(promptOf("qa-analyzer")).toMatch(/A cart starts empty[^]*\+the cart change/)
  expect(jira.field(key, "QA Steps").split(/\nrick-\w+$/)).toEqual([WORDS, ""])
  expect(jira.ticket(key)).toMatchObject({ comments: [], status: "To Do" })
  expect(status.steps.at(-1).summary).toBe(`${jira.url}/browse/ACME-1 has the scenarios in the field qa steps`)
})

const setUp = async ({ edition, qa_field, variables } = {}) => {
  const [jira, github] = await Promise.all([fakeJira({ edition }), fakeGitHub()])
  jira.addField(QA_FIELD)
  const turns = { "qa-analyzer": { answer: ANSWER }, developer: { files: { "own.js": "the own change\n" } } }
  const rick = await startEngine({
    variables: { ...jira.variables, ...github.variables, ...variables },
    settings: { jira: qa_field ? { qa_field } : {}, checks: { test: "true" } },
    script: ({ step }) => turns[step] ?? pass
  })
  const run = async (request) => {
    const { error, steps } = await rick.run({ dag: "jira-qa-steps", ticket: "ACME-1", ...request })
    expect(error).toBeNull()
    return { read: steps[1].summary, written: steps[3].summary, prompt: rick.promptsOf("qa-analyzer")[0] }
  }
  return { jira, github, rick, run }
}

it("reads the pull requests that the request, the description and the comments name, on its own host alone", async () => {
  const { github, jira, run } = await setUp({ edition: "dc" })
  const repo = github.repo("acme/my_shop")
  const [asked, described, mentioned, closed, foreign] = ["a", "b", "c", "d", "e"].map((name) => pullWith(repo, name))
  closed.close()
  jira.add({
    description: `See [this|${described.url}/files], not ${foreign.url.replace("github.com", "example.invalid")}`,
    comments: [`${mentioned.url}. Also ${described.url}, ${closed.url} and ${repo.url}/pull/99`]
  })
  const { prompt, read } = await run({ source: asked.url })
  expect(prompt.match(/(?<=\+the )\w(?= change)/g)).toEqual(["a", "b", "c"])
  expect(read).toMatch(/#4 is left out: It was closed.*#99 is left out/)
  expect(jira.ticket("ACME-1").comments.slice(1)).toMatchObject([{ text: expect.stringContaining("No items") }])
})

it("reads the pull request that Rick opened for the ticket", async () => {
  const { github, jira, rick, run } = await setUp()
  jira.add()
  await rick.run({ dag: "jira-dev", ticket: "ACME-1", repo: github.repo().clone() })
  Object.assign(jira.ticket("ACME-1"), { comments: [], webLinks: [] })
  expect((await run()).prompt).toContain("+the own change")
})

it.each([
  ["no pull request", "Nothing yet", /ticket alone. It has no pull request/],
  ["no GitHub token", "https://github.com/acme/shop/pull/1", /ticket alone.*GITHUB_TOKEN/]
])("goes on from the ticket alone with %s, and says so", async (_, description, said) => {
  const { jira, run } = await setUp({ variables: { GITHUB_TOKEN: "", PATH: "" } })
  jira.add({ description })
  const { prompt, read } = await run()
  expect([prompt, read]).toEqual([expect.stringMatching(said), expect.stringMatching(said)])
  expect(jira.ticket("ACME-1").comments.map(({ text }) => text)).toEqual([WORDS])
})

const IMAGE = { type: "mediaSingle", content: [{ type: "media", attrs: { type: "file", id: "1", collection: "" } }] }

it.each([
  ["cloud", "Try it on a phone"],
  ["cloud", { type: "doc", version: 1, content: [IMAGE] }],
  ["dc", "!screen.png!"]
])("leaves what a person put in the field, and comments (%s, %#)", async (edition, held) => {
  const { jira, run } = await setUp({ edition, qa_field: "QA Steps" })
  const key = jira.add({ fields: { "QA Steps": held } })
  expect((await run()).written).toContain("in a comment")
  expect(jira.requests.filter(({ method }) => method === "PUT")).toEqual([])
  expect(jira.ticket(key).comments).toHaveLength(1)
})

it("comments when the field cannot be set", async () => {
  const { jira, run } = await setUp({ qa_field: "QA Steps" })
  jira.hideField("QA Steps")
  const key = jira.add()
  expect((await run()).written).toContain("in a comment, since QA Steps did not take them")
  expect(jira.ticket(key).comments).toHaveLength(1)
})

it("finds a comment whose answer was lost", async () => {
  const { jira, run } = await setUp()
  const key = jira.add()
  jira.dropNext(/POST .*\/comment$/)
  await run()
  expect(jira.ticket(key).comments).toHaveLength(1)
})

it("refuses an unknown field or a missing permission before any agent starts", async () => {
  const { jira, rick, run } = await setUp({ qa_field: "QA Stps" })
  jira.add()
  await expect(run()).rejects.toThrow(/"QA Stps".*`jira.qa_field`/)
  jira.deny("EDIT_ISSUES")
  await expect(run()).rejects.toThrow(/EDIT_ISSUES/)
  expect(rick.requests).toEqual([])
})
