/** The toolkit in MCP's terms, which are the same in every revision of the protocol. */
import { Context, Effect, type Schema } from "effect"
import { Tool } from "effect/ai"
import type { Refused } from "../../domain/errors.ts"
import { checkCall, runCall } from "../tools/call.ts"
import { inputSchemaOf } from "../tools/inputSchema.ts"
import type { Tools } from "../tools/toolkit.ts"

interface Description {
  readonly name: string
  readonly description: string | undefined
  readonly inputSchema: { readonly type: "object" }
  readonly annotations: Readonly<Record<`${"readOnly" | "destructive" | "idempotent" | "openWorld"}Hint`, boolean>>
}

export type CallResult = {
  readonly content: [{ readonly type: "text"; readonly text: string }]
  readonly structuredContent?: Schema.JsonObject
  readonly isError?: boolean
}

export const describeTool = (tool: Tool.Any): Description => ({
  name: tool.name,
  description: Tool.getDescription(tool),
  inputSchema: inputSchemaOf(tool),
  annotations: {
    readOnlyHint: Context.get(tool.annotations, Tool.Readonly),
    destructiveHint: Context.get(tool.annotations, Tool.Destructive),
    idempotentHint: Context.get(tool.annotations, Tool.Idempotent),
    openWorldHint: Context.get(tool.annotations, Tool.OpenWorld)
  }
})

/** A tool that does not exist is the client's mistake, and so an error of the protocol. Any other is for the model to read. */
export const callTool = (
  toolkit: Tools,
  name: string,
  given: Readonly<Record<string, unknown>>
): Effect.Effect<CallResult, Refused> =>
  checkCall(toolkit, name, given).pipe(
    Effect.flatMap((checked) => runCall(toolkit, checked)),
    Effect.map((result) => JSON.stringify(result)),
    Effect.map((text): CallResult => ({ content: [{ type: "text", text }], structuredContent: JSON.parse(text) })),
    Effect.catchIf(
      () => toolkit.offered.some((tool) => tool.name === name),
      ({ message }) => Effect.succeed<CallResult>({ isError: true, content: [{ type: "text", text: message }] })
    )
  )
