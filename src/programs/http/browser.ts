/** What a browser may ask for without the token: the UI's files, a session, and with a session the socket. */
import { ByteSize, Clock, Effect, FileSystem, Schedule, type Scope } from "effect"
import { HttpIncomingMessage, HttpServerRequest, HttpServerResponse } from "effect/http"
import { join } from "node:path"
import { KEY_HEADER, SignInCode, UI_PATHS } from "../../domain/api/ui.ts"
import { Environment } from "../../services/system/Environment.ts"
import { page } from "./pages.ts"
import { problem } from "./problem.ts"
import type { Sessions } from "./sessions.ts"

type Response = HttpServerResponse.HttpServerResponse
type Answer<A> = Effect.Effect<A, never, HttpServerRequest.HttpServerRequest | Scope.Scope>

const PRIVATE = { "cache-control": "no-store" }

export interface BrowserOptions {
  readonly sessions: Sessions
  readonly socket: Answer<Response>
  readonly onClient: Effect.Effect<void>
}

/** The answer is undefined for any other request. */
export const browserRoutes = Effect.fnUntraced(function* ({
  onClient,
  sessions,
  socket
}: BrowserOptions): Effect.fn.Return<
  (path: string) => Answer<Response | undefined>,
  never,
  Environment | FileSystem.FileSystem
> {
  const files = yield* FileSystem.FileSystem
  const directory = join((yield* Environment).packageDir, "dist", "ui")

  return Effect.fnUntraced(function* (path: string) {
    const { cookies, headers, method } = yield* HttpServerRequest.HttpServerRequest
    const visit = { host: headers.host ?? "", cookies, now: yield* Clock.currentTimeMillis }

    if (path === UI_PATHS.session && method === "POST") {
      const { code } = yield* HttpServerRequest.schemaBodyJson(SignInCode).pipe(
        Effect.provideService(HttpIncomingMessage.MaxBodySize, ByteSize.bytes(1024)),
        Effect.orElseSucceed(() => ({ code: "" }))
      )
      const granted = sessions.redeem(code, visit)
      return granted === undefined
        ? problem(401, "This link has been used or has expired. Run `rick ui` for a new one.")
        : HttpServerResponse.jsonUnsafe(granted.session, { headers: { ...PRIVATE, "set-cookie": granted.cookie } })
    }
    if (method !== "GET" && method !== "HEAD") return undefined
    // A page cannot tell why a socket was refused, so it asks here.
    if (path === UI_PATHS.session)
      return HttpServerResponse.jsonUnsafe(sessions.isSignedIn(headers[KEY_HEADER] ?? "", visit), { headers: PRIVATE })
    if (path === UI_PATHS.socket) {
      if (!sessions.isSignedIn(headers["sec-websocket-protocol"]?.split(/, */)[1] ?? "", visit))
        return problem(401, "This browser is not signed in. Run `rick ui`.")
      if (headers.upgrade?.toLowerCase() !== "websocket") return problem(426, "This path takes a WebSocket.")
      // An open page keeps an on-demand server from exiting.
      yield* Effect.forkScoped(Effect.repeat(onClient, Schedule.spaced("1 minute")))
      return yield* socket
    }
    return yield* Effect.provideService(
      page(directory, path, headers["accept-encoding"] ?? ""),
      FileSystem.FileSystem,
      files
    )
  })
})
