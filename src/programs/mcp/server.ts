/** The toolkit as an MCP server, for any transport, in the revisions that begin with a handshake. */
import { Server } from "@modelcontextprotocol/sdk/server/index.js"
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js"
import { CallToolRequestSchema, ErrorCode, ListToolsRequestSchema, McpError } from "@modelcontextprotocol/sdk/types.js"
import { Effect, FiberSet, type Scope } from "effect"
import type { MemoryApi } from "../../services/memory/MemoryApi.ts"
import type { Api } from "../../services/system/Api.ts"
import { type ToolOptions, toolsFor } from "../tools/toolkit.ts"
import { type CallResult, callTool, describeTool } from "./tools.ts"

/** Rick declares none of these, so that agents get no tools for reading them. Some clients ask all the same. */
const EMPTY_LISTS = new Map([
  ["prompts/list", "prompts"],
  ["resources/list", "resources"],
  ["resources/templates/list", "resourceTemplates"]
])

/** Serves until the scope closes. A call that the client cancels is interrupted. */
export const connectMcp = Effect.fnUntraced(function* (
  transport: Transport,
  options: ToolOptions,
  version: string
): Effect.fn.Return<{ readonly idle: Effect.Effect<void> }, never, Api | MemoryApi | Scope.Scope> {
  const toolkit = yield* toolsFor(options)
  const calls = yield* FiberSet.make<CallResult, unknown>()
  const run = yield* FiberSet.runtimePromise(calls)()
  const server = new Server({ name: "rick", version }, { capabilities: { tools: {}, logging: {} } })
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: toolkit.offered.map(describeTool) }))
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) =>
    run(
      Effect.mapError(callTool(toolkit, params.name, params.arguments ?? {}), ({ message }) => ({
        code: ErrorCode.InvalidParams,
        message
      })),
      { signal }
    )
  )
  server.fallbackRequestHandler = ({ method }) => {
    const list = EMPTY_LISTS.get(method)
    return list
      ? Promise.resolve({ [list]: [] })
      : Promise.reject(new McpError(ErrorCode.MethodNotFound, "Method not found"))
  }
  yield* Effect.acquireRelease(
    Effect.promise(() => server.connect(transport)),
    () => Effect.promise(() => server.close())
  )
  return { idle: FiberSet.awaitEmpty(calls) }
})
