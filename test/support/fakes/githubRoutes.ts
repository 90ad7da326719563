// The REST routes of the fake GitHub, with the refusals that its description leaves out.
import { git } from "../scratch.ts"
import * as shape from "./githubShapes.ts"

export const refusal = (status, message, errors) => ({ status, body: { message, errors, status: String(status) } })
const NOT_FOUND = refusal(404, "Not Found")
const invalid = (error) => refusal(422, "Validation Failed", [error])
const unprocessable = (reason) => refusal(422, "Unprocessable Entity", [reason])
const same = (one, other) => one.toLowerCase() === other.toLowerCase()

const tooLong = (...bodies) =>
  bodies.some((body = "") => body.length > 65_536) &&
  invalid({ code: "custom", field: "body", message: "Body is too long (maximum is 65536 characters)" })

/** As `/files` lists them. A binary file, or one that is only renamed, has no patch. */
const changedFiles = (pull) => {
  const patches = pull
    .diff()
    .split(/^diff --git .*\n/m)
    .slice(1)
  const entries = pull.diff("--name-status", "-z").matchAll(/(?:R\d+\0([^\0]+)|([AMD]))\0([^\0]+)\0/g)
  return [...entries].map(([, previous_filename, letter, filename], index) => ({
    filename,
    previous_filename,
    status: { A: "added", M: "modified", D: "removed" }[letter] ?? "renamed",
    patch: /^@@ [^]*/m.exec(patches[index])?.[0].replace(/\n$/, "")
  }))
}

const isInDiff = (files, { path, line, side = "RIGHT" }) =>
  [...(files.find(({ filename }) => filename === path)?.patch ?? "").matchAll(/^@@ -(\S+) \+(\S+)/gm)].some((hunk) => {
    const [start, count = 1] = hunk[side === "LEFT" ? 1 : 2].split(",").map(Number)
    return line >= start && line < start + count
  })

const createPull = ({ repo, body: { head, base, title, body, draft } }) => {
  const { site } = repo
  const [branch, owner = repo.owner()] = head.split(":").reverse()
  const from = [repo, ...site.repos.filter(({ parent }) => parent === repo)].find((one) => same(one.owner(), owner))
  const custom = (message) => invalid({ resource: "PullRequest", code: "custom", message })
  const tip = from?.sha(`refs/heads/${branch}`)
  if (!tip) return invalid({ resource: "PullRequest", field: "head", code: "invalid" })
  if (!repo.sha(`refs/heads/${base}`)) return invalid({ resource: "PullRequest", field: "base", code: "invalid" })
  if (!title) return invalid({ resource: "PullRequest", field: "title", code: "missing_field" })
  if (title.length > 256) return custom("title is too long (maximum is 256 characters)")
  if (draft && !repo.drafts) return refusal(422, "Draft pull requests are not supported in this repository.")
  if (
    repo.pulls.some((pull) => pull.state === "open" && pull.from === from && pull.head === branch && pull.base === base)
  )
    return custom(`A pull request already exists for ${from.owner()}:${branch}.`)
  if (repo.sha(tip) && git(repo.dir, "rev-list", `${base}..${tip}`) === "")
    return custom(`No commits between ${base} and ${branch}`)
  const opened = () => repo.pull({ head: branch, from, base, title, body, draft, author: site.viewer })
  return tooLong(body) || { status: 201, body: shape.pull(opened()) }
}

