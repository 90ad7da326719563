import { Effect, Exit, Layer, ManagedRuntime, Scope } from "effect"
import { TestClock } from "effect/testing"
import { expect, it, onTestFinished, vi } from "vitest"
import { engine } from "../../../src/app/engine.ts"
import { ExternalHandlers } from "../../../src/services/run/ExternalHandlers.ts"
import { Api } from "../../../src/services/system/Api.ts"
import { Environment } from "../../../src/services/system/Environment.ts"
import { environmentIn } from "../../support/engine.ts"
import { scratch } from "../../support/scratch.ts"

it("skips a triggered step whose handler is away for a minute, before or after its dispatch, and waits for a named one", async () => {
  const workflows = [{ id: "test", steps: { named: { external: true } } }]
  const outside = Layer.merge(TestClock.layer(), Layer.succeed(Environment, environmentIn(scratch())))
  const runtime = ManagedRuntime.make(Layer.provideMerge(engine({ db: ":memory:", workflows }), outside))
  onTestFinished(() => runtime.dispose())
  const { runPromise: run } = runtime
  const [api, externals] = await run(Effect.all([Api, ExternalHandlers]))

  const scope = Scope.makeUnsafe()
  const send = vi.fn()
  for (const [name, type] of [
    ["during", "workflow.started"],
    ["before", "operator.guidance"]
  ]) {
    const registration = { name, events: [type], after: [], before: [], hints: false }
    await run(Scope.provide(externals.connect({ registration, send }), scope))
  }
  const { workflow_id: id } = await run(api.start({ request: { dag: "test", prompt: "Work" } }))
  const status = () => run(api.status({ id }))
  const states = async () => (await status()).steps.map((step) => step.status).join()
  await vi.waitUntil(() => send.mock.calls.length > 0, 20_000)
  await run(Scope.close(scope, Exit.void))
  await run(api.control({ id, control: { type: "guide", content: "Hurry", resume: false } }))
  await vi.waitUntil(async () => (await states()) === "running,running,running", 20_000)

  await run(TestClock.adjust("59 seconds"))
  expect(await states()).toBe("running,running,running")
  await run(TestClock.adjust("1 second"))
  await expect.poll(states, { timeout: 20_000 }).toBe("running,skipped,skipped")
  expect((await status()).notes).toContain('during was skipped: The handler "during" is not connected.')
})
