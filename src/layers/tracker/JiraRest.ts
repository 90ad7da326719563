/** Jira Cloud and Data Center, over their REST APIs. */
import { Effect, Layer, Schema } from "effect"
import { type Call, TrackerFailed } from "../../domain/tracker/failure.ts"
import type { Settings } from "../../services/system/Settings.ts"
import { Jira, type JiraPermission } from "../../services/tracker/Jira.ts"
import { addComment, findComment, readComments } from "./jira/comments.ts"
import { createTicket, findTicket, newFields } from "./jira/create.ts"
import { readField, updateFields } from "./jira/fields.ts"
import { addWebLink, linkTickets, readWebLinks } from "./jira/links.ts"
import { moveTicket } from "./jira/move.ts"
import { linkId, makeSessions, projectKey, type Session, ticketKey } from "./jira/session.ts"
import { childrenOf, readTicket, searchTickets } from "./jira/tickets.ts"

const Permissions = Schema.Struct({
  permissions: Schema.Record(Schema.String, Schema.Struct({ havePermission: Schema.Boolean }))
})

const checkPermissions = Effect.fnUntraced(function* (
  session: Session,
  asked: string,
  needed: ReadonlyArray<JiraPermission>
): Effect.fn.Return<void, TrackerFailed> {
  const project = yield* projectKey(asked)
  const wanted = ["BROWSE_PROJECTS", ...needed]
  yield* session.prove
  const { permissions } = yield* session.json(
    {
      path: "/mypermissions",
      query: { projectKey: project, permissions: wanted.join(",") },
      about: `project ${project}`
    },
    Permissions
  )
  const lacking = wanted.filter((name) => !permissions[name]?.havePermission)
  if (lacking.length === 0) return
  const message = `The Jira account lacks ${lacking.join(" and ")} in ${project}. Have a Jira administrator grant that, or change ${session.site.settings.token}.`
  return yield* new TrackerFailed({ kind: "auth", message })
})

export const layer: Layer.Layer<Jira, never, Settings> = Layer.effect(
  Jira,
  Effect.map(makeSessions, (withSession) => {
    const onTicket =
      <Rest extends ReadonlyArray<unknown>, A>(use: (session: Session, key: string, ...rest: Rest) => Call<A>) =>
      (typed: string, ...rest: Rest): Call<A> =>
        Effect.flatMap(ticketKey(typed), (key) => withSession((session) => use(session, key, ...rest)))

    return Jira.of({
      check: (project, permissions = []) => withSession((session) => checkPermissions(session, project, permissions)),
      checkNew: (ticket) => withSession((session) => Effect.asVoid(newFields(session, ticket))),
      ticket: onTicket(readTicket),
      field: onTicket(readField),
      comments: onTicket(readComments),
      children: onTicket(childrenOf),
      webLinks: onTicket(readWebLinks),
      search: (jql, page) => withSession((session) => searchTickets(session, { jql, ...page })),
      create: (ticket, mark) => withSession((session) => createTicket(session, ticket, mark)),
      findCreated: (project, mark) => withSession((session) => findTicket(session, project, mark)),
      update: onTicket(updateFields),
      comment: onTicket(addComment),
      findComment: onTicket(findComment),
      move: onTicket(moveTicket),
      link: (from, type, to) => Effect.flatMap(ticketKey(to), (target) => onTicket(linkTickets)(from, type, target)),
      unlink: (typed) =>
        Effect.flatMap(linkId(typed), (id) =>
          withSession((session) => session.send({ method: "DELETE", path: `/issueLink/${id}`, about: `link ${id}` }))
        ),
      addWebLink: onTicket(addWebLink)
    })
  })
)
