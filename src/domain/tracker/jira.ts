/** Jira's things as Rick sees them, the same for Cloud and Data Center. All rich text is Markdown. */
import { Schema } from "effect"
import { NullableText, Texts } from "../schemas.ts"

export const TicketLink = Schema.Struct({
  id: Schema.String,
  /** The link type's name, such as `Blocks`. */
  type: Schema.String,
  /** How it reads from this ticket, such as `blocks` or `is blocked by`. */
  relation: Schema.String,
  /** This ticket is the one that blocks, duplicates or clones. */
  outward: Schema.Boolean,
  key: Schema.String,
  summary: Schema.String,
  status: Schema.String,
  done: Schema.Boolean
})
export type TicketLink = typeof TicketLink.Type

export const Ticket = Schema.Struct({
  /** The key that it has now, which differs from the one asked for if it has moved. */
  key: Schema.String,
  url: Schema.String,
  summary: Schema.String,
  description: Schema.String,
  type: Schema.String,
  status: Schema.String,
  /** Its status is in the category Done. */
  done: Schema.Boolean,
  assignee: NullableText,
  labels: Texts,
  components: Texts,
  /** Its epic, or the ticket that it is a sub-task of. */
  parent: NullableText,
  links: Schema.Array(TicketLink)
})
export type Ticket = typeof Ticket.Type

export const TicketComment = Schema.Struct({
  id: Schema.String,
  author: Schema.String,
  created: Schema.String,
  body: Schema.String
})
export type TicketComment = typeof TicketComment.Type

export const NewTicket = Schema.Struct({
  project: Schema.String,
  /** A type's name, in any case. */
  type: Schema.String,
  summary: Schema.String,
  description: Schema.optional(Schema.String),
  parent: Schema.optional(Schema.String),
  labels: Schema.optional(Texts),
  components: Schema.optional(Texts),
  /** Further fields, by id or name, with values as `Jira.update` takes them. */
  fields: Schema.optional(Schema.Record(Schema.String, Schema.Json))
})
export type NewTicket = typeof NewTicket.Type

export const WebLink = Schema.Struct({ url: Schema.String, title: Schema.String })
export type WebLink = typeof WebLink.Type

/** The label by which a ticket that Rick created is found again. */
export const markLabel = (mark: string): string => `rick-${mark.replace(/^rick-/, "").replace(/\s/g, "_")}`
