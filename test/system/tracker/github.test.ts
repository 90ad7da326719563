import { NodeServices } from "@effect/platform-node"
import { Effect, Layer, ManagedRuntime } from "effect"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it, onTestFinished } from "vitest"
import * as FileSettings from "../../../src/layers/system/FileSettings.ts"
import * as NodeProcesses from "../../../src/layers/system/NodeProcesses.ts"
import { serverIn } from "../../../src/layers/tracker/github/account.ts"
import * as GitHubRest from "../../../src/layers/tracker/GitHubRest.ts"
import { Pace } from "../../../src/layers/tracker/http.ts"
import { Environment } from "../../../src/services/system/Environment.ts"
import { GitHub } from "../../../src/services/tracker/GitHub.ts"
import { fakeGitHub, GITHUB_TOKEN } from "../../support/fakes/github.ts"
import { scratch, writeFiles } from "../../support/scratch.ts"

const repo = "acme/shop"
const first = { repo, number: 1 }
const wanted = { repo, head: "cart", base: "trunk", title: "Add a cart", body: "Why", draft: true }
const lines = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("")

/** `client` is the service with promises for effects. Its PATH holds only what a test puts in `home`. */
const setUp = async ({ variables = { GITHUB_TOKEN }, ...options } = {}, repoOptions = {}) => {
  const github = await fakeGitHub(options)
  const home = scratch()
  const environment = {
    configDir: home,
    userHome: home,
    variables: { ...variables, PATH: home, GITHUB_API_URL: `${github.variables.GITHUB_API_URL}/` }
  }
  const runtime = ManagedRuntime.make(
    GitHubRest.layer.pipe(
      Layer.provide([FileSettings.layer(), NodeProcesses.layer("github")]),
      Layer.provide([NodeServices.layer, Layer.succeed(Environment, environment)]),
      Layer.merge(Layer.succeed(Pace, { deadline: 30_000, backoff: 1, floor: 1, longest: 5000 }))
    )
  )
  onTestFinished(() => runtime.dispose())
  const client = Object.fromEntries(
    Object.entries(await runtime.runPromise(GitHub)).map(([name, member]) => [
      name,
      (...args) => runtime.runPromise(Effect.isEffect(member) ? member : member(...args))
    ])
  )
  const writes = () => github.requests.filter(({ isWrite }) => isWrite)
  return { github, client, home, writes, shop: github.repo(repo, repoOptions) }
}

const fails = (call, kind, words = "") =>
  expect(call).rejects.toMatchObject({ _tag: "TrackerFailed", kind, message: expect.stringContaining(words) })

