import { expect, it } from "vitest"
import { chooseLessons, rankLessons } from "../../../src/domain/memory/lessons/choose.ts"
import { STEP_BRIEFING_BUDGET, stepBriefing } from "../../../src/domain/memory/lessons/stepBriefing.ts"

const lesson = (id, at, { file = "cart.js", ...more } = {}) => ({
  ...{ id, at, text: id, role: null, files: [file] },
  lesson: { origin: "finding", anchors: [{ file }], taught: ["a"], helped: [], recurred: [], pinned: false, ...more }
})

const shown = (lessons, stale = []) =>
  chooseLessons(
    rankLessons({ task: "Empty the cart", role: "developer", files: [] }, lessons, []).map((each) => ({
      ...each,
      unmerged: false,
      changed: stale.includes(each.chunk.id) ? each.chunk.files : []
    }))
  ).map(({ chunk }) => chunk.id)

it("ranks the newer lesson first, unless its code has changed or the other has done better", () => {
  const [older, newer] = [lesson("older", 1), lesson("newer", 2)]
  expect(shown([older, newer])).toEqual(["newer", "older"])
  expect(shown([older, newer], ["newer"])).toEqual(["older", "newer"])
  expect(shown([lesson("older", 1, { helped: ["b"] }), newer])).toEqual(["older", "newer"])
  expect(shown([older, lesson("newer", 2, { recurred: ["b"] })])).toEqual(["older", "newer"])
})

it("shows an unrelated lesson only if it is pinned", () => {
  const elsewhere = [lesson("pinned", 1, { file: "mail.js", pinned: true }), lesson("other", 3, { file: "mail.js" })]
  expect(shown([lesson("near", 2), ...elsewhere])).toEqual(["pinned", "near"])
})

it("fits five lessons and some decisions in its budget, however long they are", () => {
  const long = "word\n".repeat(5000)
  const chunk = { ...lesson("long", 1, { file: long }), text: long }
  const { text } = stepBriefing(
    Array.from({ length: 5 }, () => ({ chunk, changed: [long], unmerged: true })),
    Array.from({ length: 8 }, () => ({ id: "decision", at: 1, source: "user", summary: long }))
  )
  expect(text.length).toBeLessThanOrEqual(STEP_BRIEFING_BUDGET)
  expect(text.match(/^- /gm)).toHaveLength(8)
})
