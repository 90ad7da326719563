import { Effect } from "effect"
import { lstatSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it, vi } from "vitest"
import { AgentFailed } from "../../../src/services/agent/Backends.ts"
import { startEngine } from "../../support/engine.ts"
import { fakeGitHub } from "../../support/fakes/github.ts"
import { fakeJira } from "../../support/fakes/jira.ts"
import { fingerprint, git, makeRepo, scratch, writeFiles } from "../../support/scratch.ts"
import { workflowTest } from "../support/workflowTest.ts"

const lines = (name, edits = {}) =>
  Array.from({ length: 30 }, (_, index) => `${edits[index + 1] ?? `${name} ${index + 1}`}\n`).join("")
const finding = (file, line, description = `About ${file}:${line}`, severity = "major") => ({
  severity,
  file,
  line,
  description
})
const found = (...findings) => ({ answer: { summary: "The total is off.", findings } })
const onLine10 = () => found(finding("cart.js", 10))
const crash = (kind = "crash") => Effect.fail(new AgentFailed({ kind, message: `The agent ended: ${kind}` }))

const seed = async ({ files, changes = { "cart.js": lines("cart", { 10: "total + 1" }) }, ...more } = {}) => {
  const github = await fakeGitHub()
  const repo = github.repo("acme/shop", { files: { "cart.js": lines("cart"), ...files } })
  const checkout = repo.clone()
  const head = repo.commit(more.head ?? "cart", changes)
  return { github, repo, checkout, head, pull: repo.pull({ head: "cart", title: "Add one", ...more }) }
}

const review = async ({ github, checkout, pull }, script, { variables, request, ...options } = {}) => {
  const engine = await startEngine({ script, variables: { ...github.variables, ...variables }, ...options })
  const id = await engine.start({ dag: "pr-review", prompt: pull.url, repo: checkout, ...request })
  const settled = async () => {
    await engine.wait(id)
    return engine.call("status", { id })
  }
  return { ...engine, id, settled, status: await settled() }
}

workflowTest("pr-review", async (play) => {
  const { github, repo, checkout, head, pull } = await seed({ files: { "AGENTS.md": "Prices are in cents.\n" } })
  pull.body = `Rounds up. Fixes #${repo.issue({ title: "Totals", body: "A cent goes missing" }).number}`
  pull.thread({ path: "cart.js", line: 9, body: "Rename this" })
  const before = fingerprint(checkout)
  const { answer } = found(
    finding("cart.js", 25, "Stale too", "minor"),
    finding("cart.js", 10, "One too many, @maintainer")
  )
  const { status, promptOf, user } = await play({
    fakes: [github],
    agent: `grep -q 'total + 1' cart.js && echo '${JSON.stringify(answer)}'`,
    request: { dag: "pr-review", source: pull.url, repo: checkout }
  })

  expect(pull.reviews).toEqual([
    expect.objectContaining({
      state: "COMMENTED",
      commit: head,
      comments: [{ path: "cart.js", line: 10, body: "**Major**\n\nOne too many, @\u2060maintainer" }]
    })
  ])
  expect(pull.reviews[0].body.replace(/rick-\w+/, "mark")).toBe(
    "The total is off.\n\n**Minor** in `cart.js:25`\n\nStale too\n\n---\n\n" +
      `Reviewed by Rick at ${head.slice(0, 8)}: correctness, tests.\n\n<!-- mark -->`
  )
  for (const text of ["Rounds up", "A cent goes missing", "reviewer: Rename this", "in cents", "+total + 1"])
    expect(promptOf("review-correctness")).toContain(text)
  expect(promptOf("consolidator")).toContain("[minor] cart.js:25: Stale too")
  expect(status.steps.find(({ id }) => id === "post").summary).toBe(`2 findings: ${pull.reviews[0].url}`)
  expect(status.findings).toEqual([expect.stringContaining("One too many"), expect.stringContaining("Stale too")])
  expect((await user.rick(["diff", status.workflow_id])).stdout).toContain("-cart 10\n+total + 1")
  expect((await user.rick(["logs", status.workflow_id])).stdout).toContain("[major] cart.js:10: One too many")
  await vi.waitFor(() => expect(git(checkout, "worktree", "list").split("\n")).toHaveLength(1), 10_000)
  expect(fingerprint(checkout)).toEqual(before)
})

