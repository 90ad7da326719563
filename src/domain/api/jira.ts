/** Reading and writing Jira. A ticket is named by its key, in any case, or by its URL. */
import { Schema } from "effect"
import { Rpc, RpcGroup } from "effect/rpc"
import { RickError as error } from "../errors.ts"
import { OptionalText } from "../schemas.ts"
import { NewTicket, Ticket, TicketComment, TicketLink } from "../tracker/jira.ts"

export const DEFAULT_TASK_TYPE = "Task"

export const Created = Schema.Struct({ key: Schema.String, url: Schema.String })
export type Created = typeof Created.Type

export const JiraApi = RpcGroup.make(
  Rpc.make("jiraRead", {
    payload: { ticket: Schema.String },
    success: Schema.Struct({
      ticket: Ticket,
      comments: Schema.Array(TicketComment),
      children: Schema.Array(Ticket),
      pull_requests: Schema.Array(Schema.String)
    }),
    error
  }),
  Rpc.make("jiraSearch", {
    payload: { jql: Schema.String, limit: Schema.Int, cursor: OptionalText },
    success: Schema.Struct({ items: Schema.Array(Ticket), cursor: OptionalText }),
    error
  }),
  /** What the ticket leaves out comes from the settings for `directory`. */
  Rpc.make("jiraCreate", {
    payload: {
      ticket: Schema.Struct({ ...NewTicket.fields, project: OptionalText, type: OptionalText }),
      directory: OptionalText,
      command_id: OptionalText
    },
    success: Created,
    error
  }),
  Rpc.make("jiraWrite", {
    payload: {
      ticket: Schema.String,
      field: OptionalText,
      value: OptionalText,
      status: OptionalText,
      comment: OptionalText,
      command_id: OptionalText
    },
    success: Schema.Struct({ ...Created.fields, status: Schema.String, comment_id: OptionalText }),
    error
  }),
  /** Gives the links that `from` has afterwards. */
  Rpc.make("jiraLink", {
    payload: {
      action: Schema.Literals(["create", "delete"]),
      from: Schema.String,
      type: Schema.String,
      to: Schema.String
    },
    success: Schema.Struct({ key: Schema.String, links: Schema.Array(TicketLink) }),
    error
  })
)
