/** github.com and GitHub Enterprise, through their REST API. */
import { Effect, identity, Layer, Schema } from "effect"
import { clip, headline } from "../../domain/text.ts"
import { type Call, TrackerFailed } from "../../domain/tracker/failure.ts"
import type { GitHubRepo, Issue, NewPull, Numbered, Pull } from "../../domain/tracker/github.ts"
import type { Environment } from "../../services/system/Environment.ts"
import type { Processes } from "../../services/system/Processes.ts"
import type { Settings } from "../../services/system/Settings.ts"
import { GitHub } from "../../services/tracker/GitHub.ts"
import { makeAccount } from "./github/account.ts"
import * as Answers from "./github/answers.ts"
import { readClosingPulls } from "./github/closingPulls.ts"
import { readThreads } from "./github/threads.ts"
import { allPages, decode, makeHttp, nextLink, type Request } from "./http.ts"

/** A request whose path is under a repository. */
interface RepoRequest extends Request {
  readonly repo: string
}

const PAGE_SIZE = 100
const LONGEST_BODY = 65_536
const LONGEST_TITLE = 256
const REPO = /^[\w-]+\/(?!\.\.?$)[\w.-]+$/

/** Keeps the end, where callers put their hidden markers, and leaves room for the note of what is missing. */
const fitted = (body: string): string => (body.length > LONGEST_BODY ? clip(body, LONGEST_BODY - 100) : body)

const on = (kind: "issues" | "pulls", { number, repo }: Numbered, rest = ""): RepoRequest => ({
  repo,
  path: `/${kind}/${number}${rest}`,
  about: `${repo}#${number}`
})

const post = (request: RepoRequest, body: object): RepoRequest => ({ ...request, method: "POST", body })

const isMissing = ({ kind }: TrackerFailed): boolean => kind === "missing"

