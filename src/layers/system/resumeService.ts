/** Starts the login service again after its server was ended to make way for a new version. */
import { Effect, FileSystem } from "effect"
import { execFile } from "node:child_process"
import { join } from "node:path"
import { Environment } from "../../services/system/Environment.ts"
import { ownManager } from "./loginService.ts"

/** Whether it did. A service of another home, or one that would start another copy of Rick, is left alone. */
export const resumeService: Effect.Effect<boolean, never, Environment | FileSystem.FileSystem> = Effect.gen(
  function* () {
    const environment = yield* Environment
    const { home, packageDir, variables } = environment
    const manager = ownManager(environment)
    if (manager === undefined) return false
    const text = yield* Effect.orElseSucceed((yield* FileSystem.FileSystem).readFileString(manager.file), () => "")
    if (!manager.serves(text, home) || !manager.commandIn(text).includes(join(packageDir, "dist", "main.js")))
      return false
    return yield* Effect.callback<boolean>((resume, signal) => {
      execFile(manager.program, manager.restart, { env: variables, signal, timeout: 10_000 }, (error) =>
        resume(Effect.succeed(error === null))
      )
    })
  }
)
