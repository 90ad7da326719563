// Quotas and budgets.
import { Effect } from "effect"
import { expect, it, vi } from "vitest"
import { AgentFailed } from "../../../src/services/agent/Backends.ts"
import { pass, startEngine } from "../../support/engine.ts"
import { edit, setUp } from "../../support/project.ts"

const spent = (resetsAt) => Effect.fail(new AgentFailed({ kind: "quota", message: "Limit reached", resetsAt }))
const usage = (input, usd) => ({ input, cached: 0, output: 0, usd })

it("waits out a spent quota across a restart, and uses no attempt", async () => {
  const reset = Date.now() + 5000
  const rick = await setUp({ config: { max_iterations: 0 }, developer: () => spent(reset) })
  const id = await rick.start()
  await vi.waitFor(async () => expect((await rick.call("status", { id })).waiting_on).toMatch(/waits until/), 20_000)
  await rick.stop()

  const asked = []
  const script = (request) => (asked.push(Date.now()), request.access === "edit" ? edit(request) : pass)
  const again = await startEngine({ root: rick.root, script })
  expect(await again.wait(id)).toMatchObject({ status: "completed", round: 1 })
  expect(asked[0]).toBeGreaterThanOrEqual(reset)
  expect((await again.events(id)).filter(({ type }) => type === "persona.failed")).toEqual([])
})

it("moves to a fallback at once, without the first backend's model", async () => {
  const rick = await setUp({
    config: { backend: "first", fallback: "second", steps: { developer: { model: "big" } } },
    developer: (request) => (request.backend === "first" ? spent(Date.now() + 3_600_000) : edit(request))
  })
  expect((await rick.run({ dag: "develop-only" })).status).toBe("completed")
  expect(rick.requests.map(({ backend, model }) => [backend, model])).toEqual([
    ["first", "big"],
    ["second", undefined],
    ["second", undefined]
  ])
})

it.each([
  [{ tokens: 100 }, usage(60, null), "100 tokens"],
  [{ usd: 1 }, usage(1, 0.6), "$1"]
])("pauses at a budget of %j, and resume grants as much again", async (budget, each, words) => {
  const rick = await setUp({
    config: { budget },
    developer: (request) => ({ ...edit(request), usage: each }),
    reviewer: ({ round }) => ({ answer: { verdict: round === 1 ? "fail" : "pass" }, usage: each })
  })
  const { waiting_on, workflow_id: id } = await rick.run({ dag: "develop-only" })
  expect([waiting_on, rick.requests.length]).toEqual([expect.stringContaining(`budget of ${words}`), 2])
  await rick.control(id, { type: "resume" })
  expect((await rick.wait(id)).status, "judged work needs no budget to be committed").toBe("completed")
})

it("stops an agent that passes the budget in mid-call, and keeps its files", async () => {
  const rick = await setUp({
    config: { budget: { tokens: 100 } },
    developer: (request) => ({ ...edit(request), usage: usage(101, null), takes: "1 hour" })
  })
  const run = await rick.run()
  expect(run).toMatchObject({ status: "paused", usage: { input: 101 } })
  expect(await rick.call("diff", { id: run.workflow_id, stat: false })).toContain("+round 1")
})

it("takes up a fallback that is added during the wait", async () => {
  const developer = (request) => (request.backend === "second" ? edit(request) : spent(Date.now() + 3_600_000))
  const rick = await setUp({ developer })
  const id = await rick.start()
  await vi.waitFor(async () => expect((await rick.call("status", { id })).waiting_on).toMatch(/waits until/), 20_000)
  rick.configure({ fallback: "second" })
  await rick.control(id, { type: "resume" })
  await vi.waitFor(() => expect(rick.requests.map(({ backend }) => backend)).toContain("second"), 20_000)
})
