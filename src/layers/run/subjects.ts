/** Looks up the ticket, issue, pull request or page that a request names, and the checkout that goes with it. */
import { Effect } from "effect"
import { basename } from "node:path"
import { redact } from "../../domain/capture/redact.ts"
import { Refused } from "../../domain/errors.ts"
import type { StartRequest } from "../../domain/run/plan.ts"
import { headline } from "../../domain/text.ts"
import type { Numbered, Pull } from "../../domain/tracker/github.ts"
import type { Ticket } from "../../domain/tracker/jira.ts"
import { type Reference, shortForm } from "../../domain/tracker/reference.ts"
import { PULL_DAGS, referencesIn } from "../../domain/tracker/request.ts"
import { checkSite } from "../../domain/tracker/site.ts"
import type { Subject } from "../../domain/tracker/subject.ts"
import { isRemoteOf, pullAmong, type Remote } from "../../domain/workspace/remote.ts"
import { Confluence } from "../../services/tracker/Confluence.ts"
import { GitHub } from "../../services/tracker/GitHub.ts"
import { Jira } from "../../services/tracker/Jira.ts"
import { Git } from "../../services/workspace/Git.ts"
import { Remotes } from "../../services/workspace/Remotes.ts"
import { type Checkout, findCheckout, reposUnder, type Whereabouts } from "../workspace/repository.ts"

export interface Asked {
  readonly request: StartRequest
  readonly where: Whereabouts
  /** The one that the request names, or else the caller's. */
  readonly checkout: Checkout | undefined
  readonly needsRepo: boolean
}

export interface Found {
  readonly subject: Subject
  readonly checkout: Checkout | undefined
  /** The checkout's remote for the subject's repository. */
  readonly remote?: Remote | undefined
  readonly pull?: Pull | undefined
  /** What a ticket or an issue asks for, unless it is closed. */
  readonly task?: string | undefined
}

const HOW_TO_NAME = {
  ticket: "a Jira ticket. Give its key or URL as the ticket",
  issue: "a GitHub issue. Give owner/repo#7 or its URL as the source",
  pull: "a pull request. Give owner/repo#7 or its URL as the source",
  page: "a Confluence page. Give confluence:ID or its URL as the source"
}

const titled = ({ title, url }: { readonly title: string; readonly url: string }): Pick<Subject, "title" | "url"> => ({
  url,
  title: headline(redact(title), 255)
})

const checkoutOfTicket = Effect.fnUntraced(function* ({ checkout, request, where }: Asked, ticket: Ticket) {
  if (request.repo !== undefined) return checkout
  const label = ticket.labels.map((each) => /^repo:(.+)$/i.exec(each)?.[1]).find(Boolean)
  const names = label === undefined ? ticket.components : [label]
  if (checkout && names.some((name) => name.toLowerCase() === basename(checkout.path).toLowerCase())) return checkout
  const [path, other] = names.flatMap((name) => reposUnder(where, name).slice(0, 1))
  if (other !== undefined)
    return yield* new Refused({
      message: `${ticket.key}'s components match both ${path} and ${other}. Name one as the repo.`
    })
  if (path !== undefined) return yield* findCheckout(yield* Git, path, where)
  if (label === undefined) return checkout
  return yield* new Refused({
    message: `${ticket.key} is labelled repo:${label}, and RICK_REPOS_PATH holds no such repository. Correct that, or name the repo.`
  })
})

const checkoutOfRepo = Effect.fnUntraced(function* ({ checkout, request, where }: Asked, repo: string) {
  const remotes = yield* Remotes
  const git = yield* Git
  const paths = request.repo === undefined ? [repo, basename(repo)].flatMap((name) => reposUnder(where, name)) : []
  const others = yield* Effect.forEach(paths, (path) =>
    Effect.orElseSucceed(findCheckout(git, path, where), () => undefined)
  )
  for (const each of [checkout, ...others]) {
    const remote = each && (yield* remotes.list(each.path)).find((one) => isRemoteOf(one, repo))
    if (remote) return { checkout: each, remote }
  }
  return yield* new Refused({
    message: `${checkout?.path ?? "The current directory"} has no remote for ${repo}. Name a clone of it as the repo, or put one under RICK_REPOS_PATH.`
  })
})

