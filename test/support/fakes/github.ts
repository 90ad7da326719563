// GitHub on loopback, over real bare repositories.
//
//   const github = await fakeGitHub()
//   const repo = github.repo("acme/shop", { files: { "a.js": "1\n" } })  // githubRepo.ts lists what a repository can do
//   const checkout = repo.clone()
//   const issue = repo.issue({ title: "Add a cart", labels: ["rick"] })
//   const sha = repo.commit("cart", { "a.js": "2\n" })
//   repo.pull({ head: "cart", author: "contributor" }).thread({ path: "a.js", line: 1, body: "Why 2?" })
//   repo.check(sha, { name: "test", conclusion: "failure", log: "1 failed" })
//   …run Rick with `github.variables`, then read `issue.comments`, `repo.pulls[0].reviews` or `repo.branches()`.
import { createHash } from "node:crypto"
import { scratch } from "../scratch.ts"
import { answerGraphql } from "./githubGraphql.ts"
import { newRepo } from "./githubRepo.ts"
import { refusal, restRoutes } from "./githubRoutes.ts"
import { fakeServer } from "./server.ts"

export const GITHUB_TOKEN = "fake-github-token"

/** Anyone else has no association with a repository, unless a test gives one. */
const ASSOCIATIONS = { maintainer: "MEMBER", reviewer: "COLLABORATOR", contributor: "CONTRIBUTOR" }

const withEtag = (site, request, answer) => {
  if (request.method !== "GET" || answer.status !== 200) return answer
  // A full last page keeps its ETag when another comes to follow it. A client can allow for that only at the real size.
  const content = JSON.stringify([answer.body, site.pageSize < 100 && answer.headers?.link])
  const etag = `W/"${createHash("sha256").update(content).digest("hex")}"`
  return request.headers["if-none-match"] === etag
    ? { status: 304, headers: { etag } }
    : { ...answer, headers: { ...answer.headers, etag } }
}

/**
 * Also has everything that `fakeServer` returns.
 *
 * - `viewer`: the token's login. One that ends in "[bot]" is an app. What a test seeds is by "reviewer" unless it says.
 * - `pageSize`, `diffLines`: the most items in a page, and the most lines in a diff.
 * - `relations`: false for an Enterprise server from before sub-issues and dependencies.
 */
export const fakeGitHub = async (options = {}) => {
  const { enterprise = false, viewer = "maintainer", pageSize = 2, diffLines = 20_000, relations = true } = options
  // Real ids no longer fit in 32 bits.
  let lastId = 3_000_000_000
  const site = {
    root: scratch(),
    repos: [],
    viewer,
    pageSize,
    diffLines,
    relations,
    nextId: () => ++lastId,
    /** Anything that someone wrote on the page of `on`. */
    note: (on, anchor, { body = "", author = "reviewer", association = ASSOCIATIONS[author] ?? "NONE" }) => {
      const id = site.nextId()
      return { id, url: `${on.url}#${anchor}${id}`, body, author, association }
    }
  }

  const logs = await fakeServer({
    routes: {
      "GET /logs/{job}": ({ headers, params }) => {
        if (headers.authorization) throw new Error("sent the token to the host of the logs")
        return { body: site.repos.flatMap(({ checks }) => checks).find(({ id }) => id === Number(params.job)).log }
      }
    }
  })

  const prefix = enterprise ? "/api/v3" : ""
  const graphql = `POST ${enterprise ? "/api" : ""}/graphql`
  const server = await fakeServer({
    specs: [{ file: "github-rest.json", prefix }],
    unchecked: [graphql],
    reads: [graphql],
    routes: { ...restRoutes(site, prefix), [graphql]: ({ body }) => answerGraphql(site, body, server.problems) },
    around: async (request, handle) => {
      const { authorization, "user-agent": agent, "x-github-api-version": version = "2022-11-28" } = request.headers
      if (!agent) return refusal(403, "Please make sure your request has a User-Agent header")
      if (version !== "2022-11-28") return refusal(400, `API version ${version} is not supported`)
      if (authorization?.replace(/^(bearer|token) /i, "") !== GITHUB_TOKEN) return refusal(401, "Bad credentials")
      return withEtag(site, request, await handle())
    }
  })
  Object.assign(site, { api: server.url + prefix, logs: logs.url })

  return {
    ...server,
    logs,
    viewer,
    variables: { GITHUB_API_URL: site.api, GITHUB_TOKEN },
    /** `{ files, defaultBranch, canPush, drafts }` */
    repo: (name = "acme/shop", more = {}) => newRepo(site, name, more),
    /** Refuses the next matching requests as the hourly limit does, or a `secondary` one, until `seconds` from now. */
    rateLimit: ({ seconds, secondary = false, times = 1, match = "" }) =>
      server.answerNext(match, {
        times,
        ...refusal(403, secondary ? "You have exceeded a secondary rate limit." : "API rate limit exceeded."),
        headers: secondary
          ? { "retry-after": String(seconds), "x-ratelimit-remaining": "4000" }
          : { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.floor(Date.now() / 1000) + seconds) }
      })
  }
}
