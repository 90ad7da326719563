/** `PersonaService` and reflection, on Connect, behind the server's token. */
import { Code, ConnectError, type HandlerContext } from "@connectrpc/connect"
import { connectNodeAdapter } from "@connectrpc/connect-node"
import { Effect, FiberSet, Queue, type Scope } from "effect"
import { createServer, type Http2Server } from "node:http2"
import { LIMITS } from "../../domain/limits.ts"
import { EventBus } from "../../services/run/EventBus.ts"
import { checkOrigin, checkToken } from "../http/guard.ts"
import { ServerReflection } from "./generated/grpc/reflection/v1/reflection_pb.ts"
import { PersonaService } from "./generated/rick/handler/v1/handler_pb.ts"
import { makeOutbox } from "./outbox.ts"
import { reflect } from "./reflection.ts"
import { type GrpcOptions, type GrpcServices, type Listener, session } from "./session.ts"

export const grpcServer = Effect.fnUntraced(function* (
  options: GrpcOptions
): Effect.fn.Return<Http2Server, never, GrpcServices | Scope.Scope> {
  const fork = yield* FiberSet.makeRuntime<GrpcServices>()
  const listeners = new Set<Listener>()
  yield* Queue.take(yield* (yield* EventBus).subscribe()).pipe(
    Effect.map(({ events }) => {
      for (const event of events) for (const hear of listeners) hear(event)
    }),
    Effect.forever,
    Effect.forkScoped
  )

  const admit = ({ requestHeader, url }: HandlerContext): void => {
    const headers = { ...Object.fromEntries(requestHeader), host: new URL(url).host }
    const denial = checkOrigin(headers, options.hostNames) ?? checkToken(headers, options.token)
    if (denial)
      throw new ConnectError(denial.message, denial.status === 401 ? Code.Unauthenticated : Code.PermissionDenied)
  }

  const adapter = connectNodeAdapter({
    connect: false,
    grpcWeb: false,
    readMaxBytes: LIMITS.grpcMessage.most,
    routes: (router) => {
      router.service(PersonaService, {
        async *handleStream(requests, context) {
          admit(context)
          const outbox = makeOutbox()
          const fiber = fork(session(requests, outbox, listeners, options), { signal: context.signal })
          fiber.addObserver(() => outbox.close(new ConnectError("The server is stopping.", Code.Unavailable)))
          try {
            yield* outbox.messages
          } finally {
            fiber.interruptUnsafe()
          }
        }
      })
      router.service(ServerReflection, {
        async *serverReflectionInfo(requests, context) {
          admit(context)
          for await (const request of requests) yield reflect(request)
        }
      })
    }
  })
  return createServer((request, response) => {
    request.url = request.url.replace(/^\/grpc\.reflection\.v1alpha\./, "/grpc.reflection.v1.")
    try {
      adapter(request, response)
    } catch {
      // Connect throws for a request that has no usable authority.
      response.writeHead(400).end()
    }
  })
})