describe.each([
  ["github.com", false],
  ["Enterprise", true]
])("%s", (_, enterprise) => {
  it("reads a repository and its issues, with every page", async () => {
    const { client, github, shop } = await setUp({ enterprise })
    const epic = shop.issue({ title: "Checkout", labels: ["rick & co"], author: "maintainer" })
    const blocker = github.repo("acme/api").issue({ state: "closed" })
    for (const title of "abc") shop.issue({ title, parent: epic, labels: ["rick & co"], blockedBy: [blocker] })
    shop.issue({ labels: ["rick & co"], state: "closed" })
    shop.issue({ labels: ["rick"] })
    shop.commit("cart", { "cart.js": "1\n" })
    shop.pull({ head: "cart", labels: ["rick & co"] })
    for (const author of ["reviewer", "contributor", null]) epic.comment(`By ${author}`, { author })

    expect([await client.host(), await client.viewer()]).toEqual(["github.com", "maintainer"])
    expect(await client.repository("Acme/Shop")).toEqual({
      repo,
      defaultBranch: "trunk",
      canPush: true,
      cloneUrl: "https://github.com/acme/shop.git",
      sshUrl: "git@github.com:acme/shop.git"
    })
    expect(await client.issue(first)).toEqual({
      ...first,
      url: "https://github.com/acme/shop/issues/1",
      title: "Checkout",
      body: "",
      isOpen: true,
      isPull: false,
      labels: ["rick & co"],
      author: { login: "maintainer", isInsider: true }
    })
    expect(await client.issue({ repo, number: 7 })).toMatchObject({ isPull: true })
    expect((await client.comments(first)).map(({ author }) => author)).toEqual([
      { login: "reviewer", isInsider: true },
      { login: "contributor", isInsider: false },
      { login: "ghost", isInsider: false }
    ])
    expect((await client.subIssues(first)).map(({ title }) => title)).toEqual(["a", "b", "c"])
    expect(await client.blockedBy({ repo, number: 2 })).toMatchObject([{ repo: "acme/api", number: 1, isOpen: false }])
    expect((await client.labelled(repo, "rick & co")).map(({ number }) => number)).toEqual([1, 2, 3, 4])
    expect(await client.comment(first, "Done")).toMatchObject({ id: epic.comments[3].id, body: "Done" })
    for (const { headers } of github.requests) expect(headers["x-github-api-version"]).toBe("2022-11-28")
  })

  it("opens a pull request once, and follows it to its merge", async () => {
    const { client, shop, writes } = await setUp({ enterprise })
    const sha = shop.commit("cart", { "cart.js": "1\n" })
    const opened = await client.createPull(wanted)
    expect(opened).toEqual({
      ...first,
      url: "https://github.com/acme/shop/pull/1",
      title: "Add a cart",
      body: "Why",
      state: "open",
      isDraft: true,
      author: { login: "maintainer", isInsider: true },
      head: { repo, ref: "cart", sha },
      base: { ref: "trunk", sha: shop.sha("trunk") },
      maintainerCanModify: false
    })
    expect(await client.createPull(wanted)).toEqual(opened)
    expect(writes()).toHaveLength(1)
    expect(await client.diff(first)).toBe(shop.pulls[0].diff())

    shop.pulls[0].close()
    await client.createPull(wanted)
    shop.pulls[1].merge({ squash: true })
    shop.commit("other", { "other.js": "1\n" })
    shop.pull({ head: "other" })
    expect(await client.pullsFrom(repo, "cart")).toMatchObject([
      { number: 2, state: "merged" },
      { number: 1, state: "closed" }
    ])
  })

  it("reviews, reads every comment of every thread, and replies", async () => {
    const { client, shop } = await setUp({ enterprise }, { files: { "a.js": lines(20) } })
    const commit = shop.commit("cart", { "a.js": lines(21) })
    const pull = shop.pull({ head: "cart", author: "maintainer" })
    const at = (line) => ({ path: "a.js", line, body: `Line ${line}` })
    const review = { commit, event: "COMMENT", body: "Two things", comments: [at(18), at(21)] }

    await fails(client.createReview(first, { ...review, comments: [at(21), at(17)] }), "invalid", "Line could not")
    await fails(client.createReview(first, { ...review, event: "APPROVE" }), "invalid", "your own pull request")
    const posted = await client.createReview(first, review)
    expect(posted).toMatchObject({ state: "COMMENTED", body: "Two things" })
    expect(await client.reviews(first)).toEqual([posted])

    const old = { path: "a.js", isResolved: true, isOutdated: true, diffHunk: "@@ -2 +2 @@" }
    const { comments } = pull.thread({ ...old, line: null, body: "Old", author: "lint[bot]" })
    const replies = []
    for (const body of "abcd") replies.push(await client.reply(first, comments[0].id, body))
    expect(await client.threads(first)).toMatchObject([
      { line: 18, isResolved: false, isOutdated: false, comments: [{ body: "Line 18" }] },
      { line: 21 },
      { ...old, line: undefined, comments: [{ author: { login: "lint[bot]", isInsider: false } }, ...replies] }
    ])
    await fails(client.threads({ repo, number: 9 }), "missing", "acme/shop#9")
  })

  it("reads the latest checks and statuses, and a log without giving its host the token", async () => {
    const { client, github, shop } = await setUp({ enterprise })
    const sha = shop.sha("trunk")
    expect(await client.checks(repo, sha)).toEqual([])
    shop.check(sha, { name: "lint", conclusion: "failure" })
    const expired = shop.check(sha, { name: "lint", conclusion: "skipped" })
    shop.check(sha, { name: "test", conclusion: "cancelled" })
    const failed = shop.check(sha, { name: "test", suite: 2, conclusion: "timed_out", title: "Slow", log: "1 hung" })
    shop.check(sha, { name: "test", suite: 3 })
    shop.check(sha, { name: "scan", app: "scanner", conclusion: null })
    shop.status(sha, { name: "deploy", state: "pending" })
    shop.status(sha, { name: "deploy", state: "error", summary: "No space", url: "https://ci.invalid/1" })

    expect(await client.checks(repo, sha)).toMatchObject([
      { name: "lint", state: "passed" },
      { name: "test", state: "failed", summary: "Slow", job: failed.id },
      { name: "test", state: "passed" },
      { name: "scan", state: "pending", job: undefined },
      { name: "deploy", state: "failed", summary: "No space", url: "https://ci.invalid/1" }
    ])
    expect(await client.jobLog(repo, failed.id)).toBe("1 hung")
    expect(github.logs.requests).toHaveLength(1)
    expect(await client.jobLog(repo, expired.id)).toBeUndefined()
  })
})

