import { Result } from "effect"
import { describe, expect, it } from "vitest"
import { admit, demandOf } from "../../../src/domain/run/admit.ts"
import { statusOf } from "../../../src/domain/run/status.ts"
import { resolveStep } from "../../../src/domain/workflow/resolve.ts"
import { DEV, handlers, Story, verdict } from "../../support/story.ts"

const step = (id, file) => Result.getOrThrow(resolveStep(id, file, handlers))
const failRound = (story, tree) =>
  story.judge("reviewer", "fail").judge("qa", "pass").start().complete("developer", { tree }).start()

describe("feedback", () => {
  it("waits for a judge's sibling, and merges both failures", () => {
    const story = new Story().developed().judge("reviewer", "fail")
    expect(story.emitted()).toEqual(["verdict.rendered", "persona.completed"])
    expect(story.ready()).toEqual([])

    story.judge("qa", "fail")
    expect(story.last.at(-1).payload.failures.map((failure) => failure.persona)).toEqual(["reviewer", "qa"])
    expect(story.ready()).toEqual(["developer"])
    expect(story.run.round).toBe(2)
  })

  it("ignores a verdict on an earlier tree", () => {
    const story = new Story().developed()
    const earlier = story.attempt("qa")
    expect(failRound(story, "tree-2").judge("qa", "pass", earlier).emitted()).toEqual([])
    expect(story.step("qa").status).toBe("running")
  })

  it("allows one more attempt than max_iterations, then pauses, and resume grants one more", () => {
    const story = failRound(new Story(DEV, { max_iterations: 1 }).developed(), "tree-2")
    story.judge("reviewer", "fail").judge("qa", "pass")
    expect(statusOf(story.run)).toMatchObject({ status: "paused", waiting_on: expect.stringContaining("rick resume") })

    story.ask({ type: "resume" }).start().complete("developer", { tree: "tree-3" }).start()
    expect(story.judge("reviewer", "fail").judge("qa", "pass").run).toMatchObject({ status: "paused", round: 3 })
  })

  it("fails at the limit where the workflow says so, and retry grants a round", () => {
    const story = new Story(DEV, { max_iterations: 0, on_limit: "fail" })
      .developed()
      .judge("reviewer", "fail")
      .judge("qa", "pass")
    expect(story.run.status).toBe("failed")
    expect(story.ask({ type: "retry" }).ready()).toEqual(["developer"])
  })

  it.each(["tree-1", "tree-0"])("sends back a developer that answers feedback by leaving %s", (tree) => {
    const story = failRound(new Story().developed(), tree)
    expect(story.run.feedback.at(-1)).toMatchObject({ persona: "developer", summary: "Nothing was changed" })
    expect(story.step("reviewer").status).toBe("pending")
  })

  it("never takes a missing verdict for a pass", () => {
    expect(new Story().developed().complete("reviewer").run).toMatchObject({ status: "paused", pause: "blocked" })
  })

  it("fails the run on a verdict that nobody answers", () => {
    const story = new Story({ ...DEV, qa: { after: ["developer"] } }).developed().judge("qa", "fail")
    expect(story.run.status).toBe("failed")
  })

  it("judges again when the committer finds other files", () => {
    const story = new Story().developed().judge("reviewer", "pass").judge("qa", "pass").start()
    expect(story.complete("committer", { tree: "edited" }).ready()).toEqual(["reviewer", "qa"])
    expect(story.run.tree).toBe("edited")
  })

  it("holds the committer for a judge that its `after` leaves out", () => {
    const story = new Story({ ...DEV, committer: { after: ["reviewer"] } }).developed()
    expect(story.judge("reviewer", "pass").ready()).toEqual([])
  })
})

describe("attempts and waits", () => {
  it("retries a transient failure twice, later each time, and then fails", () => {
    const story = new Story({ task: {} })
    const stumble = () => story.start().end("task", { type: "failed", error: "overloaded", transient: true })
    expect(stumble().later(4999).ready()).toEqual([])
    expect(story.later(1).ready()).toEqual(["task"])
    expect(stumble().later(5000).ready()).toEqual([])
    story.later(25_000)
    expect(stumble().run).toMatchObject({ status: "failed", reason: "task failed: overloaded" })
  })

  it("fires the join after one of two parallel steps is retried", () => {
    const story = new Story()
      .developed()
      .judge("qa", "pass")
      .end("reviewer", { type: "failed", error: "x", transient: false })
    expect(story.ask({ type: "retry" }).ready()).toEqual(["reviewer"])
    expect(story.start().judge("reviewer", "pass").ready()).toEqual(["committer"])
  })

  it("goes on without an optional step that fails, and says so", () => {
    const story = new Story({ task: { optional: true } })
      .start()
      .end("task", { type: "failed", error: "boom", transient: false })
    expect(statusOf(story.run)).toMatchObject({ status: "completed", notes: ["task was skipped: boom"] })
  })

  it("lets only the current attempt begin an outside effect", () => {
    const story = new Story({ task: {} }).start()
    const of = story.attempt("task")
    expect(story.ask({ type: "cancel" }).try({ type: "note", of, note: { type: "intent", key: "push" } })).toMatch(
      /is over/
    )
  })
})