const pullOfCheckout = Effect.fnUntraced(function* (checkout: Checkout | undefined, number: number) {
  const remotes = checkout ? yield* (yield* Remotes).list(checkout.path) : []
  return yield* Effect.fromResult(pullAmong(remotes, yield* (yield* GitHub).host, number))
})

const findPull = Effect.fnUntraced(function* (asked: Asked, named: Numbered & { readonly host?: string }) {
  const github = yield* GitHub
  const remotes = yield* Remotes
  const [pull, viewer] = yield* Effect.all([github.pull(named), github.viewer], { concurrency: 2 })
  yield* checkSite(named, pull.url, "GITHUB_API_URL")
  if (pull.state !== "open")
    return yield* new Refused({ message: `${shortForm(pull)} is ${pull.state}. Name an open pull request.` })
  const { checkout, remote } = yield* checkoutOfRepo(asked, named.repo)
  const head = yield* remotes.fetch(checkout.path, remote.name, `refs/pull/${pull.number}/head`)
  const base = yield* remotes.fetch(checkout.path, remote.name, `refs/heads/${pull.base.ref}`)
  if (head === undefined || base === undefined)
    return yield* new Refused({ message: `The remote ${remote.name} does not have ${shortForm(pull)}. Check its URL.` })
  const fork_point = yield* Effect.mapError(
    (yield* Git)(checkout.path, ["merge-base", base, head]),
    () =>
      new Refused({
        message: `${checkout.path} lacks the history of ${shortForm(pull)}. Run \`git fetch --unshallow\` there.`
      })
  )
  const outsider = !pull.author.isInsider && pull.author.login !== viewer
  const subject: Subject = {
    kind: "pull",
    ...titled(pull),
    repo: pull.repo,
    number: pull.number,
    head,
    fork_point,
    outsider
  }
  return { subject, checkout, remote, pull }
})

const findIssue = Effect.fnUntraced(function* (asked: Asked, named: Extract<Reference, { kind: "github" }>) {
  const issue = yield* (yield* GitHub).issue(named)
  yield* checkSite(named, issue.url, "GITHUB_API_URL")
  if (issue.isPull) return yield* new Refused({ message: `${shortForm(issue)} is a pull request. ${PULL_DAGS}` })
  const subject: Subject = { kind: "issue", ...titled(issue), repo: issue.repo, number: issue.number }
  const task = issue.isOpen ? `${issue.title}\n\n${issue.body}` : undefined
  return {
    subject,
    task,
    ...(asked.needsRepo ? yield* checkoutOfRepo(asked, named.repo) : { checkout: asked.checkout })
  }
})

const findTicket = Effect.fnUntraced(function* (asked: Asked, named: Extract<Reference, { kind: "ticket" }>) {
  const ticket = yield* (yield* Jira).ticket(named.key)
  yield* checkSite(named, ticket.url, "JIRA_URL")
  const subject: Subject = { kind: "ticket", ...titled({ ...ticket, title: ticket.summary }), key: ticket.key }
  const task = ticket.done ? undefined : `${ticket.summary}\n\n${ticket.description}`
  return { subject, task, checkout: asked.needsRepo ? yield* checkoutOfTicket(asked, ticket) : asked.checkout }
})

export type SubjectServices = Jira | Confluence | GitHub | Git | Remotes

export const findSubject = Effect.fnUntraced(function* (
  kind: Subject["kind"],
  asked: Asked
): Effect.fn.Return<Found, { readonly message: string }, SubjectServices> {
  const { checkout, request } = asked
  for (const named of referencesIn(request)) {
    if (kind === "ticket" && named.kind === "ticket") return yield* findTicket(asked, named)
    if (kind === "issue" && named.kind === "github") return yield* findIssue(asked, named)
    if (kind === "pull" && named.kind === "github") return yield* findPull(asked, named)
    if (kind === "page" && named.kind === "page") {
      const page = yield* (yield* Confluence).page(named.page)
      return { subject: { kind, ...titled(page), id: page.id }, checkout }
    }
  }
  if (kind === "pull" && request.pr_number !== undefined)
    return yield* findPull(asked, yield* pullOfCheckout(checkout, request.pr_number))
  return yield* new Refused({ message: `This workflow works on ${HOW_TO_NAME[kind]}.` })
})