describe("pull requests", () => {
  it("opens one from a fork, and still reads it once the fork is gone", async () => {
    const { client, shop } = await setUp({}, { canPush: false })
    const fork = shop.fork("maintainer")
    const sha = fork.commit("cart", { "cart.js": "1\n" })
    expect(await client.repository(repo)).toMatchObject({ canPush: false })
    await client.createPull({ ...wanted, head: "maintainer:cart" })
    expect(await client.pullsFrom(repo, "cart")).toEqual([])
    expect(await client.pullsFrom(repo, "maintainer:cart")).toMatchObject([
      { head: { repo: "maintainer/shop", sha }, maintainerCanModify: true }
    ])
    fork.delete()
    expect((await client.pull(first)).head).toEqual({ repo: undefined, ref: "cart", sha })
  })

  it("opens one ready for review where there are no drafts, and says why when it cannot open one", async () => {
    const { client, shop } = await setUp({}, { drafts: false })
    await fails(client.createPull(wanted), "invalid", "422 for a pull request from cart to trunk of acme/shop")
    shop.commit("cart", { "cart.js": "1\n" })
    expect(await client.createPull(wanted)).toMatchObject({ isDraft: false })
  })

  it.each([
    ["its answer is lost", ({ github }) => github.dropNext("POST")],
    [
      "someone else opens it first",
      ({ github, shop }) => github.onWrite(({ phase }) => phase === "before" && shop.pull({ head: "cart" }))
    ]
  ])("finds the pull request when %s", async (_, arrange) => {
    const { client, github, shop, writes } = await setUp()
    shop.commit("cart", { "cart.js": "1\n" })
    arrange({ github, shop })
    expect(await client.createPull(wanted)).toMatchObject(first)
    expect([shop.pulls.length, writes().length]).toEqual([1, 1])
  })

  it("puts together a diff that is too large, and says what it lacks", async () => {
    const files = { "gone.js": "gone\n", "kept.js": "one\n", "old.js": lines(9) }
    const { client, shop } = await setUp({ diffLines: 5 }, { files })
    shop.commit("cart", { "gone.js": null, "kept.js": "two\n", "logo.png": "\0", "old.js": null, "new.js": lines(10) })
    shop.pull({ head: "cart" })
    const diff = await client.diff(first)
    expect(diff).toContain("--- a/gone.js\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n")
    expect(diff).toContain("+++ b/kept.js\n@@ -1 +1 @@\n-one\n+two\n")
    expect(diff).toContain("--- /dev/null\n+++ b/logo.png\n[GitHub shows no lines")
    expect(diff).toMatch(/rename from old.js\nrename to new.js\n[^]*\+line 10\n$/)
  })

  it("clips long text in the middle, and only when it must", async () => {
    const { client, shop } = await setUp()
    const commit = shop.commit("cart", { "cart.js": "1\n" })
    const body = `Start ${"😀".repeat(40_000)} <!-- marker -->`
    await client.createPull({ ...wanted, title: "Long ".repeat(99), body })
    await client.createReview(first, { commit, event: "COMMENT", body, comments: [{ path: "cart.js", line: 1, body }] })
    await client.comment(first, body)
    const [pull] = shop.pulls
    const thread = pull.threads[0].comments
    await client.reply(first, thread[0].id, body)
    for (const sent of [pull, pull.reviews[0], pull.comments[0], thread[0], thread[1]])
      expect(sent.body).toMatch(/^Start [^]+left out[^]+ <!-- marker -->$/)
    expect((await client.comment(first, "x".repeat(65_536))).body).toHaveLength(65_536)
  })
})

