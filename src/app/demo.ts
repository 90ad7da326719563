/** The demo's process: the real engine with a scripted agent, and none of the user's settings or runs. */
import { Effect, FileSystem, Layer } from "effect"
import { join } from "node:path"
import { Refused } from "../domain/errors.ts"
import { BASIC, matching } from "../domain/settings/variables.ts"
import * as ScriptedBackends from "../layers/agent/ScriptedBackends.ts"
import { act } from "../programs/demo/sample.ts"
import { tour } from "../programs/demo/tour.ts"
import { Environment } from "../services/system/Environment.ts"
import { engine } from "./engine.ts"
import { memoryInProcess } from "./memory.ts"

export const runDemo = Effect.gen(function* () {
  const environment = yield* Environment
  const directory = yield* Effect.mapError(
    (yield* FileSystem.FileSystem).makeTempDirectory({ prefix: "rick-demo-" }),
    ({ message }) => new Refused({ message: `Cannot make a temporary directory: ${message}` })
  )
  const home = join(directory, "home")
  const variables = {
    ...matching(environment.variables, BASIC, /^(PATH|TMPDIR)$/),
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1"
  }
  // Slow enough to watch.
  const backends = ScriptedBackends.layer(({ prompt, step }) => ({ ...act(step, prompt), takes: "300 millis" }))
  yield* tour(join(directory, "stats")).pipe(
    Effect.provide(Layer.provide(engine({ db: join(home, "rick.db"), backends }), memoryInProcess())),
    Effect.provideService(Environment, { ...environment, home, configDir: home, variables })
  )
})