const make = Effect.gen(function* () {
  const account = yield* makeAccount
  const http = yield* makeHttp

  const prepare = Effect.fnUntraced(function* ({ repo, ...request }: RepoRequest) {
    if (!REPO.test(repo)) {
      const message = `"${headline(repo)}" is not a GitHub repository. Write it as owner/name.`
      return yield* new TrackerFailed({ kind: "invalid", message })
    }
    return { api: yield* account.api, request: { about: repo, ...request, path: `/repos/${repo}${request.path}` } }
  })

  const text = (asked: RepoRequest): Call<string> =>
    Effect.flatMap(prepare(asked), ({ api, request }) => Effect.map(http.text(api, request), ({ body }) => body))

  const one = <J, A>(asked: RepoRequest, schema: Schema.Decoder<J>, read: (json: J) => A): Call<A> =>
    Effect.flatMap(prepare(asked), ({ api, request }) =>
      Effect.map(http.json(api, request, schema), ({ body }) => read(body))
    )

  const pages = Effect.fnUntraced(function* <J, A>(
    asked: RepoRequest,
    schema: Schema.Decoder<J>,
    read: (json: J) => ReadonlyArray<A>
  ): Effect.fn.Return<ReadonlyArray<A>, TrackerFailed> {
    const { api, request } = yield* prepare(asked)
    const fetch = Effect.fnUntraced(function* ({ link, page }: { link?: string | undefined; page: number }) {
      const where = link ? { path: link, query: {} } : { query: { ...request.query, per_page: PAGE_SIZE, page } }
      const { body, headers } = yield* http.json(api, { ...request, ...where }, schema)
      const items = read(body)
      const next = { link: nextLink(headers), page: page + 1 }
      // A full last page keeps its ETag when another comes to follow it, and so seems to be the last for ever.
      return { items, next: next.link || items.length === PAGE_SIZE ? next : undefined }
    })
    return yield* allPages(api, { page: 1 }, fetch)
  })

  const list = <J, A>(asked: RepoRequest, item: Schema.Decoder<J>, read: (json: J) => A): Call<ReadonlyArray<A>> =>
    pages(asked, Schema.Array(item), (items) => items.map(read))

  const repository = (repo: string): Call<GitHubRepo> => one({ repo, path: "" }, Answers.RepoJson, Answers.toRepo)
  const issue = (which: Numbered): Call<Issue> => one(on("issues", which), Answers.IssueJson, Answers.toIssue)
  const pull = (which: Numbered): Call<Pull> => one(on("pulls", which), Answers.PullJson, Answers.toPull)

  /** An older Enterprise server has no such lists, and answers as it does for an issue that is not there. */
  const related = (which: Numbered, path: string): Call<ReadonlyArray<Issue>> =>
    list(on("issues", which, path), Answers.IssueJson, Answers.toIssue).pipe(
      Effect.catchIf(isMissing, () => Effect.as(issue(which), []))
    )

  const pullsFrom = Effect.fnUntraced(function* (repo: string, head: string, state: "open" | "all") {
    // GitHub ignores a head without an owner, and finds nothing under the owner that a repository has moved from.
    const owned = head.includes(":") ? head : (yield* repository(repo)).repo.replace(/\/.*/, () => `:${head}`)
    const asked = { repo, path: "/pulls", query: { head: owned, state, sort: "created", direction: "desc" } }
    const found = yield* list(asked, Schema.Struct({ number: Schema.Finite }), ({ number }) => ({ repo, number }))
    // The list does not say whether maintainers may push.
    return yield* Effect.forEach(found, pull)
  })

  const createPull = Effect.fnUntraced(function* (wanted: NewPull): Effect.fn.Return<Pull, TrackerFailed> {
    const { base, head, repo } = wanted
    const openOr = (otherwise: Call<Pull>): Call<Pull> =>
      Effect.flatMap(pullsFrom(repo, head, "open"), ([open]) => (open ? Effect.succeed(open) : otherwise))
    const about = `a pull request from ${head} to ${base} of ${repo}`
    const fields = { head, base, title: headline(wanted.title, LONGEST_TITLE), body: fitted(wanted.body) }
    const open = (draft: boolean): Call<Pull> =>
      one(post({ repo, path: "/pulls", about }, { ...fields, draft }), Answers.PullJson, Answers.toPull)
    return yield* openOr(
      open(wanted.draft).pipe(
        Effect.catchIf(
          ({ message }) => wanted.draft && /draft pull requests are not supported/i.test(message),
          () => open(false)
        ),
        // Someone else was quicker, or only the answer was lost.
        Effect.catchIf(
          ({ kind }) => kind === "invalid" || kind === "transient",
          (failure) => openOr(Effect.fail(failure))
        )
      )
    )
  })

  return GitHub.of({
    host: Effect.map(account.server, ({ host }) => host),
    viewer: Effect.gen(function* () {
      const api = yield* account.api
      // An app's token, such as the one in Actions, is refused here.
      const answer = yield* http.text(api, { path: "/user", tolerate: [403], about: "the token's account" })
      return answer.status === 403 ? undefined : (yield* decode(api, answer, Answers.UserJson)).body.login
    }),
    repository,

    issue,
    comments: (which) => list(on("issues", which, "/comments"), Answers.CommentJson, Answers.toComment),
    subIssues: (which) => related(which, "/sub_issues"),
    blockedBy: (which) => related(which, "/dependencies/blocked_by"),
    closingPulls: (which) =>
      Effect.flatMap(prepare(on("issues", which)), ({ api }) => readClosingPulls(http, api, which)),
    labelled: (repo, label) => {
      const query = { labels: label, state: "open", sort: "created", direction: "asc" }
      return Effect.map(list({ repo, path: "/issues", query }, Answers.IssueJson, Answers.toIssue), (issues) =>
        issues.filter(({ isPull }) => !isPull)
      )
    },
    comment: (which, body) =>
      one(post(on("issues", which, "/comments"), { body: fitted(body) }), Answers.CommentJson, Answers.toComment),

    pull,
    pullsFrom: (repo, head) => pullsFrom(repo, head, "all"),
    // Too large a diff gets a 406, or a 422 if it takes too long to make.
    diff: (which) =>
      text({ ...on("pulls", which), headers: { accept: "application/vnd.github.diff" } }).pipe(
        Effect.catchIf(
          ({ kind }) => kind === "invalid",
          () => Effect.map(list(on("pulls", which, "/files"), Answers.FileJson, identity), Answers.toDiff)
        )
      ),
    createPull,

    reviews: (which) => list(on("pulls", which, "/reviews"), Answers.ReviewJson, Answers.toReview),
    createReview: (which, { body, comments, commit, event }) => {
      const inline = comments.map(({ body, line, path }) => ({ path, line, side: "RIGHT", body: fitted(body) }))
      const review = { commit_id: commit, event, body: fitted(body), comments: inline }
      return one(post(on("pulls", which, "/reviews"), review), Answers.ReviewJson, Answers.toReview)
    },
    threads: (which) => Effect.flatMap(prepare(on("pulls", which)), ({ api }) => readThreads(http, api, which)),
    reply: (which, comment, body) => {
      const asked = post(on("pulls", which, `/comments/${comment}/replies`), { body: fitted(body) })
      return one(asked, Answers.CommentJson, Answers.toComment)
    },

    checks: Effect.fnUntraced(function* (repo, sha) {
      const commit = `/commits/${encodeURIComponent(sha)}`
      const runs = yield* pages(
        { repo, path: `${commit}/check-runs` },
        Answers.CheckRunsJson,
        (json) => json.check_runs
      )
      const statuses = yield* pages({ repo, path: `${commit}/status` }, Answers.StatusesJson, (json) => json.statuses)
      return Answers.toChecks(runs, statuses)
    }),
    jobLog: (repo, job) =>
      text({ repo, path: `/actions/jobs/${job}/logs`, about: `the log of job ${job} in ${repo}` }).pipe(
        Effect.catchIf(isMissing, () => Effect.undefined)
      )
  })
})

export const layer: Layer.Layer<GitHub, never, Settings | Processes | Environment> = Layer.effect(GitHub, make)
