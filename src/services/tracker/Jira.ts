import { Context, type Schema } from "effect"
import type { Call } from "../../domain/tracker/failure.ts"
import type { NewTicket, Ticket, TicketComment, WebLink } from "../../domain/tracker/jira.ts"

export type JiraPermission = "CREATE_ISSUES" | "EDIT_ISSUES" | "ADD_COMMENTS" | "TRANSITION_ISSUES" | "LINK_ISSUES"

/**
 * Jira Cloud or Data Center, with the credentials as they are at each call. Rich text is Markdown both ways.
 * A write that may have happened is never sent again. A `mark` is a short word, unique to one write, by which that write can be found afterwards.
 */
export class Jira extends Context.Service<
  Jira,
  {
    /** Proves the credentials and the permissions. */
    check(project: string, permissions?: ReadonlyArray<JiraPermission>): Call<void>
    /** Proves that such a ticket could be created: the type exists, and every required field is given. */
    checkNew(ticket: NewTicket): Call<void>
    ticket(key: string): Call<Ticket>
    /** A field's value, by its id or name. */
    field(key: string, field: string): Call<Schema.Json>
    /** All of them, oldest first. */
    comments(key: string): Call<ReadonlyArray<TicketComment>>
    /** All of an epic's tickets, or of a ticket's sub-tasks. */
    children(key: string): Call<ReadonlyArray<Ticket>>
    /** Its web links, pull requests among them. */
    webLinks(key: string): Call<ReadonlyArray<WebLink>>
    search(
      jql: string,
      page: { readonly limit: number; readonly cursor?: string | undefined }
    ): Call<{ readonly items: ReadonlyArray<Ticket>; readonly cursor: string | undefined }>

    create(ticket: NewTicket, mark: string): Call<{ readonly key: string; readonly url: string }>
    /** Finds it even before the search index has it. */
    findCreated(project: string, mark: string): Call<{ readonly key: string; readonly url: string } | undefined>
    /** Sets fields, by id or name. Text is converted to what each field holds: rich text, a number, an option, a list. */
    update(key: string, fields: Readonly<Record<string, Schema.Json>>): Call<void>
    /** Returns the comment's id. */
    comment(key: string, markdown: string, mark: string): Call<string>
    findComment(key: string, mark: string): Call<string | undefined>
    /** Moves it to the status of that name, in any case. Does nothing if it is there. */
    move(key: string, status: string): Call<void>
    /** "`from` blocks `to`", for the type `Blocks`. The type may also be given as it reads, such as `is blocked by`. Does nothing if the link is there. */
    link(from: string, type: string, to: string): Call<void>
    unlink(id: string): Call<void>
    /** Does nothing more if the ticket already links to that URL. */
    addWebLink(key: string, link: WebLink): Call<void>
  }
>()("rick/Jira") {}