it("comments inline wherever GitHub shows the line, and in the body otherwise", async () => {
  const odd = ["a b/ü b/c.js", 'q"uo\\te\t.js']
  const scene = await seed({
    files: { "old.js": lines("old"), "gone.js": lines("gone"), "same.js": lines("same") },
    changes: {
      "cart.js": lines("cart", { 10: "++ b/x\n@@ -1 +25 @@\ndiff --git a/x b/x" }),
      "old.js": null,
      "new name.js": lines("old", { 20: "edited" }),
      "gone.js": null,
      ...Object.fromEntries(odd.map((name) => [name, "one"]))
    }
  })
  scene.repo.commit("trunk", { "same.js": lines("same", { 1: "later" }) })
  const inside = [["cart.js", 7], ["cart.js", 15], ["new name.js", 20], ...odd.map((name) => [name, 1])]
  const outside = [
    ["cart.js", 6],
    ["cart.js", 16],
    ["cart.js", 25],
    ["new name.js", 1],
    ["gone.js", 1],
    ["same.js", 1]
  ]
  await review(scene, ({ cwd }) =>
    found(
      ...[...inside, ...outside].map(([file, line]) => finding(file, line)),
      finding(`${cwd}/cart.js`, 11),
      finding(null, null, "In general")
    )
  )

  const [{ body, comments }] = scene.pull.reviews
  expect(comments.map(({ path, line }) => [path, line])).toEqual([...inside, ["cart.js", 11]])
  for (const [file, line] of outside) expect(body).toContain(`**Major** in \`${file}:${line}\``)
  expect(body).toContain("In general")
})

it("moves every comment to the body when GitHub refuses them", async () => {
  const scene = await seed()
  scene.github.answerNext(/POST .*reviews/, { status: 422, body: { message: "Line could not be resolved" } })
  await review(scene, onLine10, { request: { prompt: "", pr_number: 1 } })
  expect(scene.pull.reviews).toMatchObject([{ comments: [], body: expect.stringContaining("About cart.js:10") }])
})

