// Publishing when the remote, the ticket or the permissions are not as one would wish.
import { describe, expect, it } from "vitest"
import { pass, startEngine } from "../../support/engine.ts"
import { fakeGitHub } from "../../support/fakes/github.ts"
import { fakeJira } from "../../support/fakes/jira.ts"
import { mcpClient, stdio } from "../../support/mcp.ts"
import { git, makeRepo, scratch, writeFiles } from "../../support/scratch.ts"
import { newUser, PASS } from "../../support/user.ts"

const edit = ({ round }) => ({ files: { "cart.js": `round ${round}\n` } })

const setUp = async ({ config, variables, jira, canPush, ...turns } = {}) => {
  const github = await fakeGitHub()
  const repo = github.repo("acme/shop", { files: { "cart.js": "total\n" }, canPush })
  const checkout = repo.clone()
  const engine = await startEngine({
    script: (request) => (turns[request.step] ?? (request.access === "edit" ? edit : () => pass))(request),
    variables: { ...github.variables, ...jira?.variables, ...variables },
    settings: { checks: { test: "true" }, ...config }
  })
  const failingPull = (options) => {
    const head = (options?.from ?? repo).commit(options?.head ?? "cart", { "cart.js": "broken\n" })
    repo.check(head, { conclusion: "failure", log: "1 failed" })
    return { dag: "ci-fix", prompt: "", pr_number: repo.pull({ head: "cart", ...options }).number }
  }
  return {
    ...engine,
    github,
    repo,
    checkout,
    failingPull,
    run: (request) => engine.run({ repo: checkout, ...request })
  }
}

/** Does something to the remote the first time that the reviewer looks, which is after the run has begun. */
const meanwhile = (act) => (request) => (request.round === 1 && act(), pass)

