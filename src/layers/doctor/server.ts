/** Whether the server answers, if there is one, and whether the login service can still start it. */
import { Effect, FileSystem } from "effect"
import { HttpClient } from "effect/http"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { failed, ok, unused, warning } from "../../domain/diagnosis.ts"
import { Environment } from "../../services/system/Environment.ts"
import { ServerFiles } from "../../services/system/ServerFiles.ts"
import { ownManager } from "../system/loginService.ts"
import { healthOf } from "../system/serverHealth.ts"

const NAME = "server"

/** After a crash, its id may have gone to another program. Only Linux can tell. */
const isServer = (pid: number): Effect.Effect<boolean> =>
  Effect.orElseSucceed(
    Effect.try(
      () =>
        pid > 0 &&
        process.kill(pid, 0) &&
        (process.platform !== "linux" || readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("\0serve"))
    ),
    () => false
  )

const liveServer = Effect.gen(function* () {
  const info = yield* (yield* ServerFiles).info
  return info !== undefined && (yield* isServer(info.pid)) ? info : undefined
})

export const checkServer = Effect.gen(function* () {
  const { home, version } = yield* Environment
  const info = yield* liveServer
  if (info === undefined) return [unused(NAME, "Not running. A command that needs it starts it")]
  const health = yield* healthOf(yield* HttpClient.HttpClient, info)
  const about = `${info.version} at ${info.url}, process ${info.pid}`
  if (health === undefined)
    return [
      failed(NAME, `${about}, does not answer.`, `See ${join(home, "logs", "server.log")}, and end that process.`)
    ]
  return health.version === version
    ? [ok(NAME, about)]
    : [
        warning(
          NAME,
          `${about}, but this command is ${version}.`,
          "Run `rick stop`. Its runs continue at the next start."
        )
      ]
})

/** Node and Rick's script. */
const programsOf = (command: ReadonlyArray<string>): ReadonlyArray<string> =>
  command.filter((word) => !word.startsWith("--")).slice(0, 2)

export const checkService = Effect.gen(function* () {
  const environment = yield* Environment
  const manager = ownManager(environment)
  if (manager === undefined || !existsSync(manager.file)) return [unused("service", "Not installed")]
  const text = yield* (yield* FileSystem.FileSystem).readFileString(manager.file)
  const missing = programsOf(manager.commandIn(text)).find((path) => !existsSync(path))
  const fix = "Run `rick service install` again."
  if (missing !== undefined) return [failed("service", `${manager.file} names ${missing}, which is gone.`, fix)]
  return manager.serves(text, environment.home) && (yield* liveServer) === undefined
    ? [warning("service", "It is installed but stopped, so no trigger starts a run.", fix)]
    : [ok("service", manager.file)]
})
