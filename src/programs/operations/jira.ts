/** Jira for a person or an agent, outside any run. */
import { Effect, Schedule } from "effect"
import { randomUUID } from "node:crypto"
import { DEFAULT_TASK_TYPE, type JiraApi } from "../../domain/api/jira.ts"
import { Refused } from "../../domain/errors.ts"
import { withDefaults } from "../../domain/tracker/defaultFields.ts"
import type { Call, TrackerFailed } from "../../domain/tracker/failure.ts"
import type { Ticket, TicketLink } from "../../domain/tracker/jira.ts"
import { projectOf, readReference } from "../../domain/tracker/reference.ts"
import { checkSite } from "../../domain/tracker/site.ts"
import type { OperationsOf } from "../../services/system/Api.ts"
import { Settings } from "../../services/system/Settings.ts"
import { Jira } from "../../services/tracker/Jira.ts"
import { Git, rootOf } from "../../services/workspace/Git.ts"
import { type PullServices, pullsOf } from "../steps/jira/pulls.ts"
import { markOf } from "../steps/outside.ts"

/** A command that is sent again, or whose write gets no answer, finds that write by its mark. */
const once = Effect.fnUntraced(function* <A>(
  command: string | undefined,
  find: (mark: string) => Call<A | undefined>,
  act: (mark: string) => Call<A>
): Effect.fn.Return<A, TrackerFailed> {
  const mark = markOf(command ?? randomUUID())
  const earlier = command === undefined ? undefined : yield* find(mark)
  if (earlier !== undefined) return earlier
  return yield* Effect.catchIf(
    act(mark),
    ({ kind }) => kind === "transient",
    (failure) =>
      find(mark).pipe(
        Effect.flatMap(Effect.fromNullishOr),
        Effect.retry({ times: 2, schedule: Schedule.spaced("500 millis") }),
        Effect.timeout("12 seconds"),
        Effect.mapError(() => failure)
      )
  )
})

const readsAs = (link: TicketLink, type: string): boolean =>
  [link.relation, ...(link.outward ? [link.type] : [])].some((name) => name.toLowerCase() === type.trim().toLowerCase())

export const jiraOperations: Effect.Effect<
  OperationsOf<typeof JiraApi>,
  never,
  PullServices | Settings | Git
> = Effect.gen(function* () {
  const jira = yield* Jira
  const settings = yield* Settings
  const git = yield* Git
  const services = yield* Effect.context<PullServices>()

  const lookUp = Effect.fnUntraced(function* (typed: string): Effect.fn.Return<Ticket, Refused | TrackerFailed> {
    const named = readReference(typed)
    if (named?.kind !== "ticket")
      return yield* new Refused({
        message: "That names no Jira ticket. Give a key, such as ABC-12, or a ticket's URL."
      })
    const ticket = yield* jira.ticket(named.key)
    yield* checkSite(named, ticket.url, "JIRA_URL")
    return ticket
  })

  return {
    jiraRead: Effect.fnUntraced(function* (asked) {
      const ticket = yield* lookUp(asked.ticket)
      const [comments, children] = yield* Effect.all([jira.comments(ticket.key), jira.children(ticket.key)], {
        concurrency: 2
      })
      const pulls = yield* Effect.provideContext(pullsOf(ticket, comments), services)
      return { ticket, comments, children, pull_requests: pulls.map(({ url }) => url) }
    }),

    jiraSearch: ({ jql, ...page }) =>
      jql.trim() === ""
        ? new Refused({ message: "The query is empty. Give JQL, such as `project = ABC ORDER BY updated DESC`." })
        : jira.search(jql, page),

    jiraCreate: Effect.fnUntraced(function* ({ command_id, directory, ticket }) {
      const summary = ticket.summary.replace(/\s+/g, " ").trim()
      if (summary === "") return yield* new Refused({ message: "The summary is empty. Say what the ticket is for." })
      const { jira: defaults = {} } = yield* settings.load(yield* rootOf(git, directory), "")
      const parent = ticket.parent ? (yield* lookUp(ticket.parent)).key : undefined
      const project = (ticket.project?.trim() || (parent && projectOf(parent)) || defaults.project)
        ?.trim()
        .toUpperCase()
      if (project === undefined)
        return yield* new Refused({ message: "No project is named. Give `project`, or set `jira.project`." })
      // Another project has other fields and types.
      const { fields, task_type } = (defaults.project?.trim().toUpperCase() ?? project) === project ? defaults : {}
      const type = ticket.type?.trim() || (task_type ?? DEFAULT_TASK_TYPE)
      const whole = withDefaults({ ...ticket, project, type, summary, parent }, fields)
      return yield* once(
        command_id,
        (mark) => jira.findCreated(project, mark),
        (mark) => jira.create(whole, mark)
      )
    }),

    jiraWrite: Effect.fnUntraced(function* ({ command_id, comment, field, status, ticket, value }) {
      if (field ? value === undefined : value)
        return yield* new Refused({ message: "`field` and `value` go together. Give both." })
      if (!field && !status && !comment?.trim())
        return yield* new Refused({
          message: "There is nothing to write. Give a field and value, a status or a comment."
        })
      const { key } = yield* lookUp(ticket)
      if (field && value !== undefined) yield* jira.update(key, { [field]: value })
      if (status) yield* jira.move(key, status)
      const now = yield* jira.ticket(key)
      // The comment comes last, so that a call that fails can be made again.
      const comment_id = comment?.trim()
        ? yield* once(
            command_id,
            (mark) => jira.findComment(key, mark),
            (mark) => jira.comment(key, comment, mark)
          )
        : undefined
      return { key, url: now.url, status: now.status, comment_id }
    }),

    jiraLink: Effect.fnUntraced(function* ({ action, type, ...ends }) {
      const [from, to] = yield* Effect.all([lookUp(ends.from), lookUp(ends.to)], { concurrency: 2 })
      if (from.key === to.key)
        return yield* new Refused({ message: `${from.key} cannot be linked to itself. Name two tickets.` })
      if (action === "create") yield* jira.link(from.key, type, to.key)
      else {
        const between = from.links.filter(({ key }) => key === to.key)
        const named = between.filter((link) => readsAs(link, type))
        if (named.length === 0 && between.length > 0) {
          const choices = between.map(({ relation }) => `"${relation}"`).join(" or ")
          return yield* new Refused({
            message: `${from.key} has no such link to ${to.key}. To delete one that it has, give ${choices} as the type.`
          })
        }
        for (const { id } of named) yield* jira.unlink(id)
      }
      return { key: from.key, links: (yield* jira.ticket(from.key)).links }
    })
  }
})