describe("a remote that has moved", () => {
  it("takes a fresh name when the branch is taken, and leaves a base alone that does not conflict", async () => {
    const { repo, run } = await setUp({
      config: { publish: "pr" },
      reviewer: meanwhile(() => repo.commit("trunk", { "b.js": "" }))
    })
    const theirs = repo.commit("rick/do-the-task", { "theirs.js": "" })
    const status = await run()
    expect(status).toMatchObject({
      status: "completed",
      round: 1,
      branch: `rick/do-the-task-${status.workflow_id.slice(0, 8)}`
    })
    expect([repo.sha("rick/do-the-task"), repo.pulls[0].sha()]).toEqual([theirs, status.commit])
  })

  it("rebases unpushed work on a base that conflicts, and accepts no conflict markers", async () => {
    let moved
    const { checkout, promptsOf, repo, run } = await setUp({
      config: { publish: "push" },
      reviewer: meanwhile(() => (moved = repo.commit("trunk", { "cart.js": "theirs\n" }))),
      developer: (request) => (request.round === 2 ? { files: { "other.js": "" } } : edit(request))
    })
    const status = await run()
    expect(status).toMatchObject({ status: "completed", round: 3, base: moved, pr_url: null })
    expect(promptsOf("developer").slice(1)).toEqual([
      expect.stringContaining("conflicts in cart.js"),
      expect.stringContaining("markers are left")
    ])
    expect(git(repo.dir, "rev-list", "--parents", `trunk..${status.branch}`)).toBe(`${status.commit} ${moved}`)
    expect(git(checkout, "branch", "--list", "--format=%(objectname)", "rick/*")).toBe(status.commit)
  })

  it("puts a fix on top of what was pushed to its pull request meanwhile, and judges it again", async () => {
    let theirs
    const { failingPull, promptsOf, repo, run } = await setUp({
      reviewer: meanwhile(() => (theirs = repo.commit("cart", { "b.js": "theirs\n" })))
    })
    const status = await run(failingPull())
    expect(status).toMatchObject({ status: "completed", branch: "cart" })
    expect([promptsOf("developer").length, promptsOf("reviewer").length]).toEqual([1, 2])
    expect(git(repo.dir, "rev-list", "--parents", "-1", "cart")).toBe(`${status.commit} ${theirs}`)
    expect([repo.read("cart", "cart.js"), repo.read("cart", "b.js")]).toEqual(["round 1", "theirs"])
  })

  it("merges a conflicting base into a branch that was pushed, and rewrites nothing", async () => {
    const { failingPull, repo, run } = await setUp()
    const request = failingPull()
    const [head, base] = [repo.sha("cart"), repo.commit("trunk", { "cart.js": "theirs\n", "b.js": "theirs\n" })]
    const status = await run(request)
    expect(status).toMatchObject({ status: "completed", round: 2 })
    expect(git(repo.dir, "rev-parse", "cart", "cart^2", "cart^^").split("\n")).toEqual([status.commit, base, head])
    expect([repo.read("cart", "cart.js"), repo.read("cart", "b.js")]).toEqual(["round 2", "theirs"])
  })

  it("does not bring back what a force-push took away", async () => {
    const { failingPull, repo, run } = await setUp({
      reviewer: meanwhile(() =>
        git(repo.dir, "update-ref", "refs/heads/cart", repo.commit("rewritten", { "b.js": "" }))
      )
    })
    expect(await run(failingPull())).toMatchObject({
      status: "failed",
      error: expect.stringContaining("no longer continues")
    })
    expect(repo.sha("cart")).toBe(repo.sha("rewritten"))
  })

  it("does not bring back a commit that a force-push dropped from the end", async () => {
    const { failingPull, repo, run } = await setUp({
      reviewer: meanwhile(() => git(repo.dir, "update-ref", "refs/heads/cart", "cart^"))
    })
    const kept = repo.commit("cart", { "b.js": "" })
    expect(await run(failingPull())).toMatchObject({
      status: "failed",
      error: expect.stringContaining("no longer continues")
    })
    expect(repo.sha("cart")).toBe(kept)
  })

  it("does not bring back a commit that it had taken in, and a force-push then dropped", async () => {
    const { failingPull, repo, run } = await setUp({
      reviewer: ({ round }) => {
        if (round === 1) repo.commit("cart", { "secret.txt": "oops\n" })
        else git(repo.dir, "update-ref", "refs/heads/cart", "cart^")
        return pass
      }
    })
    const request = failingPull()
    const kept = repo.sha("cart")
    expect(await run(request)).toMatchObject({
      status: "failed",
      error: expect.stringContaining("no longer continues")
    })
    expect(repo.sha("cart")).toBe(kept)
  })

  it("asks before it pushes commits that a force-push has taken from the base", async () => {
    const { control, repo, run, wait } = await setUp({
      reviewer: meanwhile(() => git(repo.dir, "update-ref", "refs/heads/trunk", "trunk^"))
    })
    repo.commit("trunk", { "secret.txt": "oops\n" })
    const { waiting_on, workflow_id: id } = await run({ prompt: repo.issue().url })
    expect([waiting_on, repo.branches()]).toEqual([expect.stringContaining("trunk was force-pushed"), ["trunk"]])
    await control(id, { type: "resume" })
    expect(await wait(id)).toMatchObject({ status: "completed", pr_url: repo.pulls[0].url })
  })

  it("puts a fix on top of an empty commit", async () => {
    const { failingPull, repo, run } = await setUp({
      reviewer: meanwhile(() => git(repo.dir, "update-ref", "refs/heads/cart", empty))
    })
    const request = failingPull()
    const identity = ["-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com"]
    const empty = git(repo.dir, ...identity, "commit-tree", "-p", "cart", "-m", "Run CI again", "cart^{tree}")
    const status = await run(request)
    expect(status).toMatchObject({ status: "completed", round: 2 })
    expect(git(repo.dir, "rev-parse", "cart", "cart^").split("\n")).toEqual([status.commit, empty])
  })

  it("keeps the commits that it took in when the work is done again from the start", async () => {
    const { control, failingPull, repo, run, wait } = await setUp({
      reviewer: ({ round }) => {
        if (round === 1) repo.commit("cart", { "b.js": "theirs\n" })
        return round === 2 ? { answer: "No verdict" } : pass
      }
    })
    const { status, workflow_id: id } = await run(failingPull())
    expect(status).toBe("paused")
    await control(id, { type: "cancel" })
    await control(id, { type: "retry", from: "developer" })
    expect(await wait(id)).toMatchObject({ status: "completed" })
    expect(git(repo.dir, "diff", "--name-only", "cart^", "cart")).toBe("cart.js")
  })

  it("runs nothing that an outsider pushed after the approval until a person has seen it", async () => {
    const { control, failingPull, promptsOf, repo, run, wait } = await setUp({
      reviewer: meanwhile(() => fork.commit("cart", { "b.js": "theirs\n" }))
    })
    const fork = repo.fork("contributor")
    const { workflow_id: id } = await run(failingPull({ from: fork, author: "contributor" }))
    await control(id, { type: "approve" })
    expect((await wait(id)).waiting_on).toContain("new commits from outside the project")
    expect(promptsOf("reviewer")).toHaveLength(1)
    await control(id, { type: "resume" })
    expect(await wait(id)).toMatchObject({ status: "completed", commit: fork.sha("cart") })
  })
})

