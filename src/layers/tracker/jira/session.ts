/** A Jira site whose token has been proved, and the checks on what goes into its paths. */
import { Effect, Schema } from "effect"
import { headline, suggest } from "../../../domain/text.ts"
import { type Call, TrackerFailed } from "../../../domain/tracker/failure.ts"
import type { Settings } from "../../../services/system/Settings.ts"
import { makeSite, proveToken, type Site } from "../atlassian.ts"
import { allPages, makeHttp, type Request } from "../http.ts"
import { type Edition, EDITIONS } from "./editions.ts"

export const FieldType = Schema.Struct({
  type: Schema.optional(Schema.String),
  items: Schema.optional(Schema.String),
  system: Schema.optional(Schema.String),
  custom: Schema.optional(Schema.String)
})
export const SiteFields = Schema.Array(
  Schema.Struct({ id: Schema.String, name: Schema.String, schema: Schema.optional(FieldType) })
)

/** Paths are from the API's root. */
export interface Session {
  readonly site: Site
  readonly edition: Edition
  /** The ids of Data Center's Epic Link and Epic Name. */
  readonly epic: { readonly link?: string | undefined; readonly name?: string | undefined }
  /** Fails if the token no longer counts, which would explain finding nothing. */
  readonly prove: Call<void>
  json<A>(request: Request, schema: Schema.Decoder<A>): Call<A>
  /** As `json`, but absent where there is no such thing. */
  lookUp<A>(request: Request, schema: Schema.Decoder<A>): Call<A | undefined>
  send(request: Request): Call<void>
}

export const invalid = (message: string): Call<never> => Effect.fail(new TrackerFailed({ kind: "invalid", message }))

export const sameName = (a: string, b: string): boolean => a.trim().toLowerCase() === b.trim().toLowerCase()

/** Names are matched in any case, so they are compared in one. */
export const suggestName = (typed: string, known: ReadonlyArray<string>): string =>
  suggest(
    typed,
    known.map((name) => name.toLowerCase())
  )

/** What passes is safe in a path and in JQL. */
const shaped =
  (shape: RegExp, what: string) =>
  (text: string): Call<string> => {
    const clean = text.trim().toUpperCase()
    return shape.test(clean) ? Effect.succeed(clean) : invalid(`"${headline(text)}" is not ${what}.`)
  }
export const ticketKey = shaped(/^[A-Z][A-Z0-9_]*-\d+$/, "a Jira ticket's key. Give one such as ABC-12")
export const projectKey = shaped(/^[A-Z][A-Z0-9_]*$/, "a Jira project's key. Give one such as ABC")
export const linkId = shaped(/^\d+$/, "a Jira link's id. Read the ticket to see the ids of its links")

/** A request to a ticket, or to the `part` of it. */
export const toTicket = (key: string, part = ""): Request => ({ path: `/issue/${key}${part}`, about: `ticket ${key}` })

/** Every item of a list that is paged by offset, under whichever name the edition gives it. */
export const listOf = <A>(session: Session, request: Request, item: Schema.Decoder<A>): Call<ReadonlyArray<A>> => {
  const items = Schema.optional(Schema.Array(item))
  const Listed = Schema.Struct({
    total: Schema.Finite,
    comments: items,
    issueTypes: items,
    fields: items,
    values: items
  })
  return allPages(session.site, 0, (startAt) =>
    Effect.map(session.json({ ...request, query: { ...request.query, startAt, maxResults: 100 } }, Listed), (page) => {
      const items = page.comments ?? page.issueTypes ?? page.fields ?? page.values ?? []
      const next = startAt + items.length
      return { items, next: items.length > 0 && next < page.total ? next : undefined }
    })
  )
}

export type WithSession = <A>(use: (session: Session) => Call<A>) => Call<A>

/** Jira serves a bad token as a stranger, so the token is proved before its first use, and again after any refusal. */
export const makeSessions: Effect.Effect<WithSession, never, Settings> = Effect.gen(function* () {
  const http = yield* makeHttp
  const currentSite = yield* makeSite("jira", http)
  let last: Session | undefined

  const open = Effect.fnUntraced(function* (site: Site): Effect.fn.Return<Session, TrackerFailed> {
    const edition = EDITIONS[site.edition]
    const rooted = (request: Request): Request => ({ ...request, path: edition.api + request.path })
    const json: Session["json"] = (request, schema) =>
      Effect.map(http.json(site, rooted(request), schema), ({ body }) => body)
    const prove = proveToken("jira", http, site)
    yield* prove
    const fields = edition.hasEpicFields ? yield* json({ path: "/field" }, SiteFields) : []
    const idOf = (kind: string): string | undefined => fields.find(({ schema }) => schema?.custom?.endsWith(kind))?.id
    return {
      site,
      edition,
      epic: { link: idOf(":gh-epic-link"), name: idOf(":gh-epic-label") },
      prove,
      json,
      lookUp: (request, schema) =>
        Effect.catch(json(request, schema), (failure) =>
          // Data Center answers 403 for a ticket that the account may not see.
          failure.kind === "missing" || failure.kind === "auth" ? Effect.succeed(undefined) : Effect.fail(failure)
        ),
      send: (request) => Effect.asVoid(http.text(site, rooted(request)))
    }
  })

  return Effect.fnUntraced(function* <A>(use: (session: Session) => Call<A>): Effect.fn.Return<A, TrackerFailed> {
    const site = yield* currentSite
    const session = last && JSON.stringify(last.site) === JSON.stringify(site) ? last : yield* open(site)
    last = session
    return yield* Effect.tapError(use(session), ({ kind }) =>
      kind === "missing" || kind === "invalid" || kind === "auth" ? session.prove : Effect.void
    )
  })
})
