/** `rick init`, with an engine of its own in which to try the checks, so that no server starts and no run is kept. */
import { Effect, FileSystem } from "effect"
import { basename, join } from "node:path"
import { IN_MEMORY } from "../layers/store/SqliteEventStore.ts"
import type { InitOptions } from "../programs/cli/init.ts"
import { init } from "../programs/init/init.ts"
import { TRIAL, tryChecks } from "../programs/init/tryChecks.ts"
import { Environment } from "../services/system/Environment.ts"
import { Git } from "../services/workspace/Git.ts"
import { engine } from "./engine.ts"
import { system } from "./memory.ts"

const inScratchEngine = Effect.fnUntraced(
  function* (checkout: string) {
    const fs = yield* FileSystem.FileSystem
    const git = yield* Git
    const environment = yield* Environment
    yield* fs.makeDirectory(environment.home, { recursive: true, mode: 0o700 })
    const home = yield* fs.makeTempDirectoryScoped({ directory: environment.home, prefix: "trial-" })
    const removeWorktrees = Effect.flatMap(git(checkout, ["worktree", "list", "--porcelain", "-z"]), (list) =>
      Effect.forEach(
        list
          .split("\0")
          .filter((line) => line.startsWith("worktree ") && line.includes(join("/", basename(home), "/"))),
        (line) => git(checkout, ["worktree", "remove", "-ff", line.slice("worktree ".length)])
      )
    )
    yield* Effect.addFinalizer(() => Effect.catch(removeWorktrees, Effect.logDebug))
    return yield* tryChecks(checkout).pipe(
      Effect.provide(engine({ db: IN_MEMORY, workflows: [TRIAL] }), { local: true }),
      Effect.provideService(Environment, { ...environment, home })
    )
  },
  Effect.scoped,
  Effect.catch(({ message }) => Effect.succeed({ passed: false, report: `The checks could not be tried: ${message}` }))
)

export const runInit = Effect.fnUntraced(function* (options: InitOptions) {
  yield* init(options, inScratchEngine)
}, Effect.provide(system))
