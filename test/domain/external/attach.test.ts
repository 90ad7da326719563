import { Effect, Result } from "effect"
import { describe, expect, it } from "vitest"
import { withEvent } from "../../../src/domain/external/dispatch.ts"
import { LIMITS } from "../../../src/domain/limits.ts"
import { replay } from "../../../src/domain/run/evolve.ts"
import { commitMessage } from "../../../src/domain/workspace/commit.ts"
import { backoff } from "../../../src/programs/grpc/client/stream.ts"
import { DEV, planOf, Story } from "../../support/story.ts"

const attach = (story, ...handlers) =>
  story.send({
    type: "attach",
    handlers: handlers.map((each) => ({ events: [], after: [], before: [], hints: false, ...each }))
  })

const GATE = { name: "gate", before: ["committer"] }
const stepsOf = (story, name) => story.run.steps.filter(({ external }) => external === name)
const emit = (persona, type) => ({ said: [{ type: "handler.emitted", payload: { persona, type, content: "{}" } }] })

const reviewed = (story) => story.judge("reviewer", "pass").judge("qa", "pass").start()
const passes = (story) => commitMessage(story.run, "").match(/(?<=^Rick-Passed: ).*/gm)

describe("a judge that gives no verdict", () => {
  const scan = { external: true, after: ["developer"], feedback_to: "developer" }

  it("pauses the run if the workflow declares it", () => {
    const story = reviewed(attach(new Story({ ...DEV, scan }), { ...GATE, name: "scan" }).developed()).complete("scan")
    expect(story.run).toMatchObject({ status: "paused", reason: expect.stringContaining("scan gave no verdict") })
  })

  it("lets the commit go on if it is a before-hook or may abstain, and is not named in the trailers", () => {
    const story = attach(new Story({ ...DEV, scan: { ...scan, may_abstain: true } }), GATE).developed()
    reviewed(story.complete("scan")).complete("gate")
    expect([story.ready(), passes(story)]).toEqual([["committer"], ["reviewer", "qa"]])
    expect(() => planOf({ ...DEV, qa: { ...DEV.qa, may_abstain: true } })).toThrow(/Remove its `may_abstain`/)
  })

  it("pauses the run if it has rejected the work before", () => {
    const story = reviewed(attach(new Story(), GATE).developed()).judge("gate", "fail")
    reviewed(story.start().complete("developer", { tree: "tree-2" }).start()).complete("gate")
    expect(story.run.status).toBe("paused")
    story.ask({ type: "resume" }).start().judge("gate", "pass")
    expect(passes(story)).toContain("gate")
  })
})

describe("a gate", () => {
  it("holds a committer that has another id", () => {
    const { committer, ...rest } = DEV
    const story = attach(new Story({ ...rest, ship: { ...committer, uses: "committer" } }), GATE).developed()
    expect(story.judge("reviewer", "pass").judge("qa", "pass").ready()).toEqual(["gate"])
  })

  it("that comes too late for one commit attempt holds the next", () => {
    const story = new Story().developed().judge("reviewer", "pass").judge("qa", "pass").start()
    attach(story, GATE)
    expect(stepsOf(story, "gate")).toEqual([])
    story.judge("committer", "fail").start().complete("developer", { tree: "tree-2" }).start()
    expect(story.judge("reviewer", "pass").judge("qa", "pass").ready()).toEqual(["gate"])
  })

  it("judges again when the files change after it passed", () => {
    const story = attach(new Story(), GATE).developed().judge("reviewer", "pass").judge("qa", "pass")
    story.start().judge("gate", "pass").start().complete("committer", { tree: "by-hand" }).start()
    expect(story.judge("reviewer", "pass").judge("qa", "pass").ready()).toEqual(["gate"])
  })

  it("is not satisfied by a step of its handler that ran before the editor", () => {
    const story = new Story({
      workspace: {},
      gate: { external: true, after: ["workspace"] },
      developer: { after: ["gate"] },
      committer: { after: ["developer"] }
    })
    expect(stepsOf(attach(story, GATE), "gate")).toMatchObject([{ id: "gate" }, { feedback_to: "developer" }])
  })
})