it("pauses before publishing when the ticket has been closed, until a person says otherwise", async () => {
  const jira = await fakeJira({ edition: "dc" })
  const key = jira.add({ summary: "Totals" })
  const { control, repo, run, wait } = await setUp({
    jira,
    reviewer: meanwhile(() => (jira.ticket(key).status = "Done"))
  })
  const paused = await run({ prompt: ` ${key.toLowerCase()} ` })
  expect(paused).toMatchObject({ status: "paused", waiting_on: expect.stringContaining(`${key} is Done`) })
  expect(repo.branches()).toEqual(["trunk"])
  await control(paused.workflow_id, { type: "resume" })
  expect(await wait(paused.workflow_id)).toMatchObject({ status: "completed", pr_url: repo.pulls[0].url })
  expect(jira.ticket(key).comments).toHaveLength(1)
})

it("pauses when the pre-push hook refuses, and follows up on the same branch and pull request", async () => {
  const { checkout, control, repo, run, wait } = await setUp({
    config: {
      publish: "pr",
      formats: { branch: "feat/{ticket}-{slug}", commit: "feat({ticket}): {subject}", pr: "[{ticket}] {subject}" }
    },
    developer: ({ run: id }) => ({ files: { "cart.js": id }, answer: "Commit subject: round it" })
  })
  writeFiles(checkout, { ".git/hooks/pre-push": "#!/bin/sh\necho Not on a Friday: a test timed out; exit 1" })
  const { workflow_id: id, waiting_on } = await run()
  expect(waiting_on).toContain("Not on a Friday")
  writeFiles(checkout, { ".git/hooks/pre-push": '#!/bin/sh\ntest -z "$(git status --porcelain)"' })
  await control(id, { type: "resume" })
  const first = await wait(id)
  const second = await wait((await control(id, { type: "guide", content: "And the tax", resume: true })).workflow_id)
  expect(repo.pulls).toMatchObject([{ head: "feat/feat-round-it", title: "feat: round it", url: second.pr_url }])
  expect(git(repo.dir, "rev-list", `trunk..${first.branch}`).split("\n")).toEqual([second.commit, first.commit])
})

it("does not bring back a follow-up that was force-pushed away, when the older run is guided again", async () => {
  const { control, repo, run, wait } = await setUp({
    config: { publish: "push" },
    developer: ({ run: id }) => ({ files: { "cart.js": id } })
  })
  const { branch, commit, workflow_id: id } = await run()
  const guide = async (content) => wait((await control(id, { type: "guide", content, resume: true })).workflow_id)
  expect((await guide("And the tax")).commit).toBe(repo.sha(branch))
  git(repo.dir, "update-ref", `refs/heads/${branch}`, commit)
  expect([(await guide("And the fee")).error, repo.sha(branch)]).toEqual([
    expect.stringContaining("no longer continues"),
    commit
  ])
})

it("starts no run for a ticket whose start by hand is still being planned", async () => {
  const jira = await fakeJira()
  const ticket = jira.add({ summary: "Totals" })
  const { call, checkout, start } = await setUp({ jira })
  const [id, launched] = await Promise.all([
    start({ prompt: ticket.toLowerCase(), repo: checkout }),
    call("startTicket", { ticket, repo: checkout })
  ])
  expect(launched).toMatchObject({ outcome: "skipped", workflow_id: id })
})

it("refuses a closed ticket as the task of a workflow that reads none", async () => {
  const jira = await fakeJira()
  const { run } = await setUp({ jira })
  const ticket = jira.add({ status: "Done" })
  await expect(run({ prompt: "", ticket, dag: "develop-only" })).rejects.toThrow(`${ticket} is closed. Reopen it`)
})

it("keeps edits made by hand when it takes in a remote's commits", async () => {
  const { checkout, control, failingPull, repo, run, wait } = await setUp()
  writeFiles(checkout, { ".git/hooks/pre-push": "#!/bin/sh\ntest -e b.js" })
  const { workflow_id: id, workspace } = await run(failingPull())
  writeFiles(workspace, { "cart.js": "by hand\n" })
  repo.commit("cart", { "b.js": "" })
  await control(id, { type: "resume" })
  expect(await wait(id)).toMatchObject({ status: "completed" })
  expect(git(checkout, "show", `refs/rick/${id}/publisher-2:cart.js`)).toBe("by hand")
})