describe("controls", () => {
  it("lets running steps finish in a pause, and starts none", () => {
    const story = new Story().developed().ask({ type: "pause" }).judge("reviewer", "pass").judge("qa", "pass")
    expect(story.ready()).toEqual([])
    expect(story.ask({ type: "resume" }).ready()).toEqual(["committer"])
  })

  it("does nothing for a command that it has seen", () => {
    const story = new Story().developed().ask({ type: "pause" }, "same").ask({ type: "resume" })
    expect(story.ask({ type: "pause" }, "same").run.status).toBe("running")
  })

  it("asks for approval again after the tree has changed", () => {
    const story = new Story({ ...DEV, committer: { after: ["qa"], approve: true } }).developed()
    story.judge("reviewer", "pass").judge("qa", "pass")
    expect(story.try({ type: "resume" })).toMatch(/rick approve/)
    story.ask({ type: "approve" }).start().complete("committer", { tree: "edited" }).start()
    expect(story.judge("reviewer", "pass").judge("qa", "pass").run.pause).toBe("approval")
    expect(story.ask({ type: "reject", action: "fail" }).run.status).toBe("failed")
  })
})

describe("added steps", () => {
  const scan = step("scan", { uses: "task", after: ["developer"], feedback_to: "developer" })

  it("gives an added judge a say before the commit", () => {
    const story = new Story()
      .developed()
      .complete("reviewer", { verdict: verdict("pass"), add: { steps: [scan], before: [] } })
    expect(story.judge("qa", "pass").ready()).toEqual(["scan"])
    expect(story.start().judge("scan", "fail").ready()).toEqual(["developer"])
  })

  it("refuses a cycle, a late gate and an editor", () => {
    const story = new Story().developed()
    const add = (steps, before = []) => story.try({ type: "add", steps, before })
    expect(add([step("x", { uses: "task", after: ["committer"] })], ["committer"])).toMatch(/cycle/)
    expect(add([scan], ["reviewer"])).toMatch(/already started/)
    expect(add([step("fixer", { uses: "developer", after: ["qa"] })])).toMatch(/from the start/)
  })

  it("stops a chain of steps that add steps", () => {
    const story = new Story({ s0: { uses: "task" } })
    for (let n = 0; story.run.status !== "failed"; n++) {
      story.start().complete(`s${n}`, { add: { steps: [step(`s${n + 1}`, { uses: "task" })], before: [] } })
    }
    expect(story.run.reason).toBe("s5 failed: Steps may add one another only 5 deep.")
  })
})

describe("admit", () => {
  const agents = { a: { persona: "p" }, b: { persona: "p" } }
  const admitted = (...stories) =>
    Object.fromEntries(
      [...admit(new Map(stories.map((story, n) => [n, demandOf(story.run, story.now)])), stories[0].now)].map(
        ([run, steps]) => [run, [...steps.keys()]]
      )
    )

  it("fills the width in order of arrival, and leaves the rest queued", () => {
    const [first, second, third] = [1, 2, 3].map(() => new Story(agents, { settings: { width: 3 } }))
    expect(admitted(first.start(), second, third)).toEqual({ 1: ["a"] })
    expect(statusOf(third.run)).toMatchObject({ status: "queued", waiting_on: expect.stringContaining("a is queued") })
  })

  it("holds every run on a backend whose quota is spent, and no other", () => {
    const on = (backend) => new Story({ a: agents.a }, { settings: { backend } })
    const wait = { reason: "quota", until: "2030-01-01T01:00:00.000Z", backend: "x" }
    const stories = [on("x").start().end("a", { type: "waiting", wait }), on("x"), on("y")]
    expect(admitted(...stories)).toEqual({ 2: ["a"] })
    expect(admitted(...stories.map((story) => story.later(3_600_000)))).toEqual({ 0: ["a"], 1: ["a"], 2: ["a"] })
  })
})
