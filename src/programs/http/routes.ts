/** What the server answers over HTTP: `/healthz`, `/metrics`, RPC at `/rpc`, MCP at `/mcp` and `/`, REST under `/api`, and the web UI. */
import { Clock, Effect, type FileSystem, type Scope } from "effect"
import { HttpServerRequest, HttpServerResponse } from "effect/http"
import { RpcSerialization, RpcServer } from "effect/rpc"
import { RunApi } from "../../domain/api/runs.ts"
import type { Health } from "../../domain/api/server.ts"
import { Opener, UI_PATHS } from "../../domain/api/ui.ts"
import type { Chat } from "../../services/chat/Chat.ts"
import { MemoryApi } from "../../services/memory/MemoryApi.ts"
import { Api, type Operations } from "../../services/system/Api.ts"
import type { Environment } from "../../services/system/Environment.ts"
import type { Scrape } from "../background/metrics.ts"
import type { ToolOptions } from "../tools/toolkit.ts"
import { withinLimit } from "./bodyLimit.ts"
import { browserRoutes } from "./browser.ts"
import { checkOrigin, checkToken } from "./guard.ts"
import { problem } from "./problem.ts"
import { REST, type RestRoute } from "./rest.ts"
import { makeSessions } from "./sessions.ts"
import { socket } from "./socket.ts"

export interface RouteOptions {
  readonly api: Operations
  readonly token: string
  readonly hostNames: ReadonlyArray<string>
  /** Stands in for the caller of an MCP request, which carries no directory or PATH of its own. */
  readonly tools: ToolOptions
  readonly health: Effect.Effect<Health>
  readonly scrape: Scrape
  /** Runs for each request from someone who has the token. */
  readonly onClient: Effect.Effect<void>
}

type Response = HttpServerResponse.HttpServerResponse
type App = Effect.Effect<Response, never, HttpServerRequest.HttpServerRequest | Scope.Scope>

export const routes = Effect.fnUntraced(function* (
  options: RouteOptions
): Effect.fn.Return<App, never, Chat | Environment | FileSystem.FileSystem | MemoryApi | Scope.Scope> {
  const { api, health, hostNames, onClient, scrape, token, tools } = options
  const memory = yield* MemoryApi
  const rpc = yield* RpcServer.toHttpEffect(RunApi, { disableTracing: true, disableFatalDefects: true }).pipe(
    Effect.provideContext(yield* RunApi.toHandlers(api)),
    Effect.provideService(RpcSerialization.RpcSerialization, RpcSerialization.ndjson)
  )
  // Most servers never hear from an MCP client over HTTP, so they do not load the SDK.
  const mcp: App = Effect.flatMap(
    Effect.promise(() => import("../mcp/http.ts")),
    ({ answerMcp }) => Effect.flatMap(health, ({ version }) => answerMcp(tools, version))
  ).pipe(Effect.provideService(Api, api), Effect.provideService(MemoryApi, memory))

  const rest = ({ answer }: RestRoute, url: string): App =>
    answer(new URL(url, "http://localhost").searchParams, tools.where.directory).pipe(
      Effect.match({
        onSuccess: (value) => HttpServerResponse.jsonUnsafe(value),
        onFailure: ({ _tag, message }) => problem(_tag === "Refused" ? 400 : 503, message)
      }),
      Effect.provideService(MemoryApi, memory)
    )

  const sessions = makeSessions(token)
  const forBrowser = yield* browserRoutes({ sessions, onClient, socket: yield* socket(api) })
  const link: App = Effect.zipWith(HttpServerRequest.schemaBodyJson(Opener), Clock.currentTimeMillis, (opener, now) =>
    HttpServerResponse.jsonUnsafe({ code: sessions.invite(opener, now) })
  ).pipe(Effect.orElseSucceed(() => problem(400, "Send a JSON object, or use `rick ui`.")))

  const metrics: App = Effect.match(scrape, {
    onSuccess: (text) => HttpServerResponse.text(text, { contentType: "text/plain; version=0.0.4; charset=utf-8" }),
    onFailure: ({ message }) => problem(503, message)
  })

  const gets = new Map([["/metrics", metrics]])
  const posts = new Map([
    ["/rpc", rpc],
    ["/rpc/", rpc],
    ["/mcp", mcp],
    ["/", mcp],
    [UI_PATHS.link, link]
  ])

  return Effect.gen(function* () {
    const { headers, method, url } = yield* HttpServerRequest.HttpServerRequest
    const [path = ""] = url.split("?")
    const foreign = checkOrigin(headers, hostNames)
    if (foreign) return problem(foreign.status, foreign.message)
    if (path === "/healthz") return HttpServerResponse.jsonUnsafe(yield* health)
    // An MCP client's GET of `/` asks for a stream, and must hear that there is none.
    const answered = headers.accept === "text/event-stream" ? undefined : yield* forBrowser(path)
    if (answered) return answered
    const denial = checkToken(headers, token)
    if (denial) return problem(denial.status, denial.message, { "www-authenticate": "Bearer" })

    const resource = REST.get(path)
    const route = resource ? rest(resource, url) : (gets.get(path) ?? posts.get(path))
    if (route === undefined) return problem(404, "There is nothing at this path. MCP is at /mcp.")
    const allow = resource?.method ?? (gets.has(path) ? "GET" : "POST")
    if (method !== allow) return problem(405, `This path takes ${allow}.`, { allow })
    return yield* withinLimit(Effect.andThen(onClient, route))
  })
})
