import { Effect, Schema } from "effect"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { expect, it, vi } from "vitest"
import { StepWaits } from "../../../src/services/run/Handlers.ts"
import { startEngine } from "../../support/engine.ts"
import { scratch } from "../../support/scratch.ts"

const chain = { a: { uses: "task" }, b: { uses: "task", after: ["a"] } }

/** An engine whose one workflow is `steps`, all done by `run`. */
const engineWith = async (run, steps = chain, { traits, ...options } = {}) => {
  const engine = await startEngine({
    handlers: [{ name: "task", run, ...traits }],
    workflows: [{ id: "test", steps }],
    ...options
  })
  return {
    ...engine,
    start: (request) => engine.start({ dag: "test", ...request }),
    run: () => engine.run({ dag: "test" })
  }
}

const until = (condition) => vi.waitUntil(condition, { timeout: 20_000, interval: 10 })

it("hands each step the outputs of those upstream", async () => {
  const run = ({ inputs, step }) =>
    Effect.map(inputs, (all) => ({ output: `${step.id}(${all.map(({ text }) => text)})` }))
  const engine = await engineWith(run, { ...chain, c: { uses: "task" }, d: { uses: "task", after: ["b"] } })
  expect((await engine.run()).steps.map(({ summary }) => summary)).toEqual(["a()", "b(a())", "c()", "d(a(),b(a()))"])
})

it("stores a step's start before it runs", async () => {
  const engine = await engineWith(
    ({ run }) => Effect.promise(async () => ({ output: (await engine.events(run.id)).at(-1).type })),
    { task: {} }
  )
  expect((await engine.run()).steps[0].summary).toBe("persona.started")
})

it("lets a defect fail its own run and no other", async () => {
  const engine = await engineWith(({ prompt }) => {
    if (prompt === "bad") throw new TypeError("oops")
    return Effect.succeed({})
  })
  const ids = await Promise.all(["bad", "good"].map((prompt) => engine.start({ prompt })))
  expect(await Promise.all(ids.map(engine.wait))).toMatchObject([
    { status: "failed", error: expect.stringContaining("oops") },
    { status: "completed" }
  ])
})

it("closes a step's scope on cancel, and runs it again on retry", async () => {
  const seen = []
  const engine = await engineWith(
    Effect.fnUntraced(function* ({ step }) {
      yield* Effect.acquireRelease(
        Effect.sync(() => seen.push("open")),
        () => Effect.sync(() => seen.push("close"))
      )
      return step.attempt === 1 ? yield* Effect.never : {}
    }),
    { task: {} }
  )
  const id = await engine.start()
  await until(() => seen.length === 1)
  await engine.control(id, { type: "cancel" })
  await engine.control(id, { type: "retry" })
  expect((await engine.wait(id)).status).toBe("completed")
  expect(seen).toEqual(["open", "close", "open", "close"])
})

it("queues agent steps beyond the width, across runs, and runs them all", async () => {
  let running = 0
  let most = 0
  const run = () =>
    Effect.sync(() => (most = Math.max(most, ++running))).pipe(
      Effect.andThen(Effect.sleep(15)),
      Effect.map(() => (running--, {}))
    )
  const engine = await engineWith(
    run,
    { ...chain, c: { uses: "task" } },
    { traits: { persona: "qa" }, settings: { width: 3 } }
  )
  const runs = await Promise.all(Array.from({ length: 12 }, engine.run))
  expect(new Set(runs.map(({ status }) => status))).toEqual(new Set(["completed"]))
  expect(most).toBe(3)
})

it("starts one run for a key or an id, however many ask at once", async () => {
  const engine = await engineWith(() => Effect.succeed({}))
  const ids = await Promise.all([1, 2, 3].map(() => engine.start({ key: "T-1" })))
  const again = { request: { prompt: "x", dag: "test" }, command_id: crypto.randomUUID() }
  await Promise.all([engine.call("start", again), engine.call("start", again)])
  expect(new Set([...ids, await engine.start({ key: "T-1" })]).size).toBe(1)
  expect((await engine.call("list", { filter: {}, limit: 9 })).items).toHaveLength(2)
})

it("runs the steps that a step adds, before the ones that it names", async () => {
  const order = []
  const add = { steps: { extra: { uses: "task" } }, before: ["b"] }
  const engine = await engineWith(({ step }) =>
    Effect.sync(() => (order.push(step.id), step.id === "a" ? { add } : {}))
  )
  await engine.run()
  expect(order).toEqual(["a", "extra", "b"])
})

it("keeps a wait, and the workflow that the run began with, across a restart", async () => {
  const root = scratch()
  const deadline = new Date(Date.now() + 700).toISOString()
  const run = ({ step }) =>
    step.id === "a" && step.attempt === 1 ? new StepWaits({ message: "quota", until: deadline }) : Effect.succeed({})
  const first = await engineWith(run, chain, { root })
  const id = await first.start()
  await until(async () => (await first.events(id)).some(({ type }) => type === "persona.waiting"))
  await first.stop()

  const { status, steps } = await (await engineWith(run, { other: { uses: "task" } }, { root })).wait(id)
  expect([status, steps.map((step) => step.id), steps[0].started_at >= deadline]).toEqual([
    "completed",
    ["a", "b"],
    true
  ])
})

it.each([
  ["before the effect", { find: 1, act: 2 }],
  ["between the effect and its record", { find: 1, act: 1 }],
  ["after the record", { find: 0, act: 1 }]
])("carries out an outside effect once when stopped %s", async (moment, expectedCalls) => {
  const root = scratch()
  const world = []
  const calls = { find: 0, act: 0 }
  let isStuck = false
  const run = ({ once, step }) => {
    const hangIf = (here) =>
      Effect.suspend(() => (step.attempt === 1 && here === moment ? ((isStuck = true), Effect.never) : Effect.void))
    const act = Effect.sync(() => calls.act++).pipe(
      Effect.andThen(hangIf("before the effect")),
      Effect.map(() => world.push("pushed")),
      Effect.andThen(hangIf("between the effect and its record")),
      Effect.as("pushed")
    )
    return once("push", { result: Schema.String, find: Effect.sync(() => (calls.find++, world[0])), act }).pipe(
      Effect.tap(hangIf("after the record")),
      Effect.map((output) => ({ output }))
    )
  }
  const first = await engineWith(run, { task: {} }, { root })
  const id = await first.start()
  await until(() => isStuck)
  await first.stop()
  expect((await (await engineWith(run, { task: {} }, { root })).wait(id)).steps).toMatchObject([
    { status: "passed", summary: "pushed" }
  ])
  expect([world, calls]).toEqual([["pushed"], expectedCalls])
})

it("keeps a result until the store takes it", async () => {
  let attempts = 0
  const engine = await engineWith(
    () =>
      Effect.sync(() => {
        attempts++
        const other = new DatabaseSync(join(engine.root, "state/rick.db"))
        other.exec("CREATE TRIGGER full BEFORE INSERT ON events BEGIN SELECT RAISE(FAIL, 'disk is full'); END")
        setTimeout(() => (other.exec("DROP TRIGGER full"), other.close()), 150)
        return {}
      }),
    { task: {} }
  )
  expect([(await engine.run()).status, attempts]).toEqual(["completed", 1])
})
