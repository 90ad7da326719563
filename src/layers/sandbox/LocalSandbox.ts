/** Confines checks with this machine's own means, or not at all where the user has chosen `sandbox: host`. */
import { Effect, FileSystem, Layer } from "effect"
import { SandboxUnavailable } from "../../domain/errors.ts"
import type { RunSettings } from "../../domain/settings/settings.ts"
import { BASIC, HOST, matching, named } from "../../domain/settings/variables.ts"
import { headline } from "../../domain/text.ts"
import { Environment } from "../../services/system/Environment.ts"
import { type OnLine, Processes } from "../../services/system/Processes.ts"
import { Settings } from "../../services/system/Settings.ts"
import { type Check, Sandbox } from "../../services/workspace/Sandbox.ts"
import { bubblewrap } from "./bubblewrap.ts"
import type { Driver } from "./driver.ts"
import { policyFor } from "./policy.ts"
import { sandboxRuntime } from "./sandboxRuntime.ts"

const make = Effect.fnUntraced(function* (driver: Driver) {
  const processes = yield* Processes
  const settings = yield* Settings
  const environment = yield* Environment
  const fs = yield* FileSystem.FileSystem
  const scratchDirectory = Effect.flatMap(fs.makeTempDirectoryScoped({ prefix: "rick-" }), fs.realPath)

  const run = Effect.fnUntraced(
    function* (check: Check, onLine: OnLine) {
      const confined = check.settings.sandbox !== "host"
      const env = {
        ...matching(environment.variables, BASIC, ...(confined ? [] : [HOST])),
        ...{ PATH: check.settings.path, CI: "true", NO_COLOR: "1" },
        ...named(yield* settings.variables, check.settings.gate.env)
      }
      const cwd = yield* fs.realPath(check.cwd)
      const program = { command: "/bin/sh", args: ["-c", check.command], cwd, env }
      if (!confined) return yield* processes.stream(program, onLine)
      const policy = yield* Effect.try({
        try: () => policyFor({ ...check, cwd }, environment),
        catch: (cause) => ({ message: String(cause) })
      })
      const wrapped = yield* driver.wrap(program, policy, yield* scratchDirectory)
      // Left to the system, a relative entry on PATH would let the tree under work supply the sandbox itself.
      const command = yield* processes.which(wrapped.command, check.settings.path)
      if (command === undefined)
        return yield* Effect.fail({ message: `${wrapped.command} is not installed or not on PATH` })
      return yield* processes.stream({ ...wrapped, command }, onLine)
    },
    Effect.scoped,
    Effect.mapError(({ message }) => new SandboxUnavailable({ message }))
  )

  const probe = Effect.fnUntraced(
    function* (runSettings: RunSettings) {
      if (runSettings.sandbox === "host") return
      const cwd = yield* scratchDirectory
      const lines: Array<string> = []
      const check = {
        command: "true",
        cwd,
        settings: runSettings,
        repo: { path: cwd, git_dir: cwd, base: "", base_tree: "" }
      }
      const code = yield* run(check, (line) => Effect.sync(() => void lines.push(line)))
      if (code !== 0) return yield* Effect.fail({ message: lines.join(" ") || `it exited with ${code}` })
    },
    Effect.scoped,
    Effect.mapError(
      ({ message }) =>
        new SandboxUnavailable({
          message:
            `Cannot start: checks run in a sandbox, and it does not work here (${headline(message, 300)}). ${driver.fix(message)}. ` +
            "Or set `sandbox: host` in config.yaml to run checks unconfined."
        })
    )
  )

  return Sandbox.of({ run, probe })
})

export const layer = (
  driver: Driver = process.platform === "darwin" ? sandboxRuntime : bubblewrap
): Layer.Layer<Sandbox, never, Processes | Settings | Environment | FileSystem.FileSystem> =>
  Layer.effect(Sandbox, make(driver))
