/** The steps that read a run's ticket, and tell it what came of the work. */
import { Effect, Schema } from "effect"
import { Refused, type StoreFailed } from "../../../domain/errors.ts"
import type { Plan } from "../../../domain/run/plan.ts"
import type { Run } from "../../../domain/run/run.ts"
import { shortId } from "../../../domain/text.ts"
import { describeIssue, describeTicket } from "../../../domain/tracker/describe.ts"
import { projectOf, shortForm } from "../../../domain/tracker/reference.ts"
import { makesCommit } from "../../../domain/workflow/definition.ts"
import type { Handler, StepContext } from "../../../services/run/Handlers.ts"
import { GitHub } from "../../../services/tracker/GitHub.ts"
import { Jira } from "../../../services/tracker/Jira.ts"
import { subjectOf, writeOnce } from "../outside.ts"
import { closure } from "../publish/stillOpen.ts"

const UPDATE = "ticket-update"

const refuseClosed = Effect.fnUntraced(function* ({ subject, workflow }: Plan) {
  const closed = makesCommit(workflow) ? yield* closure(subject) : undefined
  if (closed !== undefined) return yield* new Refused({ message: `${closed}. Reopen it to have it worked on.` })
})

/** A board with no such move is no reason to stop the work, so the step's summary says so instead. */
const move = Effect.fnUntraced(function* (context: StepContext, key: string, stage: "started" | "review") {
  const status = context.run.plan.settings.jira?.statuses?.[stage]
  if (status === undefined) return ""
  const jira = yield* Jira
  return yield* context.once(`status:${stage}`, {
    result: Schema.String,
    find: Effect.undefined,
    act: jira.move(key, status).pipe(
      Effect.as(` Moved to ${status}.`),
      Effect.catch((error) =>
        error.kind === "invalid"
          ? Effect.succeed(` Not moved (jira.statuses.${stage}): ${error.message}`)
          : Effect.fail(error)
      )
    )
  })
})

export const jiraContext: Handler<Jira | GitHub> = {
  name: "jira-context",
  role: "plain",
  about: "ticket",
  preflight: refuseClosed,
  run: Effect.fnUntraced(function* (context) {
    const { plan } = context.run
    const { key } = yield* subjectOf(plan, "ticket")
    const jira = yield* Jira
    const [ticket, comments] = yield* Effect.all([jira.ticket(key), jira.comments(key)], { concurrency: 2 })
    const parent =
      ticket.parent === null
        ? undefined
        : yield* Effect.catchIf(
            jira.ticket(ticket.parent),
            ({ kind }) => kind === "missing",
            () => Effect.undefined
          )
    const starts = plan.follows === undefined && !ticket.done && plan.workflow.steps.some(({ uses }) => uses === UPDATE)
    const moved = starts ? yield* move(context, key, "started") : ""
    return { output: describeTicket(ticket, comments, parent), summary: `Read ${key}.${moved}` }
  })
}

export const githubContext: Handler<Jira | GitHub> = {
  name: "github-context",
  role: "plain",
  about: "issue",
  preflight: refuseClosed,
  run: Effect.fnUntraced(function* ({ run }) {
    const subject = yield* subjectOf(run.plan, "issue")
    const github = yield* GitHub
    const found = yield* Effect.all([github.issue(subject), github.comments(subject), github.viewer], {
      concurrency: 3
    })
    return { output: describeIssue(...found), summary: `Read ${shortForm(subject)}.` }
  })
}

const report = ({ commit, id, plan, published, steps }: Run): string => {
  const where = `commit \`${shortId(commit?.commit ?? "")}\` on the ${published ? "" : "local "}branch \`${published?.branch ?? commit?.branch}\``
  const judges = steps.filter(({ role, status }) => role === "judge" && status === "passed")
  return [
    `${plan.follows === undefined ? "A change" : "A follow-up"} is ready: ${where}.`,
    ...(published?.pr_url === undefined ? [] : [`Pull request: <${published.pr_url}>`]),
    ...(judges.length > 0
      ? [judges.map((step) => `- ${step.id}: ${step.waived === undefined ? "passed" : "waived"}`).join("\n")]
      : []),
    `Rick run \`${shortId(id)}\``
  ].join("\n\n")
}

const linkPull = Effect.fnUntraced(function* (context: StepContext, key: string, url: string) {
  const jira = yield* Jira
  yield* context.once("web-link", {
    result: Schema.Boolean,
    find: Effect.map(jira.webLinks(key), (links) => links.some((link) => link.url === url) || undefined),
    act: Effect.as(jira.addWebLink(key, { url, title: `Pull request #${url.split("/").at(-1)}` }), true)
  })
})

/**
 * For a pull request that is opened after the ticket was told of the work. Jira's refusal does not undo it, so that is
 * returned as words for the step's summary.
 */
export const linkLatePull = (context: StepContext, url: string): Effect.Effect<string, StoreFailed, Jira> => {
  const { plan, steps } = context.run
  if (plan.subject?.kind !== "ticket" || !steps.some(({ status, uses }) => uses === UPDATE && status === "passed"))
    return Effect.succeed("")
  const { key } = plan.subject
  return linkPull(context, key, url).pipe(
    Effect.as(""),
    Effect.catchTag("TrackerFailed", ({ message }) => Effect.succeed(` Not linked on ${key}: ${message}`))
  )
}

export const ticketUpdate: Handler<Jira> = {
  name: UPDATE,
  role: "plain",
  about: "ticket",
  needs: "committer",
  preflight: Effect.fnUntraced(function* (plan) {
    const { key } = yield* subjectOf(plan, "ticket")
    yield* (yield* Jira).check(projectOf(key), [
      "ADD_COMMENTS",
      ...(plan.destination?.pull ? (["LINK_ISSUES"] as const) : []),
      ...(plan.settings.jira?.statuses ? (["TRANSITION_ISSUES"] as const) : [])
    ])
  }),
  run: Effect.fnUntraced(function* (context) {
    const { run } = context
    const { key, url: ticketUrl } = yield* subjectOf(run.plan, "ticket")
    const jira = yield* Jira
    const url = run.published?.pr_url
    if (url !== undefined) yield* linkPull(context, key, url)
    yield* writeOnce(context, "ticket-comment", (mark) => ({
      result: Schema.String,
      find: jira.findComment(key, mark),
      act: jira.comment(key, report(run), mark)
    }))
    const moved = (yield* jira.ticket(key)).done ? "" : yield* move(context, key, "review")
    return { summary: `Commented on ${ticketUrl}${moved}` }
  })
}