it("asks before a follow-up brings back the branch of a pull request that is closed", async () => {
  const { control, repo, run, wait } = await setUp({
    config: { publish: "pr" },
    developer: ({ run: id }) => ({ files: { "cart.js": id } })
  })
  const { branch, workflow_id: id } = await run()
  repo.pulls[0].close()
  git(repo.dir, "update-ref", "-d", `refs/heads/${branch}`)
  const next = await wait((await control(id, { type: "guide", content: "And the tax", resume: true })).workflow_id)
  expect([next.waiting_on, repo.branches()]).toEqual([expect.stringContaining("acme/shop#1 is closed"), ["trunk"]])
})

it.each([true, false])("links a pull request that is opened later on its ticket, if it may (%s)", async (may) => {
  const jira = await fakeJira()
  const ticket = jira.add({ summary: "Totals" })
  const { control, run, wait } = await setUp({ jira, config: { publish: "none" } })
  const { workflow_id: id } = await run({ ticket })
  if (!may) jira.deny("LINK_ISSUES")
  await control(id, { type: "publish" })
  const { pr_url, status, steps } = await wait(id)
  expect([status, pr_url]).toEqual(["completed", expect.stringContaining("/pull/1")])
  expect(jira.ticket(ticket).webLinks.map(({ url }) => url)).toEqual(may ? [pr_url] : [])
  expect(steps.at(-1).summary.includes(`Not linked on ${ticket}`)).toBe(!may)
})

it("refuses a follow-up that could not report to its ticket", async () => {
  const jira = await fakeJira()
  const { control, run } = await setUp({ jira })
  const { workflow_id: id } = await run({ ticket: jira.add({ summary: "Totals" }) })
  jira.deny("ADD_COMMENTS")
  await expect(control(id, { type: "guide", content: "And the tax", resume: true })).rejects.toThrow(/comment/i)
})

it("does not call a fix published that stayed local", async () => {
  const { control, failingPull, run } = await setUp({ config: { publish: "none" } })
  const { workflow_id: id } = await run(failingPull())
  await expect(control(id, { type: "publish" })).rejects.toThrow("git push")
})

it("opens the pull request from the user's fork when the repository takes no pushes", async () => {
  const { checkout, repo, run } = await setUp({ canPush: false })
  const fork = repo.fork("maintainer")
  git(checkout, "remote", "rename", "origin", "upstream")
  git(checkout, "remote", "add", "origin", "git@github.com:maintainer/shop.git")
  const status = await run({ prompt: repo.issue({ title: "Totals" }).url })
  expect(repo.pulls.map(({ from, url }) => [from.name, url])).toEqual([[fork.name, status.pr_url]])
})

it("keeps a ticket's commit local where the remote is not GitHub, and says so on the ticket", async () => {
  const jira = await fakeJira()
  const ticket = jira.add({ summary: "Totals" })
  const { run } = await setUp({ jira, config: { jira: { statuses: { review: "Nowhere" } } } })
  const status = await run({ ticket, prompt: "Mind the tax", repo: makeRepo(scratch(), { "cart.js": "" }) })
  expect(status).toMatchObject({ status: "completed", pr_url: null, title: `${ticket}: Totals` })
  expect(status.steps.at(-1).summary).toContain("Not moved (jira.statuses.review)")
  expect(jira.ticket(ticket).comments[0].text).toContain(`local branch ${status.branch}`)
})

it("only answers when no remark needs a change, also what was asked meanwhile, and then has nothing to do", async () => {
  let id
  const { promptsOf, repo, run } = await setUp({
    "feedback-analyzer": ({ prompt }) => ({
      answer: { remarks: prompt.includes("one entry for each") ? [{ id, needs: "answer", detail: "Speed" }] : [] }
    }),
    "pr-replier": () => {
      if (thread.comments.length === 1) thread.reply("And why here?")
      return { answer: { replies: [{ id: String(id), reply: "For speed." }] } }
    }
  })
  const head = repo.commit("cart", { "cart.js": "fast\n" })
  const thread = repo.pull({ head: "cart" }).thread({ path: "cart.js", body: "Why?" })
  id = thread.comments[0].id
  const request = { dag: "pr-feedback", prompt: "gh:acme/shop#1" }
  expect(await run(request)).toMatchObject({ status: "completed", commit: null })
  expect([promptsOf("developer"), repo.sha("cart"), thread.comments.length]).toEqual([[], head, 3])
  await run(request)
  expect(promptsOf("pr-replier")[1]).toContain("And why here?")
  await expect(run(request)).rejects.toThrow("nothing to do")
})

