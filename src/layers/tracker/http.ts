/** How Rick talks to Jira, Confluence and GitHub: deadlines, retries, rate limits, redirects, ETags, paging, and failures that the user can act on. */
import { Clock, Context, Duration, Effect, Option, Random, Schema, Semaphore } from "effect"
import { FetchHttpClient, HttpClient, HttpClientRequest } from "effect/http"
import { redact, REDACTED } from "../../domain/capture/redact.ts"
import { headline } from "../../domain/text.ts"
import { type Call, TrackerFailed } from "../../domain/tracker/failure.ts"

type Headers = Readonly<Record<string, string | undefined>>

/** A service, with the credentials as they are now. */
export interface Api {
  /** Such as `Jira`. */
  readonly title: string
  /** What paths are added to. It has no trailing slash. */
  readonly url: string
  /** Sent only to the origin of `url`. */
  readonly headers: Readonly<Record<string, string>>
  /** Cut from whatever the service says. */
  readonly secrets: ReadonlyArray<string>
  /** The variables to name in advice. */
  readonly settings: { readonly url: string; readonly token: string }
}

export interface Request {
  readonly method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE"
  /** An encoded path from the API's URL, or a whole URL on the same origin, such as a link to the next page. */
  readonly path: string
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>
  /** Sent as JSON. */
  readonly body?: unknown
  readonly headers?: Readonly<Record<string, string>>
  /** It changes nothing whatever its method, so it may be sent again. */
  readonly reads?: boolean
  /** Statuses that the caller takes as answers, and not as failures. */
  readonly tolerate?: ReadonlyArray<number>
  /** What it asks for, to be named in a failure, such as `ticket ABC-1`. */
  readonly about?: string
}

export interface Answer<A> {
  readonly status: number
  /** With names in lower case. */
  readonly headers: Headers
  readonly body: A
}

export interface Http {
  text(api: Api, request: Request): Call<Answer<string>>
  json<A>(api: Api, request: Request, schema: Schema.Decoder<A>): Call<Answer<A>>
}

/** In milliseconds. A rate limit is waited out for at least `floor`, and reported if it lasts over `longest`. */
export const Pace = Context.Reference("rick/tracker/Pace", {
  defaultValue: () => ({ deadline: 30_000, backoff: 400, floor: 1000, longest: 15_000 })
})

const AT_ONCE = 6
const RETRIES = 3
const REDIRECTS = 5
const PAGES = 500
const CACHED_ANSWERS = 500
const CACHED_CHARACTERS = 8_000_000

const who = (api: Api): string => `${api.title} at ${URL.parse(api.url)?.host}`
const isRead = (request: Request): boolean => request.reads ?? (request.method ?? "GET") === "GET"
const tryAgain = (request: Request): string =>
  isRead(request) ? "Try again later." : "The change may have been made, so look before you try again."

const decodeJson = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.Unknown))

/** Each service nests its complaints differently, under much the same names. Jira's `errors` has one for each field. */
const sentencesIn = (said: unknown): ReadonlyArray<string> => {
  if (typeof said === "string") return [said]
  if (Array.isArray(said)) return said.flatMap(sentencesIn)
  if (typeof said !== "object" || said === null) return []
  return Object.entries(said).flatMap(([name, value]: [string, unknown]) => {
    if (name === "errors" && typeof value === "object" && value !== null && !Array.isArray(value))
      return Object.entries(value).map(([field, text]) => `${field}: ${sentencesIn(text).join(" ")}`)
    return /^(message|errorMessages?|errors?|title|detail|field)$/.test(name) ? sentencesIn(value) : []
  })
}

/** What the service said was wrong, on one line and without secrets. A proxy's HTML page says nothing of use. */
export const complaintIn = (api: Api, body: string): string => {
  const said = Option.match(decodeJson(body), {
    onNone: () => (body.trimStart().startsWith("<") ? "" : body),
    onSome: (json) => sentencesIn(json).join("; ")
  })
  const clean = api.secrets.reduce((text, secret) => (secret ? text.replaceAll(secret, REDACTED) : text), said)
  return headline(redact(clean).replace(/\s+/g, " "), 500)
}

