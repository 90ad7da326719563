// The real engine in this process, on real SQLite and git, with an empty home and a scripted agent.
import { Effect, Layer, ManagedRuntime } from "effect"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import { engine } from "../../src/app/engine.ts"
import * as ScriptedBackends from "../../src/layers/agent/ScriptedBackends.ts"
import { Workflows } from "../../src/services/run/Workflows.ts"
import { Api } from "../../src/services/system/Api.ts"
import { Environment } from "../../src/services/system/Environment.ts"
import { packageDir, scratch } from "./scratch.ts"
import { noAgents } from "./user.ts"

export const environmentIn = (root, variables = {}) => ({
  home: join(root, "state"),
  configDir: join(root, "config"),
  userHome: join(root, "home"),
  packageDir,
  version: "0.0.0",
  cwd: root,
  variables: {
    PATH: process.env.PATH,
    HOME: join(root, "home"),
    GIT_CONFIG_NOSYSTEM: "1",
    ...noAgents(root),
    ...variables
  }
})

/** Without a `script`, the real backends are used. Checks run unconfined unless `settings` say otherwise. */
export const startEngine = async ({ root = scratch(), script, variables, settings, ...options } = {}) => {
  const requests = []
  const backends =
    script &&
    ScriptedBackends.layer((request) => {
      requests.push(request)
      return script(request)
    })
  const environment = environmentIn(root, variables)
  const layer = engine({
    db: join(root, "state/rick.db"),
    backends,
    settings: { sandbox: "host", ...settings },
    ...options
  })
  const runtime = ManagedRuntime.make(Layer.provide(layer, Layer.succeed(Environment, environment)))
  onTestFinished(() => runtime.dispose())
  const { api, workflows } = await runtime.runPromise(Effect.all({ api: Api, workflows: Workflows }))

  const start = async (request) =>
    (await runtime.runPromise(workflows.start({ prompt: "Do the task", ...request }))).workflow_id
  const wait = (id) => runtime.runPromise(workflows.wait(id))
  return {
    root,
    requests,
    runtime,
    start,
    wait,
    run: async (request) => wait(await start(request)),
    control: (id, control, commandId) => runtime.runPromise(workflows.control(id, control, commandId)),
    /** Calls an operation, as in `call("status", { id })`. */
    call: (operation, payload) => runtime.runPromise(api[operation](payload)),
    events: async (id) => (await runtime.runPromise(api.events({ id, limit: 1000 }))).items,
    promptsOf: (step) => requests.filter((request) => request.step === step).map((request) => request.prompt),
    stop: () => runtime.dispose()
  }
}

export const pass = { answer: { verdict: "pass", summary: "Fine" } }
export const fail = (description) => ({
  answer: { verdict: "fail", summary: "Not yet", findings: [{ severity: "major", description }] }
})
