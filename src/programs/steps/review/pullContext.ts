/** The `pr-context` step: what a pull request is for and what has been said about it. It also chooses the reviewers. */
import { Effect, Result } from "effect"
import { closedBy, keysIn } from "../../../domain/review/linkedTickets.ts"
import { chooseReviewers, CONCERNS, reviewerOf } from "../../../domain/review/reviewers.ts"
import { clip } from "../../../domain/text.ts"
import { describeIssue, describeTicket } from "../../../domain/tracker/describe.ts"
import type { TrackerFailed } from "../../../domain/tracker/failure.ts"
import type { Comment, Pull, Thread } from "../../../domain/tracker/github.ts"
import { shortForm } from "../../../domain/tracker/reference.ts"
import type { Handler } from "../../../services/run/Handlers.ts"
import { GitHub } from "../../../services/tracker/GitHub.ts"
import { Jira } from "../../../services/tracker/Jira.ts"
import type { Git } from "../../../services/workspace/Git.ts"
import { type AgentServices, prepareAgent } from "../agent.ts"
import { GUIDES, readBase } from "../baseFiles.ts"
import { subjectOf } from "../outside.ts"
import { siteOf } from "../site.ts"
import { patchOf } from "./pullWorkspace.ts"
import { consolidator, pullReviewer } from "./reviewers.ts"

const LONGEST_PART = 12_000

/** Either its text, or a remark on why there is none. */
type Part = Result.Result<string, string>

const titled = (title: string, text: string): string =>
  text.trim() === "" ? "" : `${title}:\n${clip(text.trim(), LONGEST_PART)}`

const attempt = (name: string, read: Effect.Effect<string, TrackerFailed>): Effect.Effect<Part> =>
  Effect.result(
    Effect.mapBoth(read, {
      onSuccess: (text) => titled(name, text),
      onFailure: ({ message }) => `${name} could not be read: ${message}`
    })
  )

const said = ({ author, body }: Comment): string => `${author.login}: ${clip(body, 1000)}`

const describeThread = ({ comments, isResolved, line, path }: Thread): string =>
  [`On ${path}${line ? `:${line}` : ""}${isResolved ? " (resolved)" : ""}`, ...comments.map(said)].join("\n")

/** The first of `keys` that is a ticket. A `guess` that is none deserves no remark. */
const ticketAmong = Effect.fnUntraced(function* (keys: ReadonlyArray<string>, guesses: ReadonlyArray<string>) {
  const jira = yield* Jira
  const remarks: Array<Part> = []
  for (const key of new Set([...keys, ...guesses])) {
    const read = Effect.map(jira.ticket(key), (ticket) => describeTicket(ticket, [], undefined))
    const part = yield* attempt(`Ticket ${key}`, read)
    if (Result.isSuccess(part)) return [part]
    if (keys.includes(key)) remarks.push(part)
  }
  return remarks.slice(0, 1)
})

/** An outsider may read the review, and so does not get to choose what private text the reviewers are shown. */
const background = Effect.fnUntraced(function* (pull: Pull, outsider: boolean, asked: ReadonlyArray<string>) {
  const github = yield* GitHub
  const { head, repo, title } = pull
  const tickets = yield* outsider
    ? ticketAmong(keysIn(asked), [])
    : ticketAmong(keysIn([...asked, title, head.ref]), keysIn([head.ref.toUpperCase()]))
  const issues = closedBy(pull)
    .filter((issue) => !outsider || issue.repo.toLowerCase() === repo.toLowerCase())
    .map((issue) =>
      attempt(
        `Issue ${shortForm(issue)}`,
        Effect.map(github.issue(issue), (found) => describeIssue(found, [], undefined))
      )
    )
  const reviews = Effect.map(github.reviews(pull), (all) => all.flatMap((each) => (each.body ? [said(each)] : [])))
  const threads = Effect.map(github.threads(pull), (all) => all.map(describeThread))
  const earlier = Effect.map(Effect.all([reviews, threads]), (all) => all.flat().join("\n\n"))
  return [...tickets, ...(yield* Effect.all([...issues, attempt("What reviewers have already said", earlier)]))]
})

export const pullContext: Handler<GitHub | Jira | Git | AgentServices> = {
  name: "pr-context",
  role: "plain",
  needs: "pr-workspace",
  // The reviewers are not in the graph yet, so their backends are checked here.
  prepare: (plan, step) =>
    Effect.as(
      Effect.forEach(CONCERNS, (concern) => prepareAgent(plan, { ...step, id: reviewerOf(concern) })),
      plan
    ),
  run: Effect.fnUntraced(function* (context) {
    const { plan, steps } = context.run
    const subject = yield* subjectOf(plan, "pull")
    const pull = yield* (yield* GitHub).pull(subject)
    // The prompt's first line is the pull request's title.
    const asked = [plan.ticket ?? "", ...plan.prompt.split("\n").slice(1)]
    const parts = yield* background(pull, subject.outsider, asked)
    const remarks = parts.filter(Result.isFailure).map(({ failure }) => failure)
    for (const remark of remarks) yield* context.log(remark)
    const guides = yield* readBase((yield* siteOf(context)).repo, (all) => all.filter((file) => GUIDES.test(file)))

    const chosen = chooseReviewers(yield* patchOf(context))
    const reviewers = chosen
      .map(reviewerOf)
      .map((id) => [id, { uses: pullReviewer.name, persona: id, optional: true }] as const)
    const output = [
      titled(`The description, by ${pull.author.login}`, pull.body),
      ...parts.map(Result.merge),
      ...[...guides.texts].map(([name, text]) => titled(`The project's ${name}`, text))
    ]
    return {
      output: output.filter(Boolean).join("\n\n"),
      summary: [`Reviewers: ${chosen.join(", ")}`, ...remarks].join(". "),
      add: {
        steps: Object.fromEntries(reviewers),
        before: steps.filter(({ uses }) => uses === consolidator.name).map(({ id }) => id)
      }
    }
  })
}
