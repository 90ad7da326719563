/** The life of the server: it answers until it is told to stop or, if it was started on demand, has been idle too long. */
import { Clock, Duration, Effect, type FileSystem, Latch, type Scope, Stream } from "effect"
import { HttpServer } from "effect/http"
import { hostname } from "node:os"
import { type Address, authorityOf, type Health, type ServerInfo, urlOf } from "../../domain/api/server.ts"
import { ServerUnavailable } from "../../domain/errors.ts"
import { hasTriggers } from "../../domain/settings/triggers.ts"
import type { Chat } from "../../services/chat/Chat.ts"
import type { MemoryApi } from "../../services/memory/MemoryApi.ts"
import { Dispatcher } from "../../services/run/Dispatcher.ts"
import { ExternalHandlers } from "../../services/run/ExternalHandlers.ts"
import { Api, type Operations } from "../../services/system/Api.ts"
import { Environment } from "../../services/system/Environment.ts"
import { ServerFiles } from "../../services/system/ServerFiles.ts"
import { Settings } from "../../services/system/Settings.ts"
import { metrics } from "../background/metrics.ts"
import { listenGrpc } from "../grpc/listen.ts"
import type { GrpcServices } from "../grpc/session.ts"
import type { ToolOptions } from "../tools/toolkit.ts"
import { routes } from "./routes.ts"

const IDLE_LIMIT = Duration.minutes(10)
const IDLE_CHECK = Duration.seconds(30)

/** Steps that are about to finish get this long before they are interrupted, to be repeated at the next start. */
const DRAIN_LIMIT = Duration.seconds(3)

/** Returns once neither a client nor a run has needed the server for `IDLE_LIMIT`. */
export const untilIdle = Effect.fnUntraced(function* (isIdle: Effect.Effect<boolean>, lastClientAt: () => number) {
  let busyAt = yield* Clock.currentTimeMillis
  while ((yield* Clock.currentTimeMillis) - Math.max(busyAt, lastClientAt()) < Duration.toMillis(IDLE_LIMIT)) {
    yield* Effect.sleep(IDLE_CHECK)
    if (!(yield* isIdle)) busyAt = yield* Clock.currentTimeMillis
  }
})

export interface ServeOptions<R> {
  readonly host: string
  readonly grpc: Address
  readonly onDemand: boolean
  readonly tools: ToolOptions
  onListening(info: ServerInfo): Effect.Effect<void, never, R>
}

export const serve = Effect.fnUntraced(function* <R>({
  tools,
  host,
  grpc,
  onDemand,
  onListening
}: ServeOptions<R>): Effect.fn.Return<
  void,
  ServerUnavailable,
  | GrpcServices
  | Chat
  | MemoryApi
  | Dispatcher
  | Environment
  | FileSystem.FileSystem
  | ServerFiles
  | Settings
  | HttpServer.HttpServer
  | Scope.Scope
  | R
> {
  const server = yield* HttpServer.HttpServer
  const dispatcher = yield* Dispatcher
  const externals = yield* ExternalHandlers
  const files = yield* ServerFiles
  const { version } = yield* Environment
  const operations = yield* Api
  const drained = yield* Latch.make()
  let status: Health["status"] = "ok"
  let lastClientAt = 0

  const stopped = new ServerUnavailable({ message: "The server was stopped. The run continues at its next start." })
  const api: Operations = {
    ...operations,
    watch: (payload) => Stream.interruptWhen(operations.watch(payload), drained.await),
    tail: (payload) => Stream.interruptWhen(operations.tail(payload), Effect.andThen(drained.await, stopped))
  }
  const scrape = yield* metrics
  const token = yield* files.token
  const hostNames = [host, grpc.host, hostname()].map((name) => name.toLowerCase())
  const grpcPort = yield* listenGrpc(grpc, onDemand, { token, hostNames, caller: tools.caller })
  yield* server.serve(
    yield* routes({
      api,
      tools,
      token,
      hostNames,
      scrape,
      health: Effect.map(dispatcher.isIdle, (idle) => ({ status, pid: process.pid, version, idle })),
      onClient: Effect.map(Clock.currentTimeMillis, (now) => void (lastClientAt = now))
    })
  )
  yield* Effect.addFinalizer(() =>
    Effect.gen(function* () {
      status = "stopping"
      yield* Effect.timeoutOption(dispatcher.drain, DRAIN_LIMIT)
      yield* drained.open
    })
  )

  const port = "port" in server.address ? server.address.port : 0
  const info = {
    url: urlOf({ host, port }),
    grpc: authorityOf({ host: grpc.host, port: grpcPort }),
    pid: process.pid,
    version
  }
  yield* files.announce(info)
  yield* onListening(info)
  const isPolling = Effect.orElseSucceed(Effect.map((yield* Settings).triggers, hasTriggers), () => false)
  const isIdle = Effect.zipWith(
    dispatcher.isIdle,
    isPolling,
    (idle, polling) => idle && !polling && externals.connected().length === 0
  )
  yield* onDemand ? untilIdle(isIdle, () => lastClientAt) : Effect.never
})
