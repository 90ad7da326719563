/** Memory in this thread: what the command line, `rick mcp` and the server's worker all run. */
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer, type Scope } from "effect"
import { randomUUID } from "node:crypto"
import * as CliBackends from "../layers/agent/CliBackends.ts"
import * as BubblewrapConfinement from "../layers/confinement/BubblewrapConfinement.ts"
import * as ProjectMemories from "../layers/memory/ProjectMemories.ts"
import * as Models from "../layers/models/Models.ts"
import * as FileSettings from "../layers/system/FileSettings.ts"
import * as NodeProcesses from "../layers/system/NodeProcesses.ts"
import * as GitCli from "../layers/workspace/GitCli.ts"
import { makeMemoryOperations } from "../programs/operations/memory.ts"
import { MemoryApi, type MemoryOperations } from "../services/memory/MemoryApi.ts"
import type { Environment } from "../services/system/Environment.ts"

/** Memory's processes are its own, so no other holder of a store ends them as orphans. */
export const system = Layer.mergeAll(GitCli.layer, CliBackends.layer).pipe(
  Layer.provide(BubblewrapConfinement.layer()),
  Layer.provideMerge(Layer.mergeAll(NodeProcesses.layer(randomUUID()), FileSettings.layer())),
  Layer.provideMerge(NodeServices.layer)
)

export const startMemory = (
  models: typeof Models.layer = Models.layer,
  briefer?: Parameters<typeof ProjectMemories.layer>[1]
): Effect.Effect<MemoryOperations, never, Environment | Scope.Scope> =>
  Effect.flatMap(Layer.build(Layer.provideMerge(ProjectMemories.layer(models, briefer), system)), (context) =>
    Effect.provideContext(makeMemoryOperations, context)
  )

/** For an engine that shares its thread with memory. */
export const memoryInProcess = (...parts: Parameters<typeof startMemory>): Layer.Layer<MemoryApi, never, Environment> =>
  Layer.effect(
    MemoryApi,
    Effect.map(startMemory(...parts), (operations) => ({ open: Effect.succeed(operations) }))
  )