/** The failure that an answer stands for. */
export const refusal = (api: Api, request: Request, { body, status }: Answer<string>): TrackerFailed => {
  // A refusal of a token may quote a part of it.
  const complaint = status === 401 ? "" : complaintIn(api, body)
  const what = `${who(api)} answered ${status}${request.about ? ` for ${request.about}` : ""}${complaint && ` (${complaint})`}.`
  const failed = (kind: TrackerFailed["kind"], advice: string): TrackerFailed =>
    new TrackerFailed({ kind, message: `${what} ${advice}` })
  const { token, url } = api.settings
  if (status < 400) return failed("invalid", `It has moved, or wants a browser to sign in. Check ${url} and ${token}.`)
  if (status === 401) return failed("auth", `The token is wrong or has expired. Check ${token}.`)
  if (status === 403) return failed("auth", `Give the account that permission, or change ${token}.`)
  if (status === 404 || status === 410)
    return failed("missing", `Check that it exists at ${url}, and that the account of ${token} can see it.`)
  if (status === 409 || status === 412) return failed("conflict", "Someone else changed it first. Try again.")
  if (status >= 500 || status === 408) return failed("transient", tryAgain(request))
  return failed("invalid", "Correct that and try again.")
}

/** How long a rate limit has left to run, in milliseconds, if the answer is one. */
const limitIn = ({ body, headers, status }: Answer<string>, now: number): number | undefined => {
  if (status !== 429 && status !== 403) return undefined
  const moment = (text: string | undefined, from: number): number =>
    text && /^[\d.]+$/.test(text) ? from + Number(text) * 1000 : Date.parse(text ?? "")
  const spent = headers["x-ratelimit-remaining"] === "0"
  const until = [moment(headers["retry-after"], now), spent ? moment(headers["x-ratelimit-reset"], 0) : NaN].find(
    Number.isFinite
  )
  if (until !== undefined) return Math.min(until - now, Duration.toMillis("1 day"))
  // GitHub asks for a minute where it names no time.
  if (/rate limit/i.test(body) && status === 403) return 60_000
  return status === 429 ? 0 : undefined
}

const pause = (millis: number): Effect.Effect<void> =>
  Effect.flatMap(Random.nextBetween(1, 1.3), (jitter) => Effect.sleep(millis * jitter))

/** The libraries' own messages are never passed on: they quote URLs and headers, which may hold a token. */
const exchange = Effect.fnUntraced(
  function* (api: Api, request: Request, start: URL, etag: string | undefined) {
    const client = yield* HttpClient.HttpClient
    let url = start
    let trusted = true
    for (let hop = 0; ; hop++) {
      trusted &&= url.origin === start.origin
      const bare = HttpClientRequest.make(request.method ?? "GET")(url.href, {
        headers: {
          accept: "application/json",
          "user-agent": "rick",
          ...(trusted && { ...api.headers, ...request.headers, ...(etag && { "if-none-match": etag }) })
        }
      })
      const response = yield* client.execute(
        request.body === undefined ? bare : HttpClientRequest.bodyJsonUnsafe(bare, request.body)
      )
      const { headers, status } = response
      const answer: Answer<string> = { status, headers, body: yield* response.text }
      const next = headers["location"] === undefined ? null : URL.parse(headers["location"], url.href)
      // Only 307 and 308 promise that nothing was done, and a body is for the origin that the user chose.
      const follows =
        (request.method ?? "GET") === "GET"
          ? [301, 302, 303, 307, 308].includes(status)
          : [307, 308].includes(status) && next?.origin === start.origin
      if (!follows || !next?.protocol.startsWith("http") || hop === REDIRECTS) return answer
      url = next
    }
  },
  Effect.provide(FetchHttpClient.layer),
  Effect.provideService(FetchHttpClient.RequestInit, { redirect: "manual" }),
  Effect.provideService(HttpClient.TracerPropagationEnabled, false)
)

const urlOf = (api: Api, { path, query = {} }: Request): Call<URL> => {
  const url = URL.parse(path.startsWith("/") ? api.url + path : path)
  if (url === null || url.origin !== URL.parse(api.url)?.origin) {
    const message = `${who(api)} points to another site, which gets no token. Check ${api.settings.url}.`
    return Effect.fail(new TrackerFailed({ kind: "invalid", message }))
  }
  for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, String(value))
  return Effect.succeed(url)
}

/** Decodes the JSON of an answer that was taken as text. */
export const decode = <A>(api: Api, answer: Answer<string>, schema: Schema.Decoder<A>): Call<Answer<A>> =>
  Schema.decodeUnknownEffect(Schema.fromJsonString(schema))(answer.body).pipe(
    Effect.map((body) => ({ ...answer, body })),
    Effect.mapError(() => {
      const message = `${who(api)} gave an answer that Rick cannot read. Check ${api.settings.url}.`
      return new TrackerFailed({ kind: "transient", message })
    })
  )

