/** Creating a ticket, and finding it again when Jira's answer was lost. */
import { Array, Effect, Schema } from "effect"
import type { Created } from "../../../domain/api/jira.ts"
import { maybe } from "../../../domain/schemas.ts"
import { headline } from "../../../domain/text.ts"
import type { Call, TrackerFailed } from "../../../domain/tracker/failure.ts"
import { markLabel, type NewTicket } from "../../../domain/tracker/jira.ts"
import { oneLine, OnScreen, valuesFor } from "./fields.ts"
import { invalid, listOf, projectKey, sameName, type Session, ticketKey, suggestName, toTicket } from "./session.ts"
import { quoted, searchIssues, ticketUrl } from "./tickets.ts"

const TicketType = Schema.Struct({ id: Schema.String, name: Schema.String, subtask: Schema.optional(Schema.Boolean) })
const CreateField = Schema.Struct({ ...OnScreen.fields, fieldId: Schema.String })
const Keyed = Schema.Struct({ key: Schema.String })

/** Sites spell it `Sub-task` or `Subtask`. */
const sameType = (a: string, b: string): boolean => sameName(a.replace("-", ""), b.replace("-", ""))

const isEmpty = (value: unknown): boolean =>
  value === undefined || value === null || (Array.isArray(value) && value.length === 0)

/** The `fields` of the request that would create the ticket. */
export const newFields = Effect.fnUntraced(function* (
  session: Session,
  ticket: NewTicket
): Effect.fn.Return<Record<string, unknown>, TrackerFailed> {
  const project = yield* projectKey(ticket.project)
  const path = `/issue/createmeta/${project}/issuetypes`
  const about = `project ${project}`
  const types = yield* listOf(session, { path, about }, TicketType)
  const type = types.find(({ name }) => sameType(name, ticket.type))
  if (type === undefined) {
    const names = types.map(({ name }) => name)
    return yield* invalid(
      `${project} has no ticket type "${headline(ticket.type)}". ${suggestName(ticket.type, names)}`
    )
  }

  const listed = yield* listOf(session, { path: `${path}/${encodeURIComponent(type.id)}`, about }, CreateField)
  const screen = listed.map((field) => ({ ...field, id: field.fieldId }))
  const has = (id: string): boolean => screen.some((field) => field.id === id)
  const owner = `The screen that creates a ticket of the type ${type.name} in ${project}`
  if (!has("labels"))
    return yield* invalid(
      `${owner} lacks Labels, by which Rick finds its own tickets. Have a Jira administrator add it.`
    )

  const { components = [], description, labels = [], summary } = ticket
  const { link, name } = session.epic
  const parent = ticket.parent === undefined ? undefined : yield* ticketKey(ticket.parent)
  const fields: Record<string, unknown> = {
    ...(parent !== undefined &&
      (link === undefined || type.subtask ? { parent: { key: parent } } : { [link]: parent })),
    ...(name !== undefined && has(name) && { [name]: oneLine(summary) }),
    ...(yield* valuesFor(session, screen, owner, {
      summary,
      labels,
      ...(description?.trim() && { description }),
      ...(components.length > 0 && { components }),
      ...ticket.fields
    })),
    project: { key: project },
    issuetype: { id: type.id }
  }

  // Jira makes the account the reporter, and the mark is a label.
  const lacking = screen.filter(
    ({ hasDefaultValue, id, required }) =>
      required && !hasDefaultValue && id !== "reporter" && id !== "labels" && isEmpty(fields[id])
  )
  if (lacking.length === 0) return fields
  const names = lacking.map((field) => `"${field.name}"`).join(", ")
  return yield* invalid(`${owner} requires ${names}. Give a value for each, or make it optional in Jira.`)
})

export const createTicket = Effect.fnUntraced(function* (
  session: Session,
  ticket: NewTicket,
  mark: string
): Effect.fn.Return<Created, TrackerFailed> {
  const given = yield* newFields(session, ticket)
  const fields = { ...given, labels: [...Array.ensure(given["labels"]), markLabel(mark)] }
  const { key } = yield* session.json(
    { method: "POST", path: "/issue", body: { fields }, about: "the new ticket" },
    Keyed
  )
  return { key, url: ticketUrl(session, key) }
})

/** How far before the newest indexed ticket one may still be waiting for the index. */
const BEHIND = 50
/** Deleted and hidden tickets leave gaps, so only this many misses in a row mean the end. */
const MISSES = 20

const Labelled = Schema.Struct({
  key: Schema.String,
  fields: Schema.optional(Schema.Struct({ labels: maybe(Schema.Array(Schema.String)) }))
})

/** Search lags but reading does not, and keys are given in order, so the keys that search does not know are read one by one. */
export const findTicket = Effect.fnUntraced(function* (
  session: Session,
  asked: string,
  mark: string
): Effect.fn.Return<Created | undefined, TrackerFailed> {
  const project = yield* projectKey(asked)
  const label = markLabel(mark)
  const search = (rest: string, limit: number): Call<ReadonlyArray<string>> =>
    Effect.map(
      searchIssues(session, { jql: `project = ${quoted(project)} ${rest}`, limit }, ["labels"], Keyed),
      ({ items }) => items.map(({ key }) => key)
    )
  const read = (number: number): Call<typeof Labelled.Type | undefined> =>
    session.lookUp({ ...toTicket(`${project}-${number}`), query: { fields: "labels" } }, Labelled)

  // In this order, a ticket that the index takes in meanwhile is seen by the second search or is read below.
  const indexed = (yield* search("ORDER BY key DESC", BEHIND)).map((key) => Number(key.split("-").at(-1)))
  let [key] = yield* search(`AND labels = ${quoted(label)}`, 1)

  let newest = Math.max(0, ...indexed)
  for (let from = Math.max(1, newest - BEHIND + 1); key === undefined && from <= newest + MISSES;) {
    const numbers = Array.range(from, newest + MISSES).filter((number) => !indexed.includes(number))
    from = newest + MISSES + 1
    const tickets = yield* Effect.forEach(numbers, read, { concurrency: "unbounded" })
    key = tickets.find((it) => it?.fields?.labels?.includes(label))?.key
    newest = Math.max(newest, ...numbers.filter((_, index) => tickets[index] !== undefined))
  }
  if (key !== undefined) return { key, url: ticketUrl(session, key) }
  yield* session.prove
  return undefined
})
