import { Effect, Exit, Logger, Scope } from "effect"
import { readdirSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { stateRules } from "../../../src/layers/confinement/state.ts"
import { scratch } from "../../support/scratch.ts"

it("keeps a link that one agent plants from a second that starts meanwhile", async () => {
  const path = scratch()
  const run = (effect) => Effect.runPromise(Effect.provide(effect, Logger.layer([])))
  const [first, second] = [Scope.makeUnsafe(), Scope.makeUnsafe()]
  await run(Scope.provide(stateRules({ path, watched: [".env"] }), first))
  symlinkSync("../a-key", join(path, ".env"))

  await run(Scope.provide(stateRules({ path, watched: [".env"] }), second))
  expect(readdirSync(path)).toEqual([expect.stringContaining(".env.set-aside-")])
  for (const scope of [first, second]) await run(Scope.close(scope, Exit.void))
  expect(readdirSync(path)).toEqual([expect.stringContaining(".env.set-aside-")])
})
