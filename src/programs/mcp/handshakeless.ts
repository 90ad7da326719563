/** MCP's revision of 2026-07-28, which has no handshake. The SDK does not speak it, and Effect does. */
import { Effect, type Scope } from "effect"
import * as McpProtocol from "effect/ai/McpProtocol"
import * as McpSchema from "effect/ai/McpSchema"
import * as McpServer from "effect/ai/McpServer"
import { HttpRouter, HttpServerRequest, type HttpServerResponse } from "effect/http"
import type { Tools } from "../tools/toolkit.ts"
import { callTool, describeTool } from "./tools.ts"

export const answerWithoutHandshake = Effect.fnUntraced(function* (
  toolkit: Tools,
  version: string
): Effect.fn.Return<HttpServerResponse.HttpServerResponse, never, HttpServerRequest.HttpServerRequest | Scope.Scope> {
  const { origin } = (yield* HttpServerRequest.HttpServerRequest).headers
  const server = McpServer.layerHttpRequestScoped({
    name: "rick",
    version,
    path: "*",
    protocols: [McpProtocol.v2026_07_28],
    // The server's guard has let it in.
    allowedOrigins: origin === undefined ? [] : [origin],
    registrations: McpServer.toolSource({
      list: Effect.sync(() => toolkit.offered.map((tool) => new McpSchema.Tool(describeTool(tool)))),
      owns: (name) => toolkit.offered.some((tool) => tool.name === name),
      call: (name, given) =>
        Effect.mapBoth(callTool(toolkit, name, given), {
          onSuccess: (result) => new McpSchema.CallToolResult(result),
          onFailure: ({ message }) => new McpSchema.InvalidParams({ message })
        })
    })
  })
  return yield* Effect.orDie(Effect.flatten(HttpRouter.toHttpEffect(server)))
})
