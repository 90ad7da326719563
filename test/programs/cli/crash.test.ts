// A few of the kills in `test/system/crash.test.ts`.
import { expect, it } from "vitest"
import { crashSite } from "../../support/crashes.ts"

it("finishes a run whose server was killed after its first event, and one killed half-way", async () => {
  const numbers = [1, 21]
  expect((await crashSite().killAfterEvents(() => numbers.shift())).version).toBeGreaterThanOrEqual(21)
})
