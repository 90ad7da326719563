/** The operations, sent to the server. It is looked up for every call, since it may have moved or gone since the last. */
import { Effect, Layer, Schedule, Stream } from "effect"
import { HttpClient, HttpClientRequest } from "effect/http"
import { RpcClient, type RpcClientError, RpcSerialization } from "effect/rpc"
import { randomUUID } from "node:crypto"
import { RunApi } from "../../domain/api/runs.ts"
import { type RickError, ServerUnavailable } from "../../domain/errors.ts"
import { Api } from "../../services/system/Api.ts"
import { Daemon } from "../../services/system/Daemon.ts"

type Failure = RickError | RpcClientError.RpcClientError

const explain = (error: Failure): RickError =>
  error._tag === "RpcClientError"
    ? new ServerUnavailable({
        message: `The connection to the server failed (${error.message}). Try again, or restart it with \`rick stop\`.`
      })
    : error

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

  const identified = <P extends { readonly command_id?: string | undefined }>(payload: P): Effect.Effect<P> =>
    Effect.sync(() => ({ ...payload, command_id: payload.command_id ?? randomUUID() }))

  return Api.of({
    start: (payload) => Effect.flatMap(identified(payload), (command) => call((client) => client.start(command))),
    control: (payload) => Effect.flatMap(identified(payload), (command) => call((client) => client.control(command))),
    watch: (payload) => Stream.mapError(Stream.unwrap(Effect.map(connect, (client) => client.watch(payload))), explain),
    tail: (payload) => Stream.mapError(Stream.unwrap(Effect.map(connect, (client) => client.tail(payload))), explain),
    revisions: (payload) => call((client) => client.revisions(payload)),
    status: (payload) => call((client) => client.status(payload)),
    list: (payload) => call((client) => client.list(payload)),
    timeline: (payload) => call((client) => client.timeline(payload)),
    tokens: (payload) => call((client) => client.tokens(payload)),
    verdicts: (payload) => call((client) => client.verdicts(payload)),
    events: (payload) => call((client) => client.events(payload)),
    logs: (payload) => call((client) => client.logs(payload)),
    diff: (payload) => call((client) => client.diff(payload)),
    workspaces: (payload) => call((client) => client.workspaces(payload)),
    cleanup: (payload) => call((client) => client.cleanup(payload)),
    deadLetters: (payload) => call((client) => client.deadLetters(payload)),
    replay: (payload) => call((client) => client.replay(payload)),
    backends: (payload) => call((client) => client.backends(payload)),
    workflows: (payload) => call((client) => client.workflows(payload)),
    workflow: (payload) => call((client) => client.workflow(payload)),
    validate: (payload) => call((client) => client.validate(payload))
  })
})

export const layer: Layer.Layer<Api, never, Daemon | HttpClient.HttpClient> = Layer.effect(Api, make)
