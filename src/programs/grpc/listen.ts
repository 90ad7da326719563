/** The gRPC port. Most servers never hear from a handler, so the service is loaded when the first connection comes. */
import { Effect, Queue, type Scope } from "effect"
import { createServer, type Server, type Socket } from "node:net"
import type { Address } from "../../domain/api/server.ts"
import { ServerUnavailable } from "../../domain/errors.ts"
import { LIMITS } from "../../domain/limits.ts"
import type { GrpcOptions, GrpcServices } from "./session.ts"

const KEEP_ALIVE_MS = 30_000

const bind = (server: Server, { host, port }: Address): Effect.Effect<number, ServerUnavailable> =>
  Effect.callback((resume) => {
    const refuse = ({ message }: Error): void =>
      resume(
        new ServerUnavailable({
          message: `Cannot listen on ${host}:${port} (${message}). Choose another with --grpc-addr.`
        })
      )
    server.once("error", refuse).listen({ host, port }, () => {
      const bound = server.address()
      resume(Effect.succeed(typeof bound === "object" && bound ? bound.port : port))
    })
  })

/** Returns the port. With `mayMove`, a taken one is swapped for a free one. */
export const listenGrpc = Effect.fnUntraced(function* (
  address: Address,
  mayMove: boolean,
  options: GrpcOptions
): Effect.fn.Return<number, ServerUnavailable, GrpcServices | Scope.Scope> {
  const arrivals = yield* Queue.unbounded<Socket>()
  const sockets = new Set<Socket>()
  const server = createServer(
    { pauseOnConnect: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS },
    (socket) => {
      sockets.add(socket)
      socket.on("error", () => socket.destroy()).on("close", () => sockets.delete(socket))
      Queue.offerUnsafe(arrivals, socket)
    }
  )
  server.maxConnections = LIMITS.grpcConnections.most
  yield* Effect.addFinalizer(() =>
    Effect.sync(() => {
      server.close()
      for (const socket of sockets) socket.destroy()
    })
  )
  const port = yield* Effect.firstSuccessOf(
    (mayMove ? [address, { ...address, port: 0 }] : [address]).map((each) => bind(server, each))
  )

  yield* Effect.gen(function* () {
    yield* Queue.peek(arrivals)
    const { grpcServer } = yield* Effect.promise(() => import("./service.ts"))
    const http2 = yield* grpcServer(options)
    while (true) {
      const socket = yield* Queue.take(arrivals)
      if (!socket.destroyed) http2.emit("connection", socket.resume())
    }
  }).pipe(Effect.scoped, Effect.tapDefect(Effect.logError), Effect.forkScoped)
  return port
})
