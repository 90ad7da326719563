/** One exchange with a provider's server: its address and key, a deadline, and failures that the user can act on. */
import * as OpenAiClient from "@effect/ai-openai-compat/OpenAiClient"
import { Duration, Effect, Option, Redacted, Schedule, Schema } from "effect"
import type { AiError } from "effect/ai"
import { FetchHttpClient, HttpClient, type HttpClientError, type HttpClientResponse } from "effect/http"
import { redact, REDACTED } from "../../domain/capture/redact.ts"
import { keyIn, missingKey, ProviderFailed } from "../../domain/memory/provider.ts"
import { headline } from "../../domain/text.ts"
import type { Settings } from "../../services/system/Settings.ts"
import type { Chosen, Server } from "./providers.ts"

export interface Connection {
  readonly url: string
  readonly key: string | undefined
  readonly http: HttpClient.HttpClient
}

export type SendError = AiError.AiError | HttpClientError.HttpClientError | Schema.SchemaError

/** The server refused the request for its size, and may take a smaller one. */
export class TooLarge extends Schema.TaggedError<TooLarge>()("TooLarge", { message: Schema.String }) {}

/** Every provider words it differently, and none has a code for it. */
const TOO_LARGE = /too (large|long|many)|maximum|max allowed|at most|exceed|context length/i

/** Only a short wait that the server asks for is taken here. The queue retries everything else, later. */
const whenAsked = Schedule.recurs(2).pipe(
  Schedule.setInputType<HttpClientResponse.HttpClientResponse | HttpClientError.HttpClientError>(),
  Schedule.while(({ input }) => "headers" in input && input.headers["retry-after"] !== undefined),
  Schedule.while(HttpClient.retryAfterAtMost("10 seconds"))
)

export const openAiClient = ({ http, key, url }: Connection, path = ""): Effect.Effect<OpenAiClient.Service> =>
  Effect.provideService(
    OpenAiClient.make({ apiUrl: url + path, apiKey: key === undefined ? undefined : Redacted.make(key) }),
    HttpClient.HttpClient,
    http
  )

type Outcome = { readonly status: number; readonly body: string } | "unreachable" | "unreadable"

const outcomeOf = Effect.fnUntraced(function* (error: SendError): Effect.fn.Return<Outcome> {
  if (error._tag === "SchemaError") return "unreadable"
  const { reason } = error
  if (reason._tag === "StatusCodeError")
    return { status: reason.response.status, body: yield* Effect.orElseSucceed(reason.response.text, () => "") }
  if ("http" in reason && reason.http?.response)
    return { status: reason.http.response.status, body: reason.http.body ?? "" }
  return reason._tag === "TransportError" || reason._tag === "NetworkError" ? "unreachable" : "unreadable"
})

const Said = Schema.Struct({ message: Schema.String })
const decodeComplaint = Schema.decodeUnknownOption(
  Schema.fromJsonString(Schema.Union([Schema.Struct({ error: Said }), Said, Schema.Struct({ detail: Schema.String })]))
)
const complaintIn = (body: string): string =>
  // Google's chat completions put the error in a list.
  Option.match(decodeComplaint(body.replace(/^\s*\[(.*)\]\s*$/s, "$1")), {
    onNone: () => body.replace(/\s+/g, " "),
    onSome: (said) => ("error" in said ? said.error.message : "detail" in said ? said.detail : said.message)
  })

const adviceFor = (status: number, { chosenBy, model, server }: Chosen<{ server: Server }>): string => {
  if (status === 401 || status === 403)
    return server.key === undefined
      ? `For a server that needs a key, set OPENAI_API_KEY and use ${chosenBy ? `the provider openai for ${chosenBy}` : "`rick init --provider openai --provider-url URL`"}.`
      : `Check ${server.key}.`
  if (status === 402 || status === 429) return "Try again later, or check the account's limits and balance."
  if (status >= 500) return "Try again later."
  return `Check the URL and the model "${model}", which ${chosenBy ?? "`rick init`"} can change.`
}

/** The libraries' own messages are never passed on: they quote URLs and headers, which may hold a key. */
const explain = (
  outcome: Outcome,
  api: Chosen<{ server: Server }>,
  who: string,
  key: string | undefined
): ProviderFailed | TooLarge => {
  if (outcome === "unreachable")
    return new ProviderFailed({ message: `${who} cannot be reached. Check that it is up, and the network.` })
  if (outcome === "unreadable")
    return new ProviderFailed({ message: `${who} gave an answer that Rick cannot read. Check the provider's URL.` })

  const { body } = outcome
  const complaint = complaintIn(body)
  // Google refuses a key with a 400.
  const status = outcome.status === 400 && /API key/i.test(complaint) ? 401 : outcome.status
  // A refusal of a key tends to quote a part of it.
  const quoted = status === 401 ? "" : headline(redact(key ? complaint.replaceAll(key, REDACTED) : complaint), 300)
  const message = `${who} answered ${outcome.status}${quoted && ` (${quoted})`}. ${adviceFor(status, api)}`
  // llama.cpp calls an oversized input a 500.
  const tooLarge = status === 413 || ([400, 422, 500].includes(status) && TOO_LARGE.test(complaint))
  return tooLarge ? new TooLarge({ message }) : new ProviderFailed({ message })
}

export const exchange = Effect.fnUntraced(
  function* <A>(
    api: Chosen<{ server: Server }>,
    settings: Settings["Service"],
    deadline: Duration.Duration,
    send: (connection: Connection) => Effect.Effect<A, SendError>
  ): Effect.fn.Return<A, ProviderFailed | TooLarge, HttpClient.HttpClient> {
    const { server } = api
    const variables = yield* Effect.mapError(settings.variables, ({ message }) => new ProviderFailed({ message }))
    const key = server.key === undefined ? undefined : keyIn(variables, server.key)
    if (server.key !== undefined && key === undefined)
      return yield* new ProviderFailed({ message: missingKey(server.key) })

    const url = api.url || (server.urlVariable && variables[server.urlVariable]?.trim()) || server.url || ""
    const host = URL.parse(url)?.host
    if (!host) {
      const source = api.url === undefined && server.urlVariable ? server.urlVariable : "`rick init --provider-url`"
      return yield* new ProviderFailed({ message: `${server.title} has no valid URL. Give one with ${source}.` })
    }

    const who = `${server.title} at ${host}`
    const http = HttpClient.retryTransient(yield* HttpClient.HttpClient, {
      retryOn: "response-only",
      schedule: whenAsked
    })
    return yield* send({ url: url.replace(/\/+$/, ""), key, http }).pipe(
      Effect.catch((error) => Effect.flatMap(outcomeOf(error), (it) => Effect.fail(explain(it, api, who, key)))),
      Effect.timeoutOrElse({
        duration: deadline,
        orElse: () =>
          new ProviderFailed({ message: `${who} did not answer in ${Duration.format(deadline)}. Try again later.` })
      })
    )
  },
  Effect.provide(FetchHttpClient.layer),
  // A redirect would carry the text, and a key in any header but Authorization, to a host that the user did not choose.
  Effect.provideService(FetchHttpClient.RequestInit, { redirect: "manual" }),
  Effect.provideService(HttpClient.TracerPropagationEnabled, false)
)
