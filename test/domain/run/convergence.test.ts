// Review that gets somewhere, or asks a person.
import { expect, it } from "vitest"
import { disputesIn, essence } from "../../../src/domain/review/ledger.ts"
import { statusOf } from "../../../src/domain/run/status.ts"
import { Story } from "../../support/story.ts"

const objects = (story, ...findings) =>
  story
    .complete("reviewer", {
      verdict: { verdict: "fail", summary: "No", findings: findings.map((each) => ({ severity: "major", ...each })) }
    })
    .judge("qa", "pass")
const answers = (story, tree, more) =>
  story
    .start()
    .complete("developer", { tree, ...more })
    .start()
const ledger = (story) => statusOf(story.run).review.map(({ id, state }) => `${id} ${state}`)
const [A, B, C] = ["a", "b", "c"].map((description) => ({ description }))

it("keeps a finding's id when its judge names it or words it the same, and resolves what is left out", () => {
  const story = answers(objects(new Story().developed(), A, B, C), "tree-2")
  objects(
    story,
    { description: "in other words", id: "reviewer-2" },
    { description: " C" },
    { description: "d", id: "x" }
  )
  expect(ledger(story)).toEqual(["reviewer-1 resolved", "reviewer-2 open", "reviewer-3 open", "reviewer-4 open"])
  expect(story.run).toMatchObject({ status: "running", round: 3 })
})

it("pauses on the same failure twice running, and goes on when resumed", () => {
  const story = objects(answers(objects(new Story().developed(), A), "tree-2"), A)
  expect(story.run).toMatchObject({ pause: "stuck", reason: expect.stringContaining("reviewer twice running") })
  expect(story.ask({ type: "resume" }).ready()).toEqual(["developer"])
})

it("pauses when the work returns to rejected files, before any judge is paid for", () => {
  const story = objects(answers(objects(new Story().developed(), A), "tree-2"), B)
  expect(answers(story, "tree-1").run.reason).toContain("the files that reviewer rejected in round 1")
  expect(story.step("reviewer").attempt).toBe(2)
  expect(story.ask({ type: "resume" }).ready()).toEqual(["reviewer", "qa"])
})

it("takes a dispute to a person, whose override holds for those files only", () => {
  const disputed = () =>
    answers(objects(new Story().developed(), A), "tree-1", { disputes: [{ id: "reviewer-1", reason: "It is fine" }] })
  const story = disputed()
  expect([story.run.pause, ledger(story)]).toEqual(["stuck", ["reviewer-1 disputed"]])
  expect(story.try({ type: "override", reason: " " })).toMatch(/needs a reason/)

  story.ask({ type: "override", reason: "Agreed" })
  expect([story.ready(), ledger(story)]).toEqual([["qa"], ["reviewer-1 waived"]])
  expect(answers(story.start().judge("qa", "fail"), "tree-2").step("reviewer").status).toBe("running")
})

it("does not let an override past a check", () => {
  const steps = {
    workspace: {},
    developer: { after: ["workspace"] },
    check: { run: "false", after: ["developer"], feedback_to: "developer" }
  }
  const story = new Story(steps, { max_iterations: 0 }).developed().judge("check", "fail")
  expect(story.try({ type: "override", reason: "Please" })).toMatch(/A failed check cannot/)
})

it("sees through timings, and not through values", () => {
  expect(essence("failed in 12 ms at /tmp/a1/x")).toBe(essence("Failed in 340ms at\n/tmp/b2/x"))
  expect(essence("expected 1 to be 2")).not.toBe(essence("expected 3 to be 2"))
})

it("reads disputes as agents write them", () =>
  expect(disputesIn("Disputed reviewer-1: no\n- **Disputed `qa-12`** — it is tested\nI disputed qa-2: x")).toEqual([
    { id: "reviewer-1", reason: "no" },
    { id: "qa-12", reason: "it is tested" }
  ]))
