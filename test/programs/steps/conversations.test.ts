// What agents are told from round to round.
import { expect, it } from "vitest"
import { fail, pass } from "../../support/engine.ts"
import { edit, setUp } from "../../support/project.ts"

it("tells the developer only what is new while the files are as it left them, and judges each tree afresh", async () => {
  const answers = [{ answer: "Hmm" }, fail("Mind the gap"), fail("Mind the step"), pass]
  const rick = await setUp({
    config: { max_iterations: 1 },
    developer: (request) => ({ ...edit(request), conversation: "developing" }),
    reviewer: () => ({ ...answers.shift(), conversation: "reviewing" })
  })
  const { workflow_id: id } = await rick.run({ dag: "develop-only", prompt: "Round half up" })
  await rick.control(id, { type: "cancel" })
  await rick.control(id, { type: "retry", from: "developer" })
  expect(await rick.wait(id)).toMatchObject({ status: "completed" })

  const [developer, reviewer] = ["developer", "reviewer"].map((step) => rick.requests.filter((r) => r.step === step))
  expect(developer.map(({ conversation }) => conversation)).toEqual([undefined, "developing", undefined])
  expect(developer[1].followUp.match(/^# \w+/gm)).toEqual(["# Another", "# Feedback", "# How"])
  expect(developer[1].followUp).toContain("Mind the gap")
  expect(developer[1].prompt).toMatch(/Round half up[^]*Mind the gap/)
  expect(reviewer.map(({ conversation }) => conversation)).toEqual([undefined, "reviewing", undefined, undefined])
  expect(reviewer[1].followUp).toMatch(/^Your last answer held no readable verdict.*$/)

  const logged = await rick.call("logs", { id, step: "developer", kind: "prompt", limit: 9 })
  expect(logged.items.map(({ text }) => text)).toEqual(developer.map(({ followUp, prompt }) => followUp ?? prompt))
  expect(reviewer[2].prompt.match(/^# \w+ \w+/gm)).toEqual([
    "# Your role",
    "# The task",
    "# From the",
    "# The change",
    "# Your open",
    "# How to"
  ])
})
