/** The toolkit as an MCP server, for any transport. */
import { Server } from "@modelcontextprotocol/sdk/server/index.js"
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js"
import {
  CallToolRequestSchema,
  type CallToolResult,
  ListToolsRequestSchema,
  type Tool as McpTool
} from "@modelcontextprotocol/sdk/types.js"
import { Context, Effect, FiberSet, type Scope } from "effect"
import { Tool } from "effect/ai"
import type { MemoryApi } from "../../services/memory/MemoryApi.ts"
import type { Api } from "../../services/system/Api.ts"
import { checkCall, runCall } from "../tools/call.ts"
import { type ToolOptions, type Tools, toolsFor } from "../tools/toolkit.ts"

const describe = (tool: Tool.Any): McpTool => ({
  name: tool.name,
  description: Tool.getDescription(tool),
  inputSchema: { ...Tool.getJsonSchema(tool), type: "object" },
  annotations: {
    readOnlyHint: Context.get(tool.annotations, Tool.Readonly),
    destructiveHint: Context.get(tool.annotations, Tool.Destructive),
    idempotentHint: Context.get(tool.annotations, Tool.Idempotent),
    openWorldHint: Context.get(tool.annotations, Tool.OpenWorld)
  }
})

const call = (toolkit: Tools, name: string, given: Record<string, unknown>): Effect.Effect<CallToolResult> =>
  checkCall(toolkit, name, given).pipe(
    Effect.flatMap((checked) => runCall(toolkit, checked)),
    Effect.map((result) => JSON.stringify(result)),
    Effect.match({
      onSuccess: (text): CallToolResult => ({ content: [{ type: "text", text }], structuredContent: JSON.parse(text) }),
      onFailure: ({ message }): CallToolResult => ({ isError: true, content: [{ type: "text", text: message }] })
    })
  )

/** Serves until the scope closes. A call that the client cancels is interrupted. */
export const connectMcp = Effect.fnUntraced(function* (
  transport: Transport,
  options: ToolOptions,
  version: string
): Effect.fn.Return<{ readonly idle: Effect.Effect<void> }, never, Api | MemoryApi | Scope.Scope> {
  const toolkit = yield* toolsFor(options)
  const calls = yield* FiberSet.make<CallToolResult>()
  const run = yield* FiberSet.runtimePromise(calls)()
  const server = new Server({ name: "rick", version }, { capabilities: { tools: {} } })
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: toolkit.offered.map(describe) }))
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) =>
    run(call(toolkit, params.name, params.arguments ?? {}), { signal })
  )
  yield* Effect.acquireRelease(
    Effect.promise(() => server.connect(transport)),
    () => Effect.promise(() => server.close())
  )
  return { idle: FiberSet.awaitEmpty(calls) }
})
