/** Reading and searching for tickets. */
import { Effect, Schema } from "effect"
import { maybe } from "../../../domain/schemas.ts"
import type { Call, TrackerFailed } from "../../../domain/tracker/failure.ts"
import type { Ticket, TicketLink } from "../../../domain/tracker/jira.ts"
import { allPages } from "../http.ts"
import { fromRich } from "./editions.ts"
import { invalid, sameName, type Session, toTicket } from "./session.ts"

const Named = Schema.Struct({ name: Schema.String })
const Status = Schema.Struct({ name: Schema.String, statusCategory: maybe(Schema.Struct({ key: Schema.String })) })
const Linked = Schema.Struct({ key: Schema.String, fields: Schema.Struct({ summary: Schema.String, status: Status }) })
export const LinkType = Schema.Struct({ name: Schema.String, inward: Schema.String, outward: Schema.String })
const Link = Schema.Struct({
  id: Schema.String,
  type: LinkType,
  inwardIssue: maybe(Linked),
  outwardIssue: maybe(Linked)
})

/** A project can hide any field but the first three. */
const Fields = Schema.Struct({
  summary: Schema.String,
  issuetype: Named,
  status: Status,
  description: maybe(Schema.Json),
  assignee: maybe(Schema.Struct({ displayName: Schema.String })),
  labels: maybe(Schema.Array(Schema.String)),
  components: maybe(Schema.Array(Named)),
  parent: maybe(Schema.Struct({ key: Schema.String })),
  issuelinks: maybe(Schema.Array(Link))
})
const Issue = Schema.Struct({
  key: Schema.String,
  fields: Schema.StructWithRest(Fields, [Schema.Record(Schema.String, Schema.Unknown)])
})
type Issue = typeof Issue.Type

const wanted = ({ epic }: Session): ReadonlyArray<string> =>
  [...Object.keys(Fields.fields), epic.link, epic.name].filter((id) => id !== undefined)

export const ticketUrl = ({ site }: Session, key: string): string => `${site.web}/browse/${key}`

const isDone = (status: typeof Status.Type): boolean => status.statusCategory?.key === "done"

const linkOf = ({ id, inwardIssue, outwardIssue, type }: typeof Link.Type): ReadonlyArray<TicketLink> => {
  const other = outwardIssue ?? inwardIssue
  if (!other) return []
  const outward = other === outwardIssue
  const { status, summary } = other.fields
  const relation = outward ? type.outward : type.inward
  return [
    { id, type: type.name, relation, outward, key: other.key, summary, status: status.name, done: isDone(status) }
  ]
}

const ticketOf = (session: Session, { fields, key }: Issue): Ticket => {
  const epic = session.epic.link === undefined ? undefined : fields[session.epic.link]
  return {
    key,
    url: ticketUrl(session, key),
    summary: fields.summary,
    description: fromRich(fields.description),
    type: fields.issuetype.name,
    status: fields.status.name,
    done: isDone(fields.status),
    assignee: fields.assignee?.displayName ?? null,
    labels: fields.labels ?? [],
    components: fields.components?.map(({ name }) => name) ?? [],
    parent: fields.parent?.key ?? (typeof epic === "string" ? epic : null),
    links: fields.issuelinks?.flatMap(linkOf) ?? []
  }
}

const readIssue = (session: Session, key: string): Call<Issue> =>
  session.json({ ...toTicket(key), query: { fields: wanted(session).join(",") } }, Issue)

export const readTicket = (session: Session, key: string): Call<Ticket> =>
  Effect.map(readIssue(session, key), (issue) => ticketOf(session, issue))

interface Query {
  readonly jql: string
  readonly limit: number
  readonly cursor?: string | undefined
}
interface Found<A> {
  readonly items: ReadonlyArray<A>
  readonly cursor: string | undefined
}

/** Reads pages until it has `limit` issues, since Jira chooses the size of a page. */
export const searchIssues = Effect.fnUntraced(function* <A>(
  session: Session,
  { cursor: first, jql, limit }: Query,
  fields: ReadonlyArray<string>,
  issue: Schema.Decoder<A>
): Effect.fn.Return<Found<A>, TrackerFailed> {
  const { edition } = session
  const byOffset = edition.cursor === "startAt"
  if (byOffset && !/^\d*$/.test(first ?? ""))
    return yield* invalid("That cursor is not from this Jira site. Search again without one.")
  const Page = Schema.Struct({
    issues: Schema.Array(issue),
    nextPageToken: maybe(Schema.String),
    total: maybe(Schema.Finite)
  })

  let cursor = first || undefined
  let room = Math.max(1, Math.floor(limit))
  const items = yield* allPages(session.site, cursor, (from) => {
    const start = Number(from ?? 0)
    const body = { jql, fields, maxResults: Math.min(room, 100), [edition.cursor]: byOffset ? start : from }
    const request = { method: "POST", path: edition.search, body, reads: true, about: "the search" } as const
    return Effect.map(session.json(request, Page), ({ issues, nextPageToken, total }) => {
      const end = start + issues.length
      const offset = issues.length > 0 && end < (total ?? 0) ? String(end) : undefined
      cursor = byOffset ? offset : nextPageToken || undefined
      room -= issues.length
      return { items: issues, next: room > 0 ? cursor : undefined }
    })
  })
  if (items.length === 0) yield* session.prove
  return { items, cursor }
})

export const searchTickets = (session: Session, query: Query): Call<Found<Ticket>> =>
  Effect.map(searchIssues(session, query, wanted(session), Issue), ({ cursor, items }) => ({
    items: items.map((issue) => ticketOf(session, issue)),
    cursor
  }))

export const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&")}"`

export const childrenOf = Effect.fnUntraced(function* (
  session: Session,
  asked: string
): Effect.fn.Return<ReadonlyArray<Ticket>, TrackerFailed> {
  const { fields, key } = yield* readIssue(session, asked)
  const { link, name } = session.epic
  // A site may translate or rename the type, but only an epic has an Epic Name.
  const isEpic = sameName(fields.issuetype.name, "Epic") || (name !== undefined && Boolean(fields[name]))
  const inEpic = link !== undefined && isEpic ? ` OR cf[${link.replace(/\D/g, "")}] = ${quoted(key)}` : ""
  const jql = `parent = ${quoted(key)}${inEpic} ORDER BY key ASC`
  return (yield* searchTickets(session, { jql, limit: Infinity })).items
})