it("refuses before any agent starts, naming the cause", async () => {
  const jira = await fakeJira()
  const { checkout, failingPull, repo, requests, run } = await setUp({ jira })
  const refused = (request, cause) => expect(run({ prompt: "", ...request })).rejects.toThrow(cause)
  const [open, done] = [jira.add({ labels: ["repo:../elsewhere"] }), jira.add({ status: "Done" })]
  await refused({ ticket: "ACME-99" }, /ACME-99/)
  await refused({ ticket: done }, "Reopen it")
  await refused({ ticket: `https://other.example/browse/${open}` }, "JIRA_URL")
  await refused({ ticket: open, repo: undefined, project: checkout }, "RICK_REPOS_PATH")
  await refused({ dag: "jira-dev", prompt: "Fix it" }, "works on a Jira ticket")
  jira.deny("ADD_COMMENTS")
  await refused({ ticket: open }, /comment/i)
  jira.revokeToken()
  await refused({ ticket: open }, "JIRA_TOKEN")

  const issue = repo.issue()
  await refused({ source: issue.url, repo: makeRepo(scratch()) }, "no remote for acme/shop")
  await refused({ source: "acme/shop#99" }, /99/)
  await refused(
    failingPull({ from: repo.fork("contributor"), maintainerCanModify: false }),
    "allow edits by maintainers"
  )
  await refused({ source: repo.pulls[0].url }, "pr-review, pr-feedback or ci-fix")
  await refused(failingPull({ from: repo.fork("other"), head: "trunk" }), "default branch")
  await refused({ dag: "develop-only", prompt: "Fix it", pr_number: 2 }, "does not work on a pull request")
  await refused({ dag: "ci-fix", pr_number: 2, base: "trunk" }, "Leave out the base")
  repo.commit("green", { "b.js": "" })
  await refused({ dag: "ci-fix", source: repo.pull({ head: "green" }).url }, "No check has failed")
  repo.setCanPush(false)
  await refused({ source: issue.url }, "GITHUB_TOKEN")
  expect(requests).toEqual([])

  const bare = await setUp({ variables: { GITHUB_TOKEN: "" }, config: { publish: "pr" } })
  await expect(bare.run()).rejects.toThrow("GITHUB_TOKEN is not set")
  await expect(bare.run({ prompt: "ACME-1" })).rejects.toThrow("JIRA_URL")
  await expect(bare.run({ repo: makeRepo(scratch()) })).rejects.toThrow("no remote")
})

it("publishes a completed run once, from MCP or the command line, and shows a pull request's diff", async () => {
  const github = await fakeGitHub()
  const repo = github.repo("acme/shop", { files: { "cart.js": "total\n" } })
  const cwd = repo.clone()
  const user = newUser(github.variables)
  user.configure(user.agent(`case $RICK_STEP in developer) echo $RICK_RUN_ID > cart.js;; *) ${PASS};; esac`))
  const { call } = await mcpClient(stdio(user, [], cwd))
  const finish = async (prompt) =>
    (await user.rick(["run", prompt, "--dag", "develop-only", "--json"], { cwd })).json().workflow_id
  const [workflow_id, other] = [await finish("First"), await finish("Second")]
  expect(repo.branches()).toEqual(["trunk"])

  const opened = await call("rick_create_pr", { workflow_id, title: "My title", draft: false })
  expect(await call("rick_create_pr", { workflow_id })).toEqual(opened)
  const { code, stdout } = await user.rick(["publish", other.slice(0, 8)])
  expect(repo.pulls).toMatchObject([
    { title: "My title", draft: false, url: opened.pr_url },
    { title: "Second", draft: true }
  ])
  expect([code, stdout]).toEqual([0, expect.stringContaining(repo.pulls[1].url)])

  for (const named of [{ pr_number: 1 }, { repo: "acme/shop", pr_number: 1 }, { repo: opened.pr_url }])
    expect((await call("rick_diff_viewer", named)).diff).toContain(`+${workflow_id}`)
  expect((await call("rick_diff_viewer", { pr_number: 1, stat_only: true })).diff).toContain("1 file changed")
})
