import { Duration, Effect, Fiber, Stream } from "effect"
import { Worker } from "effect/workers"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { expect, it } from "vitest"
import * as WorkerMemoryApi from "../../../src/layers/memory/WorkerMemoryApi.ts"
import { Environment } from "../../../src/services/system/Environment.ts"
import { environmentIn } from "../../support/engine.ts"
import { packageDir, scratch } from "../../support/scratch.ts"

it("serves one project while another is locked, and ends its thread without having to kill it", async () => {
  const [locked, free] = [scratch(), scratch()]
  await Effect.flatMap(
    WorkerMemoryApi.make(join(packageDir, "dist/memoryWorker.js")),
    Effect.fnUntraced(function* (memory) {
      expect((yield* Effect.flip(memory.status({ project: free }))).message).toContain("has no memory")
      const file = join(free, "notes.jsonl")
      writeFileSync(file, '{"text": "Invoices are in cents"}')
      for (const project of [locked, free]) yield* Stream.runDrain(memory.import({ project, file }))

      expect((yield* memory.status({ project: locked })).chunks).toBe(1)

      const holder = new DatabaseSync(join(locked, ".simple-rick/simple-rick.db"))
      holder.exec("BEGIN IMMEDIATE")
      const edge = { from: "invoices", to: "cents", relation: "uses" }
      const writing = yield* Effect.forkChild(memory.link({ project: locked, ...edge }), { startImmediately: true })
      yield* memory.link({ project: free, ...edge })
      expect((yield* memory.status({ project: locked })).edges).toBe(0)
      holder.close()
      yield* Fiber.join(writing)
      expect((yield* memory.status({ project: locked })).edges).toBe(1)
    })
  ).pipe(
    Effect.scoped,
    Effect.provideService(Environment, environmentIn(free)),
    Effect.provideService(Worker.CloseTimeout, Duration.infinity),
    Effect.runPromise
  )
})
