/** The workload on Rick's engine, as the server builds it. */
import { Effect, Layer, ManagedRuntime } from "effect"
import assert from "node:assert/strict"
import { join } from "node:path"
import { engine } from "../../src/app/engine.ts"
import { EventStore } from "../../src/services/run/EventStore.ts"
import type { Handler } from "../../src/services/run/Handlers.ts"
import { Workflows } from "../../src/services/run/Workflows.ts"
import { Environment } from "../../src/services/system/Environment.ts"
import { GRAPH, type Open, PROMPT, resultOf } from "./workload.ts"

const report: Handler = {
  name: "report",
  run: ({ run, step }) => Effect.sync(() => ({ output: resultOf(run.id, step.id) }))
}

const steps = Object.fromEntries(Object.entries(GRAPH).map(([id, after]) => [id, { uses: report.name, after }]))

export const open: Open = async (directory) => {
  const environment = Layer.succeed(Environment, {
    home: directory,
    configDir: join(directory, "config"),
    userHome: directory,
    packageDir: join(import.meta.dirname, "../.."),
    version: "0.0.0",
    cwd: directory,
    variables: {}
  })
  const layer = engine({ db: join(directory, "rick.db"), handlers: [report], workflows: [{ id: "bench", steps }] })
  const runtime = ManagedRuntime.make(Layer.provide(layer, environment))
  const { store, workflows } = await runtime.runPromise(Effect.all({ store: EventStore, workflows: Workflows }))
  return {
    run: () =>
      workflows.start({ dag: "bench", prompt: PROMPT }).pipe(
        Effect.flatMap((started) => workflows.wait(started.workflow_id)),
        Effect.map((ended) => ended.workflow_id),
        runtime.runPromise
      ),
    stored: async (run) => {
      assert.equal((await runtime.runPromise(store.status(run)))?.status, "completed")
      const { items } = await runtime.runPromise(store.texts(run, { kind: "output" }, { limit: 100 }))
      return Object.fromEntries(items.map(({ step, text }) => [step, text]))
    },
    close: () => runtime.dispose()
  }
}
