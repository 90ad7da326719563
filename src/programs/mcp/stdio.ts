/** MCP over stdio, until the client closes its end. */
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js"
import { Effect } from "effect"
import { finished } from "node:stream/promises"
import { withMemory } from "../../services/memory/MemoryApi.ts"
import type { ToolOptions } from "../tools/toolkit.ts"
import { connectMcp } from "./server.ts"
import { shortLines } from "./shortLines.ts"

export const serveStdio = Effect.fnUntraced(function* (options: ToolOptions, version: string) {
  const lines = process.stdin.pipe(shortLines((refusal) => process.stdout.write(refusal)))
  const { idle } = yield* connectMcp(new StdioServerTransport(lines), options, version)
  // This process lives as long as the agent, so it does the project's background work, once the handshake is out of the way.
  if (!options.recallOnly)
    yield* withMemory((memory) => memory.attend({ project: options.where.directory, watch: true })).pipe(
      Effect.delay("300 millis"),
      Effect.forkScoped
    )
  yield* Effect.promise(() => finished(lines))
  // A client that pipes its requests in still gets their answers. The SDK starts and answers each a few ticks late.
  yield* Effect.sleep("5 millis").pipe(Effect.andThen(idle), Effect.andThen(Effect.sleep("5 millis")))
}, Effect.scoped)