describe("a trigger", () => {
  it("with steps to wait for fires once in each round, and replays to the same state", () => {
    const story = attach(new Story(), { name: "join", events: ["persona.completed"], after: ["reviewer", "qa"] })
    story.developed().judge("reviewer", "fail")
    expect(stepsOf(story, "join")).toEqual([])
    story.judge("qa", "pass").start().complete("join").complete("developer", { tree: "tree-2" }).start()
    expect(stepsOf(story, "join")).toHaveLength(1)
    story.judge("reviewer", "pass").judge("qa", "pass").start().complete("join-2").start().complete("committer")
    expect([story.run.status, stepsOf(story, "join").length]).toEqual(["completed", 2])
    expect(replay(story.events)).toEqual(story.run)
  })

  it("never comes from the handler itself, and a chain stops five deep", () => {
    const story = new Story({ task: {} })
    attach(story, { name: "ping", events: ["workflow.started", "ball"] }, { name: "pong", events: ["ball"] })
    story.start()
    for (let [id] = story.ready(); id; [id] = story.ready()) story.start().complete(id, emit(id, "ball"))
    expect(story.run.steps.map(({ id }) => id)).toEqual(["task", "ping", "pong", "ping-2", "pong-2", "ping-3"])
    expect(story.run.plan.notes).toEqual([expect.stringContaining("pong was not run on ball")])
  })

  it.each([
    [
      "context.enrichment",
      { type: "enrich", enrichment: { source: "wiki", kind: "", summary: "News", injector: "sender" } }
    ],
    ["operator.guidance", { type: "guide", content: "Be brief", injector: "sender" }]
  ])("does not come from the %s that the handler injects", (type, command) => {
    const story = attach(new Story({ task: {} }), { name: "sender", events: [type] }, { name: "other", events: [type] })
    expect(story.ask(command).ready()).toEqual(["task", "other"])
  })

  it("stops five deep when handlers answer each other's injections", () => {
    const events = ["operator.guidance"]
    const story = attach(new Story({ task: {} }), { name: "ping", events }, { name: "pong", events })
    for (let turn = 0; turn < 9; turn++)
      story.ask({ type: "guide", content: "Again", injector: story.run.steps.at(-1).external ?? "pong" })
    expect(story.run.steps.map(({ id }) => id)).toEqual(["task", "ping", "pong", "ping-2", "pong-2", "ping-3"])
  })

  it("is dropped, with a note, once the run has had its fill", () => {
    // Triggers that wait for a step count too, and cost less to make than steps.
    const names = Array.from({ length: LIMITS.triggered.most + 1 }, (_, index) => `h${index}`)
    const handlers = names.map((name) => ({ name, events: ["workflow.started"], after: ["task"] }))
    const { run } = attach(new Story({ task: {} }), ...handlers).start()
    expect(run.due.map(({ name }) => name)).toEqual(names.slice(0, -1))
    expect(run.plan.notes).toEqual([expect.stringContaining(`${names.at(-1)} was not run`)])
  })
})

const gated = attach(new Story(), GATE).developed()
const told = (type, payload, report = { said: [] }) =>
  Result.merge(withEvent(report, { type, run: "", payload: JSON.stringify(payload) }, gated.run, gated.step("gate")))

it.each([
  ["verdict.rendered", { verdict: "pass", persona: "reviewer" }, /another run or step/],
  ["verdict.rendered", { verdict: "pass", tree: "older" }, /another tree/],
  ["verdict.rendered", { verdict: "fine" }, /cannot be read/],
  ["verdict", { verdict: "fail" }, /only Rick/],
  ["commit.created", {}, /only Rick/],
  ["scan.done", [], /no JSON object/]
])("refuses a handler's %s event with %j", (type, payload, why) => {
  expect(told(type, payload)).toMatch(why)
})

it("keeps a handler's fail whatever the severity of its findings", () => {
  const findings = [{ severity: "minor", description: "Untidy" }]
  expect(told("verdict.rendered", { verdict: "FAIL", findings }).verdict).toMatchObject({ verdict: "fail", findings })
  expect(told("verdict.rendered", { verdict: "pass", findings }).verdict.verdict).toBe("pass")
})

it("limits the number and the length of a dispatch's events, but not its output", () => {
  let report
  for (let index = 0; index < LIMITS.handlerEvents.most; index++) report = told("scan.done", { index }, report)
  expect(told("scan.done", { index: 0 }, report).said).toHaveLength(LIMITS.handlerEvents.most)
  expect(told("scan.done", { index: -1 }, report)).toMatch(/over the limit/)
  const output = "x".repeat(LIMITS.handlerEvent.most)
  expect(told("scan.done", { output })).toMatch(/is longer than/)
  expect(told("persona.completed", { output })).toMatchObject({ output })
})

it("has the client back off from 1 s to 30 s, with jitter", () => {
  const pauses = (failures) => Array.from({ length: 200 }, () => Effect.runSync(backoff(failures)))
  expect(pauses(1).every((ms) => ms >= 1000 && ms <= 2000)).toBe(true)
  expect(pauses(2000).every((ms) => ms >= 15_000 && ms <= 30_000)).toBe(true)
  expect(new Set(pauses(3)).size).toBeGreaterThan(100)
})
