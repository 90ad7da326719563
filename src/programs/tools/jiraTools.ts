/** Tools that read and write Jira. */
import { Effect, Schema } from "effect"
import { Tool, Toolkit } from "effect/ai"
import type { Caller } from "../../domain/api/runs.ts"
import { clip } from "../../domain/text.ts"
import type { Ticket } from "../../domain/tracker/jira.ts"
import { Api } from "../../services/system/Api.ts"
import { offset, PAGE } from "./paging.ts"
import { asJson, count, required, result, text } from "./parameters.ts"

const ticket = required("A key or URL")
const words = Schema.optionalKey(Schema.Array(Schema.String))

export const JiraTools = Toolkit.make(
  Tool.make("rick_jira_read", {
    description: "A Jira ticket with its links, pull requests, children and comments.",
    parameters: Schema.Struct({ ticket, offset }),
    ...result
  })
    .annotate(Tool.Readonly, true)
    .annotate(Tool.Destructive, false),
  Tool.make("rick_jira_search", {
    description: "Find Jira tickets by JQL.",
    parameters: Schema.Struct({
      jql: Schema.String,
      limit: count(1, 100, "Default: 25"),
      cursor: text("From the last call")
    }),
    ...result
  })
    .annotate(Tool.Readonly, true)
    .annotate(Tool.Destructive, false),
  Tool.make("rick_jira_create", {
    description: "Create a Jira ticket.",
    parameters: Schema.Struct({
      summary: Schema.String,
      description: text("Markdown"),
      project: text("Its key. Default: the parent's, or the configured one"),
      type: text("Default: Task"),
      parent: text("Its epic or parent"),
      labels: words,
      components: words,
      fields: Schema.optionalKey(
        Schema.Array(Schema.Struct({ field: required("Its name or id"), value: Schema.String }))
      )
    }),
    ...result
  }).annotate(Tool.Destructive, false),
  Tool.make("rick_jira_write", {
    description: "Set a Jira ticket's field, move it to a status, or add a comment.",
    parameters: Schema.Struct({
      ticket,
      field: text("Its name or id"),
      value: text("Replaces the field's value; a space clears it. Markdown for rich text"),
      status: text("The status to move it to"),
      comment: text("Markdown")
    }),
    ...result
  }).annotate(Tool.Destructive, true),
  Tool.make("rick_jira_manage_links", {
    description: 'Create or delete the link "from blocks to" between Jira tickets, or one of another type.',
    parameters: Schema.Struct({
      action: Schema.Literals(["create", "delete"]),
      from: ticket,
      to: ticket,
      type: text('Default: Blocks. Or as it reads, such as "is blocked by"')
    }),
    ...result
  }).annotate(Tool.Destructive, true)
)

/** Jira's own limit, unless an administrator has raised it. */
const LONGEST_TEXT = 33_000

const rowOf = ({ assignee, key, status, summary, type }: Ticket): object => ({ key, summary, type, status, assignee })

/** Where a page that starts at `from` ends. It holds at least one entry. */
const endOfPage = (entries: ReadonlyArray<object>, from: number): number => {
  let size = 0
  const end = entries.findIndex(
    (entry, index) => index >= from && (size += JSON.stringify(entry).length) > PAGE && index > from
  )
  return end === -1 ? entries.length : end
}

export const jiraToolHandlers = Effect.fnUntraced(function* (caller: Caller) {
  const api = yield* Api
  return yield* JiraTools.toHandlers({
    rick_jira_read: Effect.fnUntraced(function* ({ offset: from = 0, ...asked }) {
      const { pull_requests, ...whole } = yield* api.jiraRead(asked)
      const head = { ...whole.ticket, description: clip(whole.ticket.description, LONGEST_TEXT), pull_requests }
      const children = whole.children.map(rowOf)
      const comments = whole.comments.map((comment) => ({ ...comment, body: clip(comment.body, LONGEST_TEXT) }))
      const entries = [head, ...children, ...comments]
      const end = endOfPage(entries, from)
      const shown = new Set(entries.slice(from, end))
      return asJson({
        ...(shown.has(head) ? head : { key: head.key }),
        children: children.filter((child) => shown.has(child)),
        comments: comments.filter((comment) => shown.has(comment)),
        next_offset: end < entries.length ? end : undefined
      })
    }),
    rick_jira_search: ({ cursor, jql, limit = 25 }) =>
      Effect.map(api.jiraSearch({ jql, limit, cursor: cursor || undefined }), (page) =>
        asJson({ tickets: page.items.map(rowOf), cursor: page.cursor })
      ),
    rick_jira_create: ({ fields = [], ...rest }) =>
      api.jiraCreate({
        ticket: { ...rest, fields: Object.fromEntries(fields.map(({ field, value }) => [field, value])) },
        directory: caller.project
      }),
    rick_jira_write: (asked) => Effect.map(api.jiraWrite(asked), asJson),
    rick_jira_manage_links: ({ type, ...asked }) => api.jiraLink({ ...asked, type: type || "Blocks" })
  })
})
