// A few of the kills in `test/system/crash.test.ts`.
import { expect, it } from "vitest"
import { crashSite } from "../../support/crashes.ts"

it.each([1, 21])("finishes a run whose server was killed after event %i", async (number) =>
  expect((await crashSite().killAfterEvent(number)).version).toBeGreaterThanOrEqual(number)
)
