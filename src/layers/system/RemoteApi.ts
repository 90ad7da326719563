/** The operations, sent to the server. It is looked up for every call, since it may have moved or gone since the last. */
import { Effect, Layer, Schedule, Stream } from "effect"
import { HttpClient, HttpClientRequest } from "effect/http"
import { RpcClient, type RpcClientError, RpcSchema, RpcSerialization } from "effect/rpc"
import { randomUUID } from "node:crypto"
import { RunApi } from "../../domain/api/runs.ts"
import { Refused, type RickError, ServerUnavailable } from "../../domain/errors.ts"
import { LIMITS, pastLimit } from "../../domain/limits.ts"
import { Api } from "../../services/system/Api.ts"
import { Daemon } from "../../services/system/Daemon.ts"

type Failure = RickError | RpcClientError.RpcClientError

const explain = (error: Failure): RickError =>
  error._tag === "RpcClientError"
    ? new ServerUnavailable({
        message: `The connection to the server failed (${error.message}). Try again, or restart it with \`rick stop\`.`
      })
    : error

/** The client and `Api` both derive from `RunApi`, so they agree on every operation's types. */
const untyped = <A>(client: object, name: string): ((payload: object) => A) => Reflect.get(client, name)

const make = Effect.gen(function* () {
  const daemon = yield* Daemon
  const http = yield* HttpClient.HttpClient

  const connect = Effect.gen(function* () {
    const { token, url } = yield* daemon.reach
    const client = http.pipe(
      HttpClient.mapRequest((request) =>
        request.pipe(HttpClientRequest.prependUrl(`${url}/rpc`), HttpClientRequest.bearerToken(token))
      ),
      HttpClient.filterStatusOk
    )
    const protocol = yield* Effect.provideService(
      RpcClient.makeProtocolHttp(client),
      RpcSerialization.RpcSerialization,
      RpcSerialization.ndjson
    )
    return yield* Effect.provideService(RpcClient.make(RunApi, { disableTracing: true }), RpcClient.Protocol, protocol)
  })

  /** Sending again is safe: reads change nothing, and commands carry an id. */
  const call = <A>(
    send: (client: Effect.Success<typeof connect>) => Effect.Effect<A, Failure>
  ): Effect.Effect<A, RickError> =>
    Effect.scoped(Effect.flatMap(connect, send)).pipe(
      Effect.retry({
        while: (error) => error._tag === "RpcClientError",
        times: 2,
        schedule: Schedule.spaced("200 millis")
      }),
      Effect.mapError(explain)
    )

  const operations = [...RunApi.requests].map(([name, rpc]) => {
    const isCommand = "command_id" in rpc.payloadSchema.fields
    const stream = (payload: object): Stream.Stream<unknown, RickError> =>
      Stream.mapError(
        Stream.unwrap(Effect.map(connect, (client) => untyped<Stream.Stream<unknown, Failure>>(client, name)(payload))),
        explain
      )
    const effect = (payload: { readonly command_id?: string }): Effect.Effect<unknown, RickError> =>
      Effect.suspend(() => {
        if (Buffer.byteLength(JSON.stringify(payload)) > LIMITS.request.most)
          return new Refused({ message: pastLimit("The request", LIMITS.request) })
        const sent = isCommand ? { ...payload, command_id: payload.command_id ?? randomUUID() } : payload
        return call((client) => untyped<Effect.Effect<unknown, Failure>>(client, name)(sent))
      })
    return [name, RpcSchema.isStreamSchema(rpc.successSchema) ? stream : effect]
  })
  return Api.of(Object.fromEntries(operations))
})

export const layer: Layer.Layer<Api, never, Daemon | HttpClient.HttpClient> = Layer.effect(Api, make)
