/** A ticket's comments. Rick's own carry their mark in a property, which people do not see. */
import { Array, Effect, Schema } from "effect"
import type { Call, TrackerFailed } from "../../../domain/tracker/failure.ts"
import type { TicketComment } from "../../../domain/tracker/jira.ts"
import { fromRich } from "./editions.ts"
import { invalid, listOf, type Session, toTicket } from "./session.ts"

const PROPERTY = "rick"

const Marked = Schema.Struct({
  id: Schema.String,
  properties: Schema.optional(Schema.Array(Schema.Struct({ key: Schema.String, value: Schema.Unknown })))
})
const Comment = Schema.Struct({
  id: Schema.String,
  author: Schema.optional(Schema.Struct({ displayName: Schema.optional(Schema.String) })),
  created: Schema.String,
  body: Schema.optional(Schema.Json)
})

export const readComments = (session: Session, key: string): Call<ReadonlyArray<TicketComment>> =>
  Effect.map(
    listOf(session, { ...toTicket(key, "/comment"), query: { orderBy: "created" } }, Comment),
    Array.map(({ author, body, created, id }) => ({
      id,
      author: author?.displayName ?? "Anonymous",
      created,
      body: fromRich(body)
    }))
  )

export const addComment = (session: Session, key: string, markdown: string, mark: string): Call<string> => {
  if (markdown.trim() === "") return invalid("The comment is empty. Give its text.")
  const body = { body: session.edition.toRich(markdown), properties: [{ key: PROPERTY, value: { mark } }] }
  return Effect.map(session.json({ ...toTicket(key, "/comment"), method: "POST", body }, Marked), ({ id }) => id)
}

export const findComment = Effect.fnUntraced(function* (
  session: Session,
  key: string,
  mark: string
): Effect.fn.Return<string | undefined, TrackerFailed> {
  const query = { expand: "properties" }
  const expand = (comments: ReadonlyArray<typeof Marked.Type>): Call<ReadonlyArray<typeof Marked.Type>> => {
    const body = { ids: comments.map(({ id }) => Number(id)) }
    const request = { method: "POST", path: "/comment/list", query, body, reads: true } as const
    return Effect.map(session.json(request, Schema.Struct({ values: Schema.Array(Marked) })), ({ values }) => values)
  }
  const listed = yield* listOf(session, { ...toTicket(key, "/comment"), query }, Marked)
  const comments = session.edition.expandsComments
    ? listed
    : (yield* Effect.forEach(Array.chunksOf(listed, 100), expand)).flat()
  const isMark = Schema.is(
    Schema.Struct({ key: Schema.Literal(PROPERTY), value: Schema.Struct({ mark: Schema.Literal(mark) }) })
  )
  return comments.find(({ properties }) => properties?.some(isMark))?.id
})
