/** What the server answers over HTTP: `/healthz`, RPC at `/rpc`, and MCP at `/mcp` and `/`. */
import { ByteSize, Effect, type Scope } from "effect"
import { HttpIncomingMessage, HttpServerRequest, HttpServerResponse } from "effect/http"
import { RpcSerialization, RpcServer } from "effect/rpc"
import { type Caller, RunApi } from "../../domain/api/runs.ts"
import type { Health } from "../../domain/api/server.ts"
import { Api, type Operations } from "../../services/system/Api.ts"
import { checkOrigin, checkToken } from "./guard.ts"

const MAX_BODY_BYTES = 8 * 1024 * 1024

export interface RouteOptions {
  readonly api: Operations
  readonly token: string
  readonly hostNames: ReadonlyArray<string>
  /** Stands in for the caller of an MCP request, which carries no directory or PATH of its own. */
  readonly caller: Caller
  readonly health: Effect.Effect<Health>
  /** Runs for each request from someone who has the token. */
  readonly onClient: Effect.Effect<void>
}

type Response = HttpServerResponse.HttpServerResponse
type App = Effect.Effect<Response, never, HttpServerRequest.HttpServerRequest | Scope.Scope>

const problem = (status: number, message: string, headers?: Record<string, string>): Response =>
  HttpServerResponse.jsonUnsafe({ error: message }, { status, headers })

export const routes = Effect.fnUntraced(function* (options: RouteOptions): Effect.fn.Return<App, never, Scope.Scope> {
  const { api, caller, health, hostNames, onClient, token } = options
  const rpc = yield* RpcServer.toHttpEffect(RunApi, { disableTracing: true, disableFatalDefects: true }).pipe(
    Effect.provideContext(yield* RunApi.toHandlers(api)),
    Effect.provideService(RpcSerialization.RpcSerialization, RpcSerialization.ndjson)
  )
  // Most servers never hear from an MCP client over HTTP, so they do not load the SDK.
  const mcp: App = Effect.flatMap(
    Effect.promise(() => import("../mcp/http.ts")),
    ({ answerMcp }) => Effect.flatMap(health, ({ version }) => answerMcp(caller, version))
  ).pipe(Effect.provideService(Api, api))

  return Effect.gen(function* () {
    const { headers, method, url } = yield* HttpServerRequest.HttpServerRequest
    const path = url.split("?")[0]
    const denial = checkOrigin(headers, hostNames) ?? (path === "/healthz" ? undefined : checkToken(headers, token))
    if (denial)
      return problem(denial.status, denial.message, denial.status === 401 ? { "www-authenticate": "Bearer" } : {})
    if (path === "/healthz") return HttpServerResponse.jsonUnsafe(yield* health)

    const route = path === "/rpc" || path === "/rpc/" ? rpc : path === "/mcp" || path === "/" ? mcp : undefined
    if (route === undefined) return problem(404, "There is nothing at this path. MCP is at /mcp.")
    if (method !== "POST") return problem(405, "This path takes POST.", { allow: "POST" })
    if (Number(headers["content-length"]) > MAX_BODY_BYTES)
      return problem(413, `A request holds at most ${MAX_BODY_BYTES} bytes.`)
    yield* onClient
    return yield* Effect.provideService(route, HttpIncomingMessage.MaxBodySize, ByteSize.bytes(MAX_BODY_BYTES))
  })
})