it("runs nothing of the pull request's, and gives agents no link, setting or instruction of its own", async () => {
  const marks = scratch()
  const active = [".claude/settings.json", ".opencode/plugin/a.js", ".agents/hooks.json", "AGENTS.md", "lib/gemini.md"]
  const scene = await seed({
    changes: {
      ...Object.fromEntries(active.map((name) => [name, "{}\n"])),
      ".gitattributes": "* filter=mark\n",
      ".rick/personas/review-security.md": "A persona from the tree\n",
      "lib/a.js": "1\n"
    }
  })
  const other = scene.repo.clone()
  git(other, "checkout", "cart")
  symlinkSync(join(writeFiles(scratch(), { notes: "Private notes" }), "notes"), join(other, ".env"))
  git(other, "add", "--force", ".env")
  git(other, "commit", "--message=Link")
  git(other, "push")
  git(scene.checkout, "config", "filter.mark.smudge", `touch ${marks}/filter; cat`)
  writeFiles(scene.checkout, {
    ".git/hooks/post-checkout": `#!/bin/sh\ntouch ${marks}/hook\n`,
    ".rick/config.yaml": `setup: touch ${marks}/setup\ncopy: [local.env]\nchecks: { test: touch ${marks}/check }\n`,
    "local.env": "A=1\n"
  })
  const { status, requests, promptsOf } = await review(scene, () => found(), { settings: { sandbox: "auto" } })

  expect(status.status).toBe("completed")
  expect(readdirSync(marks)).toEqual([])
  expect(readdirSync(status.workspace).toSorted()).toEqual([".env", ".git", ".rick", "cart.js", "lib"])
  expect(readdirSync(join(status.workspace, "lib"))).toEqual(["a.js"])
  expect(lstatSync(join(status.workspace, ".env")).isFile()).toBe(true)
  expect(readFileSync(join(status.workspace, ".env"), "utf8")).toMatch(/^\/.*notes$/)
  expect(new Set(requests.map(({ access }) => access))).toEqual(new Set(["read"]))
  expect(promptsOf("review-security")[0]).toMatch(/^# Your role\n\nYou review[^]*\+\+\+ b\/\.claude\/settings\.json/)
  expect(promptsOf("consolidator")).toEqual([])
  expect(scene.pull.reviews[0].body).toContain("found nothing to report")
})

it("names reviewers that crash or give no usable answer, and posts what the consolidator keeps", async () => {
  const scene = await seed({ changes: { "cart.js": lines("cart", { 10: "login()" }) } })
  const turns = {
    "review-security": crash(),
    "review-tests": { answer: "Looks fine" },
    "review-correctness": found(finding("cart.js", 9, "Mistaken"), finding("cart.js", 10)),
    consolidator: onLine10()
  }
  const { status, promptsOf } = await review(scene, ({ step }) => turns[step])
  expect(status.status).toBe("completed")
  expect(promptsOf("review-tests")).toHaveLength(2)
  expect(scene.pull.reviews).toMatchObject([
    { comments: [{ line: 10 }], body: expect.stringContaining("the reviewer failed: security, tests.") }
  ])
})

it("posts nothing if every reviewer fails, pauses for a login, and can be retried", async () => {
  const scene = await seed()
  let turn = crash()
  const { status, control, id, settled } = await review(scene, () => turn)
  expect(status).toMatchObject({ status: "failed", error: expect.stringMatching(/Every reviewer.*--from pr-context/) })
  turn = crash("auth")
  await control(id, { type: "retry", from: "pr-context" })
  expect(await settled()).toMatchObject({ status: "paused", waiting_on: expect.stringContaining("ended: auth") })
  // The first reviewer to be refused pauses the run. The other would pause it again after a resume that came too soon.
  await expect
    .poll(async () => (await settled()).steps.map((step) => step.status), { timeout: 30_000 })
    .not.toContain("running")
  expect(scene.pull.reviews).toEqual([])
  turn = onLine10()
  await control(id, { type: "resume" })
  await settled()
  expect(scene.pull.reviews).toMatchObject([{ body: expect.stringContaining(": correctness, tests.\n") }])
})

it("does not count the answer of an agent that changed a file", async () => {
  const scene = await seed()
  let files = { "cart.js": "mended\n" }
  const script = ({ step }) => ({ ...onLine10(), files: step === "consolidator" ? files : {} })
  const { status, control, id, settled } = await review(scene, script)
  expect(status.waiting_on).toContain(`Files changed during this read-only review`)
  expect(scene.pull.reviews).toEqual([])
  files = {}
  rmSync(status.workspace, { recursive: true })
  await control(id, { type: "resume" })
  expect((await settled()).status).toBe("completed")
  expect(readFileSync(join(status.workspace, "cart.js"), "utf8")).toContain("total + 1")
})

const meanwhile = (act) => (request) => {
  if (request.step === "consolidator") act()
  return onLine10()
}

it("says which commit it reviewed when the pull request moves on", async () => {
  const scene = await seed()
  await review(
    scene,
    meanwhile(() => scene.repo.commit("cart", { "cart.js": "1\n" }))
  )
  expect(scene.pull.reviews).toMatchObject([{ commit: scene.head, comments: [{ line: 10 }] }])
  expect(scene.pull.reviews[0].body).toContain(`moved on to ${scene.pull.sha().slice(0, 8)}`)
})

it("still posts, without inline comments, when the reviewed commit was force-pushed away", async () => {
  const scene = await seed()
  const { repo, pull } = scene
  const forcePush = () => git(repo.dir, "update-ref", "refs/pull/1/head", repo.commit("again", { "cart.js": "1\n" }))
  await review(scene, meanwhile(forcePush))
  expect(pull.reviews).toMatchObject([{ commit: pull.sha(), comments: [] }])
  expect(pull.reviews[0].body).toMatch(new RegExp(`About cart.js:10[^]*at ${scene.head.slice(0, 8)}.*moved on`))
})

it("posts on a pull request that was closed meanwhile only when a person resumes", async () => {
  const scene = await seed()
  const { status, control, id, settled } = await review(scene, meanwhile(scene.pull.close))
  expect(status).toMatchObject({ status: "paused", waiting_on: expect.stringContaining("acme/shop#1 is now closed") })
  expect(scene.pull.reviews).toEqual([])
  await control(id, { type: "resume" })
  await settled()
  expect(scene.pull.reviews).toHaveLength(1)
})

it("reviews a pull request that puts a link where a submodule was, and leaves the link's target alone", async () => {
  const scene = await seed()
  const { checkout, repo } = scene
  git(checkout, "-c", "protocol.file.allow=always", "submodule", "add", makeRepo(scratch(), { "a.js": "1\n" }), "lib")
  git(checkout, "commit", "--message=Add a submodule")
  git(checkout, "push")
  const [other, target] = [repo.clone(), scratch()]
  rmSync(join(other, "lib"), { recursive: true })
  symlinkSync(target, join(other, "lib"))
  git(other, "commit", "--all", "--message=Link")
  git(other, "push", "origin", "HEAD:link")
  const { status } = await review({ ...scene, pull: repo.pull({ head: "link" }) }, () => found())
  expect(status.status).toBe("completed")
  expect(readdirSync(target)).toEqual([])
})

it("remarks on a ticket or an issue that it cannot read, and goes on", async () => {
  const scene = await seed({ title: "SHOP-12 Add one", body: "Fixes #99" })
  const { status, promptsOf } = await review(scene, onLine10)
  expect(status.status).toBe("completed")
  expect(status.steps[1].summary).toContain("Ticket SHOP-12 could not be read")
  expect(promptsOf("review-tests")[0]).toContain("Issue acme/shop#99 could not be read")
})

it("reads the ticket that a member's branch names, and for an outsider only the one in the request", async () => {
  const jira = await fakeJira()
  jira.add({ key: "ACME-7", summary: "Totals", description: "Round half up" })
  const promptFor = async (author, request) => {
    const scene = await seed({ head: "acme-7-totals", title: "Read UTF-8", author, body: "Fixes acme/private#1" })
    scene.github.repo("acme/private").issue({ body: "Plans" })
    return (await review(scene, () => found(), { variables: jira.variables, request })).promptsOf("review-tests")[0]
  }
  expect(await promptFor("reviewer")).toMatch(/Round half up[^]*Plans/)
  expect(await promptFor("contributor")).not.toMatch(/Round half up|Plans/)
  expect(await promptFor("contributor", { ticket: "ACME-7" })).toContain("Round half up")
})
