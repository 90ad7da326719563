/** The toolkit as an MCP server, for any transport. */
import { Server } from "@modelcontextprotocol/sdk/server/index.js"
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js"
import {
  CallToolRequestSchema,
  type CallToolResult,
  ListToolsRequestSchema,
  type Tool as McpTool
} from "@modelcontextprotocol/sdk/types.js"
import { Cause, Context, Effect, FiberSet, Option, Schema, type Scope, Stream } from "effect"
import { Tool } from "effect/ai"
import { suggest } from "../../domain/text.ts"
import type { MemoryApi } from "../../services/memory/MemoryApi.ts"
import type { Api } from "../../services/system/Api.ts"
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

const failure = (text: string): CallToolResult => ({ isError: true, content: [{ type: "text", text }] })

const call = Effect.fnUntraced(
  function* (toolkit: Tools, name: string, given: Record<string, unknown>) {
    const tool = toolkit.offered.find((each) => each.name === name)
    if (tool === undefined)
      return failure(
        `There is no tool "${name}". ${suggest(
          name,
          toolkit.offered.map((each) => each.name)
        )}`
      )
    // Models often fill an argument that they do not need with null or "".
    const used = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null && value !== ""))
    // A tool may be offered with fewer arguments than its handler takes.
    if ("project" in used && !("project" in tool.parametersSchema.fields))
      return failure(`${name} takes no "project" here. Leave it out.`)
    const results = yield* toolkit.handle(tool.name, yield* Schema.decodeUnknownEffect(Schema.Json)(used), undefined, {
      onExcessProperty: "error"
    })
    const text = JSON.stringify(Option.getOrUndefined(yield* Stream.runLast(results))?.result)
    return { content: [{ type: "text", text }], structuredContent: JSON.parse(text) } satisfies CallToolResult
  },
  Effect.catch((error) => Effect.succeed(failure(error._tag === "AiError" ? error.reason.message : error.message))),
  Effect.catchDefect((defect) =>
    Effect.as(Effect.logError(Cause.die(defect)), failure(`Rick hit an unexpected error: ${defect}`))
  )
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
