/** Links between tickets, and from a ticket to the web. */
import { hash } from "node:crypto"
import { Effect, Schema } from "effect"
import { headline } from "../../../domain/text.ts"
import type { Call, TrackerFailed } from "../../../domain/tracker/failure.ts"
import { WebLink } from "../../../domain/tracker/jira.ts"
import { oneLine } from "./fields.ts"
import { invalid, sameName, type Session, suggestName, toTicket } from "./session.ts"
import { LinkType, readTicket } from "./tickets.ts"

const LinkTypes = Schema.Struct({ issueLinkTypes: Schema.Array(LinkType) })

export const linkTickets = Effect.fnUntraced(function* (
  session: Session,
  from: string,
  relation: string,
  to: string
): Effect.fn.Return<void, TrackerFailed> {
  const { issueLinkTypes: types } = yield* session.json({ path: "/issueLinkType", about: "its link types" }, LinkTypes)
  const forward = types.find(({ name, outward }) => sameName(name, relation) || sameName(outward, relation))
  const type = forward ?? types.find(({ inward }) => sameName(inward, relation))
  if (type === undefined) {
    const known = [...new Set(types.flatMap(({ inward, outward }) => [outward, inward]))]
    return yield* invalid(`Jira has no link type "${headline(relation)}". ${suggestName(relation, known)}`)
  }

  const source = yield* readTicket(session, forward ? from : to)
  const target = yield* readTicket(session, forward ? to : from)
  const isMutual = type.inward === type.outward
  if (source.links.some((it) => it.type === type.name && it.key === target.key && (it.outward || isMutual))) return
  // Against all appearances, it is `inwardIssue` that blocks `outwardIssue`.
  const body = { type: { name: type.name }, inwardIssue: { key: source.key }, outwardIssue: { key: target.key } }
  yield* session.send({ method: "POST", path: "/issueLink", body, about: `the link from ${from} to ${to}` })
})

export const readWebLinks = (session: Session, key: string): Call<ReadonlyArray<WebLink>> =>
  Effect.map(session.json(toTicket(key, "/remotelink"), Schema.Array(Schema.Struct({ object: WebLink }))), (links) =>
    links.map(({ object }) => object)
  )

export const addWebLink = Effect.fnUntraced(function* (
  session: Session,
  key: string,
  { title, url }: WebLink
): Effect.fn.Return<void, TrackerFailed> {
  if ((yield* readWebLinks(session, key)).some((link) => link.url === url)) return
  // Jira keeps one link for each `globalId`, even when two arrive at once.
  const globalId = `rick:${hash("sha256", url)}`
  const body = { globalId, object: { url, title: oneLine(title) || oneLine(url) } }
  yield* session.send({ ...toTicket(key, "/remotelink"), method: "POST", body })
})
