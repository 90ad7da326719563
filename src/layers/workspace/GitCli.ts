/** Git through its command line, with none of the side effects that a user's configuration can add. */
import { Effect, Layer } from "effect"
import { delimiter, isAbsolute } from "node:path"
import { BASIC, GIT, HOST, matching, type Variables } from "../../domain/settings/variables.ts"
import { headline } from "../../domain/text.ts"
import { Environment } from "../../services/system/Environment.ts"
import { type Output, Processes, type Program, type SpawnFailed } from "../../services/system/Processes.ts"
import { Git, GitFailed } from "../../services/workspace/Git.ts"

const CONFIG = [
  "gc.auto=0",
  "maintenance.auto=false",
  "checkout.workers=0",
  "core.fsmonitor=false",
  "core.quotePath=false",
  "core.safecrlf=false",
  "safe.bareRepository=all",
  "core.sparseCheckout=false",
  "core.splitIndex=false",
  "core.ignoreStat=false",
  "submodule.recurse=false",
  "color.ui=false"
]

const make = Effect.gen(function* () {
  const processes = yield* Processes
  const { variables } = yield* Environment
  // Found once, and never through a relative entry on PATH, which would mean the tree under work.
  const command = (yield* processes.which("git", variables.PATH ?? "")) ?? "git"
  const base = {
    ...matching(variables, BASIC, HOST, GIT, /^PATH$/),
    LANGUAGE: "en",
    GIT_TERMINAL_PROMPT: "0",
    GIT_OPTIONAL_LOCKS: "0"
  }

  /** Hooks are anybody's programs, and may leave children behind. */
  const runWithHooks = (program: Program): Effect.Effect<Output, SpawnFailed> =>
    Effect.suspend(() => {
      const text = { stdout: "", stderr: "" }
      return processes
        .stream(program, (line, from) => Effect.sync(() => void (text[from] += `${line}\n`)))
        .pipe(Effect.map((code) => ({ code, ...text })))
    })

  return Git.of((cwd, args, { env, hooks, stdin } = {}) => {
    const config = [...CONFIG, `core.hooksPath=${hooks ?? "/dev/null"}`].flatMap((setting) => ["-c", setting])
    const given: Variables = { ...base, ...env }
    // Git starts ssh, gpg and filters from PATH, with the tree under work as their directory.
    const PATH = (given.PATH ?? "").split(delimiter).filter(isAbsolute).join(delimiter) || "/usr/bin:/bin"
    const program = { command, args: [...config, ...args], cwd, env: { ...given, PATH }, stdin }
    return (hooks === undefined ? processes.run(program) : runWithHooks(program)).pipe(
      Effect.mapError(({ message }) => new GitFailed({ message })),
      Effect.flatMap(({ code, stderr, stdout }) => {
        if (code === 0) return Effect.succeed(stdout.replace(/\n$/, ""))
        const cause = headline(/^(fatal|error):.*/m.exec(stderr)?.[0] ?? stderr + stdout, 400)
        return new GitFailed({ message: `git ${args[0]} failed in ${cwd}: ${cause}`, output: stdout + stderr })
      })
    )
  })
})

export const layer: Layer.Layer<Git, never, Processes | Environment> = Layer.effect(Git, make)
