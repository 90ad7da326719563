/** Runs checks in the sandbox that the settings choose, or in none where the user has chosen `sandbox: host`. */
import { Effect, FileSystem, Layer } from "effect"
import { join } from "node:path"
import { SandboxUnavailable } from "../../domain/errors.ts"
import type { RunSettings } from "../../domain/settings/settings.ts"
import { BASIC, HOST, matching, named } from "../../domain/settings/variables.ts"
import { headline } from "../../domain/text.ts"
import { Environment } from "../../services/system/Environment.ts"
import { type OnLine, Processes, type Program } from "../../services/system/Processes.ts"
import { Settings } from "../../services/system/Settings.ts"
import { type Check, Sandbox } from "../../services/workspace/Sandbox.ts"
import { bubblewrap } from "./bubblewrap.ts"
import { container, removeOrphans } from "./container.ts"
import type { Driver } from "./driver.ts"
import { located, policyOf, type Runner, type RunnerServices } from "./runner.ts"
import { sandboxRuntime } from "./sandboxRuntime.ts"
import { vm } from "./vm.ts"

/** The data limit counts writable memory only, unlike the one on address space, under which Node, Go and the JVM do not start. */
const limited = (program: Program, mebibytes: number | undefined): Program =>
  mebibytes === undefined
    ? program
    : {
        ...program,
        command: "/bin/sh",
        args: ["-c", `ulimit -d ${mebibytes * 1024} && exec "$@"`, "sh", program.command, ...program.args]
      }

/** `sandbox: auto`: the operating system's own means. */
const native = (driver: Driver): Runner => ({
  run: Effect.fnUntraced(function* ({ check, program, scratch }, onLine) {
    const policy = yield* policyOf(check, yield* Environment)
    const wrapped = yield* driver.wrap(limited(program, check.settings.gate.memory), policy, scratch)
    const command = yield* located(wrapped.command, check.settings.path)
    return yield* (yield* Processes).stream({ ...wrapped, command }, onLine)
  }),
  fix: (reason) => driver.fix(reason)
})

const make = Effect.fnUntraced(function* (driver: Driver) {
  const services = yield* Effect.context<RunnerServices>()
  const processes = yield* Processes
  const settings = yield* Settings
  const environment = yield* Environment
  const fs = yield* FileSystem.FileSystem
  const scratchDirectory = Effect.flatMap(fs.makeTempDirectoryScoped({ prefix: "rick-" }), fs.realPath)
  const runners = { auto: native(driver), container, vm }
  yield* removeOrphans

  const run = Effect.fnUntraced(
    function* (check: Check, onLine: OnLine) {
      const { sandbox } = check.settings
      // Go would compile its standard library for every check, since its own cache is in the hidden home.
      const cache = sandbox === "auto" ? check.cache : undefined
      if (cache) yield* fs.makeDirectory(cache, { recursive: true, mode: 0o700 })
      const env = {
        ...matching(environment.variables, BASIC, ...(sandbox === "host" ? [HOST] : [])),
        ...{ PATH: check.settings.path, CI: "true", NO_COLOR: "1" },
        ...(cache && { GOCACHE: join(cache, "go-build") }),
        ...named(yield* settings.variables, check.settings.gate.env)
      }
      const cwd = yield* fs.realPath(check.cwd)
      const program = { command: "/bin/sh", args: ["-c", check.command], cwd, env }
      if (sandbox === "host") return yield* processes.stream(program, onLine)
      return yield* runners[sandbox].run(
        { check: { ...check, cwd }, program, scratch: yield* scratchDirectory },
        onLine
      )
    },
    Effect.scoped,
    Effect.provideContext(services),
    Effect.mapError(({ message }) => new SandboxUnavailable({ message }))
  )

  const tryOut = Effect.fnUntraced(
    function* (runSettings: RunSettings) {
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
    Effect.timeoutOrElse({
      duration: "3 minutes",
      orElse: () => Effect.fail({ message: "it did not start in 3 minutes" })
    })
  )

  const probe = (runSettings: RunSettings): Effect.Effect<void, SandboxUnavailable> => {
    const { gate, sandbox } = runSettings
    if (sandbox === "host") return Effect.void
    const refusal = (reason: string): SandboxUnavailable =>
      new SandboxUnavailable({ message: `Cannot start: ${reason}`, isDefault: sandbox === "auto" })
    if (sandbox !== "auto" && gate.ports.length > 0)
      return refusal(
        `\`sandbox: ${sandbox}\` cannot grant \`gate.ports\`. Remove them and start that server inside the check, or set \`sandbox: auto\`.`
      )
    return Effect.mapError(tryOut(runSettings), ({ message }) =>
      refusal(
        `checks run in a sandbox, and it does not work here (${headline(message, 300)}). ${runners[sandbox].fix(message)}. ` +
          (sandbox === "auto"
            ? "Or set `sandbox: host` in config.yaml to run checks unconfined."
            : "Or set `sandbox: auto` in config.yaml.")
      )
    )
  }

  return Sandbox.of({ run, probe })
})

export const layer = (
  driver: Driver = process.platform === "darwin" ? sandboxRuntime : bubblewrap
): Layer.Layer<Sandbox, never, RunnerServices | Settings> => Layer.effect(Sandbox, make(driver))
