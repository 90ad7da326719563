/**
 * The server's memory. What a run needs of it is brief, and is done in the server's thread, so that a run neither starts
 * the worker nor waits behind an import or an erasure there.
 */
import { Effect, Layer } from "effect"
import { join } from "node:path"
import * as WorkerMemoryApi from "../layers/memory/WorkerMemoryApi.ts"
import { MemoryApi } from "../services/memory/MemoryApi.ts"
import { openedPerCall } from "../services/memory/openedPerCall.ts"
import { Environment } from "../services/system/Environment.ts"
import { memoryOnDemand } from "./memoryOnDemand.ts"

export const serverMemory: Layer.Layer<MemoryApi, never, Environment> = Layer.effect(
  MemoryApi,
  Effect.gen(function* () {
    const threaded = yield* WorkerMemoryApi.make(join((yield* Environment).packageDir, "dist", "memoryWorker.js"))
    const { briefStep, learn } = openedPerCall((yield* memoryOnDemand).open)
    return { open: Effect.succeed({ ...threaded, briefStep, learn }) }
  })
)
