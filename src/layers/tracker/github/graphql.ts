/** A query to GitHub's GraphQL API, which fails as a REST call does. */
import { Clock, Effect, Schema } from "effect"
import { TrackerFailed } from "../../../domain/tracker/failure.ts"
import { type Api, decode, type Http, refusal, type Request } from "../http.ts"

const Errors = Schema.Struct({
  errors: Schema.optionalKey(Schema.Array(Schema.Struct({ type: Schema.optionalKey(Schema.String) })))
})

/** Errors arrive with status 200. This is the status that REST gives for each. One with no type is most often a timeout. */
const STATUSES: Readonly<Record<string, number>> = { NOT_FOUND: 404, FORBIDDEN: 403, INSUFFICIENT_SCOPES: 403, "": 502 }

type Ask = <A>(query: string, variables: object, data: Schema.Decoder<A>) => Effect.Effect<A, TrackerFailed>

export const askGraphql = (http: Http, api: Api, about: string): Ask =>
  Effect.fnUntraced(function* <A>(query: string, variables: object, data: Schema.Decoder<A>) {
    const request: Request = {
      method: "POST",
      path: `${api.url.replace(/\/api\/v3$/, "/api")}/graphql`,
      body: { query, variables },
      reads: true,
      about
    }
    const answer = yield* http.text(api, request)
    const [error] = (yield* decode(api, answer, Errors)).body.errors ?? []
    if (error === undefined) return (yield* decode(api, answer, Schema.Struct({ data }))).body.data
    if (!error.type?.startsWith("RATE_LIMIT"))
      return yield* refusal(api, request, { ...answer, status: STATUSES[error.type ?? ""] ?? 422 })
    const reset = Number(answer.headers["x-ratelimit-reset"]) * 1000
    const until = new Date(reset || (yield* Clock.currentTimeMillis) + 60_000).toISOString()
    const message = `GitHub is limiting requests. Try again after ${until}.`
    return yield* new TrackerFailed({ kind: "limited", message, until })
  })
