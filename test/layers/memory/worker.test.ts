import { Duration, Effect } from "effect"
import { Worker } from "effect/workers"
import { join } from "node:path"
import { expect, it } from "vitest"
import * as WorkerMemoryApi from "../../../src/layers/memory/WorkerMemoryApi.ts"
import { withMemory } from "../../../src/services/memory/MemoryApi.ts"
import { Environment } from "../../../src/services/system/Environment.ts"
import { environmentIn } from "../../support/engine.ts"
import { packageDir, scratch } from "../../support/scratch.ts"

it("ends its thread when asked, without having to kill it", async () => {
  const root = scratch()
  const refusal = await withMemory((memory) => memory.status({ project: root })).pipe(
    Effect.flip,
    Effect.provide(WorkerMemoryApi.layer(join(packageDir, "dist/memoryWorker.js"))),
    Effect.provideService(Environment, environmentIn(root)),
    Effect.provideService(Worker.CloseTimeout, Duration.infinity),
    Effect.runPromise
  )
  expect(refusal.message).toContain("has no memory")
})
