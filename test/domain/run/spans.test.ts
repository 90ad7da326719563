import { expect, it } from "vitest"
import { spansOf } from "../../../src/domain/run/spans.ts"
import { DEV, Story } from "../../support/story.ts"

it("keeps a retried run under its first span, and says what each attempt spent", () => {
  const story = new Story(DEV).developed()
  const usage = { input: 1, cached: 2, output: 3, usd: 0.5 }
  story.send({ type: "note", of: story.attempt("qa"), note: { type: "usage", backend: "x", usage, denied: [] } })
  story.judge("qa", "pass").end("reviewer", { type: "failed", error: "Broke", transient: false })
  story.later(1000).ask({ type: "retry" }).start().ask({ type: "cancel" })
  const spans = spansOf(story.events)
  const [qa, failed, first, again, second] = spans.slice(2)
  expect(qa.attributes).toMatchObject({ "rick.verdict": "pass", "gen_ai.usage.input_tokens": 3, "rick.cost.usd": 0.5 })
  expect([failed, first, again, second]).toMatchObject([
    { name: "reviewer", hasFailed: true, parent: first.key },
    { name: "run test", hasFailed: true, parent: undefined },
    { name: "reviewer", hasFailed: false, parent: second.key },
    { name: "run test", hasFailed: false, parent: first.key, start: story.now }
  ])
  expect(new Set(spans.map(({ key }) => key)).size).toBe(spans.length)
})
