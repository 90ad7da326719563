// SIGKILL at every point of a run. `test/programs/cli/crash.test.ts` is the quick subset.
import { expect, it } from "vitest"
import { crashSite } from "../support/crashes.ts"
import { dice } from "../support/dice.ts"

const PATIENT = { timeout: 600_000 }

it.each([1, 2, 3, 4])(
  "finishes runs whose server is killed at 50 random moments, from seed %i",
  PATIENT,
  async (seed) => {
    const site = crashSite()
    const random = dice(seed)
    for (let kills = 0, run = 1; kills < 50; run++)
      kills += await site.killAtRandom(`seed-${seed}-run-${run}`, random, 50 - kills)
  }
)

it("finishes a run whose server was killed after any one of its events", PATIENT, async () => {
  const last = await crashSite().killAfterEvents(({ type, version }) =>
    type === "workspace.removed" ? undefined : version + 1
  )
  expect(last.version).toBeGreaterThan(35)
})