const createReview = ({ repo, pull, body: { commit_id: commit, event, body = "", comments = [] } }) => {
  const author = repo.site.viewer
  if (pull.author === author && event === "APPROVE") return unprocessable("Can not approve your own pull request")
  if (pull.author === author && event === "REQUEST_CHANGES")
    return unprocessable("Can not request changes on your own pull request")
  if (commit && !git(repo.dir, "rev-list", `${pull.baseSha()}..${pull.sha()}`).split("\n").includes(commit))
    return unprocessable("The commitOID is not part of the pull request")
  if (event && event !== "APPROVE" && body === "" && comments.length === 0) return unprocessable("Body is required")
  const diff = (...flags) => `${git(repo.dir, "diff", ...flags, `${pull.baseSha()}...${commit ?? pull.sha()}`)}\n`
  const files = changedFiles({ diff })
  if (!comments.every((comment) => isInDiff(files, comment))) return unprocessable("Line could not be resolved")
  const state = { COMMENT: "COMMENTED", APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED" }[event] ?? "PENDING"
  return (
    tooLong(body, ...comments.map((comment) => comment.body)) || {
      body: shape.review(pull.review({ author, state, commit, body, comments }))
    }
  )
}

const latest = (items, sha, key) => [
  ...new Map(items.filter((item) => item.sha === sha).map((item) => [key(item), item])).values()
]

const inState = (items, { state = "open" }) => items.filter((item) => state === "all" || item.state === state)

/** Paths are under `/repos/{owner}/{repo}`. A handler also gets the `repo`, `issue` or `pull` that they name, and `page`. */
const REPO_ROUTES = {
  "GET ": ({ repo }) => ({ body: shape.repository(repo) }),

  "GET /issues": ({ repo, query, page }) => {
    const wanted = query.labels?.split(",") ?? []
    const found = inState([...repo.issues, ...repo.pulls], query)
      .filter(({ labels }) => wanted.every((label) => labels.some((name) => same(name, label))))
      .sort((one, other) => (one.number - other.number) * (query.direction === "asc" ? 1 : -1))
    return page(found, shape.issue)
  },
  "GET /issues/{issue}": ({ issue }) => ({ body: shape.issue(issue) }),
  "GET /issues/{issue}/comments": ({ issue, page }) => page(issue.comments, shape.comment),
  "POST /issues/{issue}/comments": ({ repo, issue, body: { body } }) =>
    tooLong(body) || { status: 201, body: shape.comment(issue.comment(body, { author: repo.site.viewer })) },
  "GET /issues/{issue}/sub_issues": ({ repo, issue, page }) =>
    repo.site.relations ? page(issue.subIssues, shape.issue) : NOT_FOUND,
  "GET /issues/{issue}/dependencies/blocked_by": ({ repo, issue, page }) =>
    repo.site.relations ? page(issue.blockedBy, shape.issue) : NOT_FOUND,

  "GET /pulls": ({ repo, query, page }) => {
    // GitHub ignores a `head` that names no owner.
    const [branch, owner] = query.head?.split(":").reverse() ?? []
    const found = inState(repo.pulls, query).filter(
      (pull) => !owner || (same(pull.from.owner(), owner) && pull.head === branch)
    )
    return { ...page(found.reverse(), shape.listedPull), unchecked: found.some(({ from }) => from.isDeleted) }
  },
  "POST /pulls": createPull,
  "GET /pulls/{pull}": ({ repo, pull, headers }) => {
    // The description does not allow for the null that stands for a deleted fork.
    if (!headers.accept?.includes("diff")) return { body: shape.pull(pull), unchecked: pull.from.isDeleted }
    const [diff, limit] = [pull.diff(), repo.site.diffLines]
    return diff.split("\n").length > limit || changedFiles(pull).length > 300
      ? refusal(406, `Sorry, the diff exceeded the maximum number of lines (${limit})`, [{ code: "too_large" }])
      : { body: diff }
  },
  "GET /pulls/{pull}/files": ({ pull, page }) => page(changedFiles(pull).slice(0, 3000), shape.file),
  "GET /pulls/{pull}/reviews": ({ pull, page }) => page(pull.reviews, shape.review),
  "POST /pulls/{pull}/reviews": createReview,
  "POST /pulls/{pull}/comments/{comment}/replies": ({ repo, pull, params, body: { body } }) => {
    const thread = pull.threads.find(({ comments }) => comments[0].id === Number(params.comment))
    if (!thread) return NOT_FOUND
    const reply = () => thread.reply(body, { author: repo.site.viewer })
    return tooLong(body) || { status: 201, body: shape.threadComment(reply(), thread, pull.sha()) }
  },

  "GET /commits/{ref}/check-runs": ({ repo, sha, page }) => {
    const all = latest(repo.checks, sha, ({ suite, app, name }) => `${suite} ${app} ${name}`)
    const { headers, body } = page(all, (check) => shape.checkRun(repo, check))
    return { headers, body: { total_count: all.length, check_runs: body } }
  },
  "GET /commits/{ref}/status": ({ repo, sha, page }) => {
    const all = latest(repo.statuses, sha, ({ name }) => name)
    const { headers, body } = page(all, shape.status)
    return { headers, body: { ...shape.combinedStatus(repo, sha, all), statuses: body } }
  },
  "GET /actions/jobs/{job}/logs": ({ repo, params }) => {
    const job = repo.checks.find(({ id, app }) => id === Number(params.job) && app === "github-actions")
    if (!job) return NOT_FOUND
    if (job.log === undefined) return refusal(410, "Gone")
    return { status: 302, headers: { location: `${repo.site.logs}/logs/${job.id}?signature=signed` } }
  }
}

const pager = (site, request) => (items, show) => {
  const size = Math.min(Number(request.query.per_page ?? 30), site.pageSize)
  const [page, last] = [Number(request.query.page ?? 1), Math.ceil(items.length / size)]
  const link = (to, rel) =>
    `<${new URL(site.api).origin}${request.path}?${new URLSearchParams({ ...request.query, page: to })}>; rel="${rel}"`
  const links = [
    ...(page > 1 ? [link(page - 1, "prev")] : []),
    ...(page < last ? [link(page + 1, "next"), link(last, "last")] : [])
  ]
  return {
    headers: links.length > 0 ? { link: links.join(", ") } : {},
    body: items.slice((page - 1) * size, page * size).map((item) => show(item))
  }
}

const inRepo = (site, handle) => (request) => {
  const { params, method, path, search } = request
  const name = `${params.owner}/${params.repo}`
  const repo = site.repos.find((one) => !one.isDeleted && [one.name, ...one.formerNames].some((was) => same(was, name)))
  if (!repo) return NOT_FOUND
  if (!same(repo.name, name)) {
    const location = new URL(path.replace(name, repo.name) + search, site.api).href
    return { ...refusal(method === "GET" ? 301 : 307, "Moved Permanently"), headers: { location } }
  }
  const issue = [...repo.issues, ...repo.pulls].find(({ number }) => number === Number(params.issue))
  const pull = repo.pulls.find(({ number }) => number === Number(params.pull))
  const sha = params.ref && repo.sha(params.ref)
  if ((params.issue && !issue) || (params.pull && !pull)) return NOT_FOUND
  if (params.ref && !sha) return refusal(422, `No commit found for SHA: ${params.ref}`)
  return handle({ ...request, repo, issue, pull, sha, page: pager(site, request) })
}

export const restRoutes = (site, prefix) => ({
  [`GET ${prefix}/user`]: () =>
    site.viewer.endsWith("[bot]")
      ? refusal(403, "Resource not accessible by integration")
      : { body: shape.profile(site.viewer) },
  ...Object.fromEntries(
    Object.entries(REPO_ROUTES).map(([key, handle]) => [
      key.replace(" ", ` ${prefix}/repos/{owner}/{repo}`),
      inRepo(site, handle)
    ])
  )
})