/** One for each service, which then has its own cache and its own share of connections. */
export const makeHttp: Effect.Effect<Http> = Effect.sync(() => {
  const turns = Semaphore.makeUnsafe(AT_ONCE)
  const cache = new Map<string, Answer<string>>()

  const remember = (key: string, answer: Answer<string>): void => {
    cache.delete(key)
    cache.set(key, answer)
    let characters = [...cache.values()].reduce((sum, { body }) => sum + body.length, 0)
    for (const [oldest, { body }] of cache) {
      if (cache.size <= CACHED_ANSWERS && characters <= CACHED_CHARACTERS) break
      cache.delete(oldest)
      characters -= body.length
    }
  }

  const once = Effect.fnUntraced(function* (api: Api, request: Request, url: URL, deadline: number) {
    const key = (request.method ?? "GET") === "GET" && JSON.stringify([url, api.headers, request.headers])
    const known = key ? cache.get(key) : undefined
    const fresh = yield* exchange(api, request, url, known?.headers["etag"]).pipe(
      Effect.orElseSucceed(() => `cannot be reached. Check the network and ${api.settings.url}.`),
      Effect.timeoutOrElse({
        duration: deadline,
        orElse: () => Effect.succeed(`did not answer in ${Duration.format(Duration.millis(deadline))}.`)
      })
    )
    if (typeof fresh === "string") return fresh
    // The body may be the same while a later page has appeared, so the newer headers win.
    const answer = known && fresh.status === 304 ? { ...known, headers: { ...known.headers, ...fresh.headers } } : fresh
    if (key && answer.status === 200 && answer.headers["etag"]) remember(key, answer)
    return answer
  }, turns.withPermit)

  const text = Effect.fnUntraced(function* (
    api: Api,
    request: Request
  ): Effect.fn.Return<Answer<string>, TrackerFailed> {
    const pace = yield* Pace
    const url = yield* urlOf(api, request)
    for (let attempt = 0; ; attempt++) {
      const answer = yield* once(api, request, url, pace.deadline)
      const now = yield* Clock.currentTimeMillis
      const limit = typeof answer === "string" ? undefined : limitIn(answer, now)
      if (limit !== undefined) {
        const wait = Math.max(limit, pace.floor * 2 ** attempt)
        if (wait > pace.longest || attempt >= RETRIES) {
          const until = new Date(now + wait).toISOString()
          const message = `${who(api)} is limiting requests. Try again after ${until}.`
          return yield* new TrackerFailed({ kind: "limited", message, until })
        }
        yield* pause(wait)
        continue
      }
      if (typeof answer !== "string" && (answer.status < 300 || request.tolerate?.includes(answer.status)))
        return answer
      const failure =
        typeof answer === "string"
          ? new TrackerFailed({ kind: "transient", message: `${who(api)} ${answer} ${tryAgain(request)}` })
          : refusal(api, request, answer)
      if (failure.kind !== "transient" || !isRead(request) || attempt >= RETRIES) return yield* failure
      yield* pause(pace.backoff * 2 ** attempt)
    }
  })

  return { text, json: (api, request, schema) => Effect.flatMap(text(api, request), (it) => decode(api, it, schema)) }
})

export interface Page<A, Cursor> {
  readonly items: ReadonlyArray<A>
  /** Absent on the last page. */
  readonly next: Cursor | undefined
}

/** The items of every page, from the cursor `first` on. */
export const allPages = Effect.fnUntraced(function* <A, Cursor>(
  api: Api,
  first: Cursor,
  page: (cursor: Cursor) => Call<Page<A, Cursor>>
): Effect.fn.Return<ReadonlyArray<A>, TrackerFailed> {
  const pages: Array<ReadonlyArray<A>> = []
  const seen = new Set<string | undefined>()
  for (let cursor = first; !seen.has(JSON.stringify(cursor)) && seen.size < PAGES;) {
    seen.add(JSON.stringify(cursor))
    const { items, next } = yield* page(cursor)
    pages.push(items)
    if (next === undefined) return pages.flat()
    cursor = next
  }
  const message = `${who(api)} gave ${seen.size} pages with no end in sight. Ask for less.`
  return yield* new TrackerFailed({ kind: "invalid", message })
})

/** The URL of the next page, from a `Link` header. */
export const nextLink = (headers: Headers): string | undefined =>
  /<([^>]+)>;\s*rel="next"/.exec(headers["link"] ?? "")?.[1]