describe("when things go wrong", () => {
  it("sees a comment that starts a new page, although the page before has not changed", async () => {
    const { client, github, shop } = await setUp({ pageSize: 100 })
    const issue = shop.issue()
    for (let count = 0; count < 100; count++) issue.comment("Same")
    expect(await client.comments(first)).toHaveLength(100)
    issue.comment("New")
    expect(await client.comments(first)).toHaveLength(101)
    expect(github.requests.map(({ status }) => status)).toEqual([200, 200, 304, 200])
  })

  it("reads again after a failure, but never writes again", async () => {
    const { client, github, shop } = await setUp()
    const issue = shop.issue()
    github.dropNext("POST")
    await fails(client.comment(first, "Once"), "transient", "may have been made")
    github.answerNext("GET", { status: 502 })
    expect(await client.comments(first)).toMatchObject([{ id: issue.comments[0].id }])
  })

  it("waits out a short rate limit, and reports a long one", async () => {
    const { client, github } = await setUp()
    github.rateLimit({ seconds: 0, secondary: true })
    expect(await client.viewer()).toBe("maintainer")
    github.rateLimit({ seconds: 3600 })
    await fails(client.viewer(), "limited")
    const body = { errors: [{ type: "RATE_LIMITED", message: "API rate limit exceeded" }] }
    github.answerNext("graphql", { status: 200, headers: { "x-ratelimit-reset": "4102444800" }, body })
    await fails(client.threads(first), "limited", "2100-01-01T00:00:00")
  })

  it("follows a renamed repository", async () => {
    const { client, shop } = await setUp()
    const issue = shop.issue()
    shop.rename("acme/store")
    expect(await client.issue(first)).toMatchObject({ repo: "acme/store" })
    await client.comment(first, "Here")
    expect(issue.comments).toMatchObject([{ body: "Here" }])
  })

  it("tells a server without sub-issues from a missing issue", async () => {
    const { client, shop } = await setUp({ enterprise: true, relations: false })
    shop.issue()
    expect([await client.subIssues(first), await client.blockedBy(first)]).toEqual([[], []])
    await fails(client.subIssues({ repo, number: 2 }), "missing", "acme/shop#2")
  })

  it("sends nothing for a name that is no repository's", async () => {
    const { client, github } = await setUp()
    for (const name of ["shop", "acme/..", "acme/shop/issues", "acme/shop?x"])
      await fails(client.repository(name), "invalid", "owner/name")
    expect(github.requests).toEqual([])
  })
})

describe("settings", () => {
  it("reads the token at each call, and sends nothing without one", async () => {
    const { client, github, home } = await setUp({ variables: {} })
    expect(await client.host()).toBe("github.com")
    await fails(client.viewer(), "auth", "GITHUB_TOKEN is not set")
    writeFiles(home, { env: "GITHUB_TOKEN=two words" })
    await fails(client.viewer(), "auth", "Copy the token again")
    expect(github.requests).toEqual([])

    writeFiles(home, { env: "GH_TOKEN=expired-token" })
    await fails(client.viewer(), "auth", "Check GH_TOKEN")
    writeFiles(home, { env: `GH_TOKEN=expired-token\nGITHUB_TOKEN=“${GITHUB_TOKEN}”` })
    expect(await client.viewer()).toBe("maintainer")
  })

  it("borrows the login of gh for that host, remembers it, and shows gh no other secret", async () => {
    const { client, github, home } = await setUp({ variables: { JIRA_TOKEN: "for-jira" } })
    writeFiles(home, { gh: "#!/bin/sh\necho not logged in; exit 1\n" })
    await fails(client.viewer(), "auth", "gh auth login")
    writeFiles(home, { gh: `#!/bin/sh\necho "$*$JIRA_TOKEN" >> calls; echo ${GITHUB_TOKEN}\n` })
    expect(await Promise.all([client.viewer(), client.viewer()])).toEqual(["maintainer", "maintainer"])
    await client.repository(repo)
    expect(readFileSync(join(home, "calls"), "utf8")).toBe(`auth token --hostname ${new URL(github.url).host}\n`)
  })

  it("has no viewer for an app's token", async () => {
    const { client } = await setUp({ viewer: "github-actions[bot]" })
    expect(await client.viewer()).toBeUndefined()
  })

  it.each([
    ["", "https://api.github.com", "github.com"],
    ["https://api.github.com/", "https://api.github.com", "github.com"],
    [' "http://www.GitHub.com/acme/shop" ', "https://api.github.com", "github.com"],
    ["acme.ghe.com", "https://api.acme.ghe.com", "acme.ghe.com"],
    ["git.example.invalid", "https://git.example.invalid/api/v3", "git.example.invalid"],
    ["https://git.example.invalid/api/v3/", "https://git.example.invalid/api/v3", "git.example.invalid"],
    [
      "https://git.example.invalid:8443/acme/shop",
      "https://git.example.invalid:8443/api/v3",
      "git.example.invalid:8443"
    ],
    ["http://localhost:9/proxy/", "http://localhost:9/proxy", "github.com"]
  ])("takes GITHUB_API_URL=%s", (GITHUB_API_URL, url, host) => {
    expect(Effect.runSync(serverIn({ GITHUB_API_URL }))).toMatchObject({ url, host })
  })

  it.each(["not a url", "ssh://git.example.invalid"])("refuses GITHUB_API_URL=%s", (GITHUB_API_URL) =>
    fails(Effect.runPromise(serverIn({ GITHUB_API_URL })), "auth", "GITHUB_API_URL is not a URL")
  )
})
