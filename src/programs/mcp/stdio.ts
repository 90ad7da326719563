/** MCP over stdio, until the client closes its end. */
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js"
import { Effect } from "effect"
import type { Caller } from "../../domain/api/runs.ts"
import type { Api } from "../../services/system/Api.ts"
import { connectMcp } from "./server.ts"

const endOfInput = Effect.callback<void>((resume) => void process.stdin.once("end", () => resume(Effect.void)))

export const serveStdio = Effect.fnUntraced(function* (caller: Caller, version: string) {
  const { idle } = yield* connectMcp(new StdioServerTransport(), caller, version)
  yield* endOfInput
  // A client that pipes its requests in still gets their answers. The SDK starts and answers each a few ticks late.
  yield* Effect.sleep("5 millis").pipe(Effect.andThen(idle), Effect.andThen(Effect.sleep("5 millis")))
}, Effect.scoped) satisfies (caller: Caller, version: string) => Effect.Effect<void, never, Api>
