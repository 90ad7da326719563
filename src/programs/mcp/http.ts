/** MCP over Streamable HTTP. There are no sessions: each request is answered on its own. */
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js"
import { SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/sdk/types.js"
import { Effect, type Scope } from "effect"
import { HttpServerRequest, HttpServerResponse } from "effect/http"
import { amountOf, LIMITS } from "../../domain/limits.ts"
import type { MemoryApi } from "../../services/memory/MemoryApi.ts"
import type { Api } from "../../services/system/Api.ts"
import { type ToolOptions, toolsFor } from "../tools/toolkit.ts"
import { connectMcp } from "./server.ts"

const PARSE_ERROR = {
  jsonrpc: "2.0",
  id: null,
  error: { code: -32_700, message: `The body is not JSON, or is over the limit of ${amountOf(LIMITS.request)}.` }
}

export const answerMcp = Effect.fnUntraced(
  function* (options: ToolOptions, version: string) {
    const request = yield* HttpServerRequest.HttpServerRequest
    const revision = request.headers["mcp-protocol-version"]
    if (revision !== undefined && !SUPPORTED_PROTOCOL_VERSIONS.includes(revision)) {
      const { answerWithoutHandshake } = yield* Effect.promise(() => import("./handshakeless.ts"))
      return yield* answerWithoutHandshake(yield* toolsFor(options), version)
    }
    const parsedBody = yield* request.json
    const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true })
    yield* connectMcp(transport, options, version)
    const head = new Request(`http://localhost${request.url}`, { method: request.method, headers: request.headers })
    return HttpServerResponse.fromWeb(yield* Effect.promise(() => transport.handleRequest(head, { parsedBody })))
  },
  (
    answer
  ): Effect.Effect<
    HttpServerResponse.HttpServerResponse,
    never,
    Api | MemoryApi | HttpServerRequest.HttpServerRequest | Scope.Scope
  > => Effect.orElseSucceed(answer, () => HttpServerResponse.jsonUnsafe(PARSE_ERROR, { status: 400 }))
)
