import { Effect, Result } from "effect"
import { describe, expect, it } from "vitest"
import { withEvent } from "../../../src/domain/external/dispatch.ts"
import { replay } from "../../../src/domain/run/evolve.ts"
import { backoff } from "../../../src/programs/grpc/client/stream.ts"
import { Story } from "../../support/story.ts"

const attach = (story, ...handlers) =>
  story.send({
    type: "attach",
    handlers: handlers.map((each) => ({ events: [], after: [], before: [], hints: false, ...each }))
  })

const GATE = { name: "gate", before: ["committer"] }
const stepsOf = (story, name) => story.run.steps.filter(({ external }) => external === name)
const emit = (persona, type) => ({ said: [{ type: "handler.emitted", payload: { persona, type, content: "{}" } }] })

describe("a gate", () => {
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
})

it.each([
  ["verdict.rendered", { verdict: "pass", persona: "reviewer" }, /another run or step/],
  ["verdict.rendered", { verdict: "pass", tree: "older" }, /another tree/],
  ["verdict.rendered", { verdict: "fine" }, /cannot be read/],
  ["verdict", { verdict: "fail" }, /only Rick/],
  ["commit.created", {}, /only Rick/],
  ["scan.done", [], /no JSON object/]
])("refuses a handler's %s event with %j", (type, payload, why) => {
  const story = attach(new Story(), GATE).developed()
  const event = { type, run: "", payload: JSON.stringify(payload) }
  expect(Result.merge(withEvent({ said: [] }, event, story.run, story.step("gate")))).toMatch(why)
})

it("has the client back off from 1 s to 30 s, with jitter", () => {
  const pauses = (failures) => Array.from({ length: 200 }, () => Effect.runSync(backoff(failures)))
  expect(pauses(1).every((ms) => ms >= 1000 && ms <= 2000)).toBe(true)
  expect(pauses(2000).every((ms) => ms >= 15_000 && ms <= 30_000)).toBe(true)
  expect(new Set(pauses(3)).size).toBeGreaterThan(100)
})
