/** Confluence Cloud and Data Center, over their REST APIs. */
import { Effect, Layer, Result } from "effect"
import { redact } from "../../domain/capture/redact.ts"
import { headline } from "../../domain/text.ts"
import { type Call, TrackerFailed } from "../../domain/tracker/failure.ts"
import type { Settings } from "../../services/system/Settings.ts"
import { Confluence, type Page } from "../../services/tracker/Confluence.ts"
import { makeSite, proveToken, type Site } from "./atlassian.ts"
import { readAddress } from "./confluence/address.ts"
import { Content, EDITIONS, Versioned } from "./confluence/editions.ts"
import { makeHttp, type Request } from "./http.ts"

const SAVES = 5
/** A write is repeated soon after it was cut short, so few others can have saved in between. */
const VERSIONS_SEARCHED = 5

const at = (site: Site, id: string): Request => ({ path: `${EDITIONS[site.edition].pages}/${id}`, about: `page ${id}` })

const pageOf = (site: Site, { _links, body, id, title, version }: Content): Page => ({
  id,
  url:
    site.web +
    EDITIONS[site.edition].web +
    (_links?.webui?.startsWith("/") ? _links.webui : `/pages/viewpage.action?pageId=${id}`),
  title,
  version: version.number,
  storage: body.storage.value
})

/** Saving sets the status to `current`, which would publish a draft or bring back an archived page. */
const checkCurrent = ({ id, status }: Content): Call<void> =>
  status === "current"
    ? Effect.void
    : new TrackerFailed({
        kind: "invalid",
        message: `Page ${id} has the status ${status}. Publish or restore it first.`
      })

const make = Effect.gen(function* () {
  const http = yield* makeHttp
  const findSite = yield* makeSite("confluence", http)

  const idOf = Effect.fnUntraced(function* (site: Site, typed: string) {
    const address = yield* Effect.fromResult(
      Result.mapError(readAddress(site, typed), (message) => new TrackerFailed({ kind: "invalid", message }))
    )
    if ("id" in address) return address.id
    const id = yield* EDITIONS[site.edition].idOf(http, site, address)
    if (id !== undefined) return id
    const name = headline(redact(`"${address.title}" in the space ${address.space}`), 200)
    const message = `Confluence shows this account no page ${name}. If it was renamed, copy its URL again.`
    return yield* new TrackerFailed({ kind: "missing", message })
  })

  const read = Effect.fnUntraced(function* (site: Site, id: string) {
    const { body } = yield* http.json(site, { ...at(site, id), query: EDITIONS[site.edition].latest }, Content)
    if (body.status === "trashed")
      return yield* new TrackerFailed({ kind: "missing", message: `Page ${id} is in the trash. Restore it first.` })
    if ((body.type ?? "page") !== "page")
      return yield* new TrackerFailed({ kind: "invalid", message: `${id} is a ${body.type}. Name a page.` })
    return body
  })

  /** A bad token may be served as a stranger, so a refusal is believed only once the token is known to be good. */
  const withPage = <A, E>(
    typed: string,
    use: (site: Site, content: Content) => Effect.Effect<A, E | TrackerFailed>
  ): Effect.Effect<A, E | TrackerFailed> =>
    Effect.flatMap(findSite, (site) =>
      idOf(site, typed).pipe(
        Effect.flatMap((id) => read(site, id)),
        Effect.flatMap((content) => use(site, content)),
        Effect.tapError((error) =>
          error instanceof TrackerFailed && (error.kind === "missing" || error.kind === "auth")
            ? proveToken("confluence", http, site)
            : Effect.void
        )
      )
    )

  const bears = Effect.fnUntraced(function* (site: Site, { id, version }: Content, mark: string) {
    if (version.message?.includes(mark)) return true
    // The first version is never an edit.
    const length = Math.min(VERSIONS_SEARCHED - 1, version.number - 2)
    const comments = yield* Effect.forEach(
      Array.from({ length }, (_, back) => EDITIONS[site.edition].earlier(version.number - 1 - back)),
      (query) =>
        http.json(site, { ...at(site, id), query }, Versioned).pipe(
          Effect.map(({ body }) => body.version.message),
          // People can delete old versions.
          Effect.catchIf(
            ({ kind }) => kind === "missing",
            () => Effect.undefined
          )
        ),
      { concurrency: "unbounded" }
    )
    return comments.some((comment) => comment?.includes(mark))
  })

  const save = (site: Site, { id, title, version }: Content, storage: string, mark: string): Call<unknown> =>
    http.text(site, {
      ...at(site, id),
      method: "PUT",
      body: {
        id,
        title,
        status: "current",
        version: { number: version.number + 1, message: `Edited by Rick (${mark})` },
        ...EDITIONS[site.edition].holding(storage)
      }
    })

  return Confluence.of({
    page: (typed) => withPage(typed, (site, content) => Effect.succeed(pageOf(site, content))),

    checkEditable: (typed) =>
      withPage(
        typed,
        Effect.fnUntraced(function* (site, content) {
          yield* checkCurrent(content)
          const { id, operations = [] } = content
          const allowed = "results" in operations ? operations.results : operations
          if (allowed.some(({ operation }) => operation === "update")) return
          // Whoever has read the page may at least do that, so an empty list means that the site does not say.
          if (allowed.length === 0) return yield* proveToken("confluence", http, site)
          const message = `The account may read page ${id}, but not edit it. Give it that permission, or change ${site.settings.token}.`
          return yield* new TrackerFailed({ kind: "auth", message })
        })
      ),

    edit: (typed, mark, change) =>
      withPage(
        typed,
        Effect.fnUntraced(function* (site, first) {
          let content = first
          let failure: TrackerFailed | undefined
          for (let saves = 0; !(yield* bears(site, content, mark)); saves++) {
            if (failure && (failure.kind !== "conflict" || saves === SAVES)) return yield* failure
            yield* checkCurrent(content)
            const storage = yield* change(content.body.storage.value)
            if (storage === content.body.storage.value) break
            const saved = yield* Effect.result(save(site, content, storage, mark))
            if (Result.isSuccess(saved))
              return { ...pageOf(site, content), storage, version: content.version.number + 1 }
            failure = saved.failure
            // A save whose answer was lost may have happened, which the mark will show.
            if (failure.kind !== "conflict" && failure.kind !== "transient") return yield* failure
            content = yield* read(site, content.id)
          }
          return pageOf(site, content)
        })
      )
  })
})

export const layer: Layer.Layer<Confluence, never, Settings> = Layer.effect(Confluence, make)
