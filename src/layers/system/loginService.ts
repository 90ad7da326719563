/** Installs and removes the service that starts the server at login. */
import { Effect, FileSystem } from "effect"
import { HttpClient } from "effect/http"
import { dirname, join } from "node:path"
import { SERVER_NODE_FLAGS } from "../../domain/api/server.ts"
import { Refused, ServerUnavailable } from "../../domain/errors.ts"
import {
  leftOut,
  type Manager,
  managerFor,
  privateProxies,
  type ServiceAction,
  serviceVariables
} from "../../domain/loginService.ts"
import { headline } from "../../domain/text.ts"
import { Daemon } from "../../services/system/Daemon.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Processes } from "../../services/system/Processes.ts"
import { ServerFiles } from "../../services/system/ServerFiles.ts"
import { healthOf } from "./serverHealth.ts"

const PATIENCE = "20 seconds"

export const ownManager = (environment: Environment["Service"]): Manager | undefined =>
  managerFor({ platform: process.platform, uid: process.getuid?.() ?? 0 }, environment)

/** Homebrew deletes a version's directory at an upgrade, and keeps a link to the current one. */
const lastingNode = process.execPath.replace(/\/Cellar\/([^/]+)\/[^/]+\//, "/opt/$1/")

const control = Effect.fnUntraced(function* ({ program }: Manager, args: ReadonlyArray<string>) {
  const { variables } = yield* Environment
  const refuse = (said: string): ServerUnavailable =>
    new ServerUnavailable({ message: `\`${program} ${args.join(" ")}\` failed: ${headline(said, 300)}` })
  const { code, stderr } = yield* (yield* Processes).run({ command: program, args, cwd: "/", env: variables }).pipe(
    Effect.mapError(({ message }) => refuse(message)),
    Effect.timeoutOrElse({ duration: PATIENCE, orElse: () => refuse(`no answer in ${PATIENCE}`) })
  )
  if (code !== 0) return yield* refuse(stderr || `exit code ${code}`)
})

const contents = Effect.fnUntraced(function* (manager: Manager, flags: ReadonlyArray<string>) {
  const { home, packageDir, variables: shell } = yield* Environment
  const command = [lastingNode, ...SERVER_NODE_FLAGS, join(packageDir, "dist", "main.js"), "serve", ...flags]
  const variables = serviceVariables(shell, home)
  const odd = [...command, ...Object.values(variables)].find((text) => /\p{Cc}/u.test(text))
  if (odd === undefined) return manager.render({ command, home, variables })
  return yield* new Refused({
    message: `${JSON.stringify(odd)} holds a control character, which a service's file cannot. Change that path or variable.`
  })
})

const started = Effect.gen(function* () {
  const files = yield* ServerFiles
  const http = yield* HttpClient.HttpClient
  while (true) {
    const info = yield* files.info
    if (info !== undefined && (yield* healthOf(http, info))?.status === "ok") return info
    yield* Effect.sleep("50 millis")
  }
})

const remove = Effect.fnUntraced(function* (manager: Manager) {
  yield* Effect.catch(control(manager, manager.unload), Effect.logDebug)
  yield* (yield* FileSystem.FileSystem).remove(manager.file)
  for (const args of manager.reload) yield* Effect.catch(control(manager, args), Effect.logDebug)
})

const install = Effect.fnUntraced(function* (manager: Manager, text: string) {
  const fs = yield* FileSystem.FileSystem
  const { configDir, home, variables } = yield* Environment
  yield* Effect.mapError(
    control(manager, manager.probe),
    ({ message }) =>
      new ServerUnavailable({
        message: `${manager.whenAbsent} (${message}). Nothing was changed. Commands start the server when they need it; to keep one up, have your own supervisor run \`rick serve\`.`
      })
  )
  yield* fs.makeDirectory(join(home, "logs"), { recursive: true, mode: 0o700 })
  yield* fs.makeDirectory(dirname(manager.file), { recursive: true })
  // Stopped first, because launchd unloads a running job in the background and will not load it again meanwhile.
  const tookOver = yield* (yield* Daemon).stop
  if (yield* fs.exists(manager.file)) yield* remove(manager)
  yield* fs.writeFileString(manager.file, text, { mode: 0o644 })
  const { url } = yield* Effect.forEach([...manager.reload, ...manager.load], (args) => control(manager, args)).pipe(
    Effect.andThen(
      Effect.timeoutOrElse(started, {
        duration: PATIENCE,
        orElse: () => new ServerUnavailable({ message: `The server did not answer in ${PATIENCE}` })
      })
    ),
    // Left in place, it would fail again and again.
    Effect.catch(({ message }) =>
      Effect.andThen(
        remove(manager),
        new ServerUnavailable({
          message: `${message}. The service was removed again. See ${manager.logs}; if a port is taken, choose others with --addr and --grpc-addr.`
        })
      )
    )
  )
  const missing = leftOut(variables)
  return [
    `Installed ${manager.file}. The server is running at ${url}, and starts at each login.`,
    ...(tookOver ? ["It took over from the server that was running, whose runs continue."] : []),
    ...(missing.length > 0
      ? [
          `It does not get ${missing.join(", ")} from this shell. Put what it needs in ${join(configDir, "env")}, and name an agent's key under \`backends.NAME.env\`.`
        ]
      : []),
    ...privateProxies(variables).map(
      (name) => `${name} holds a password, so it is left out. Set it in the service manager's own environment.`
    ),
    `Its log: ${manager.logs}`
  ].join("\n")
})

export const manageService = Effect.fnUntraced(
  function* (action: ServiceAction) {
    const manager = ownManager(yield* Environment)
    if (manager === undefined)
      return yield* new Refused({ message: "A service needs Linux or macOS. On Windows, use Rick inside WSL2." })
    const { file } = manager
    const installed = yield* (yield* FileSystem.FileSystem).exists(file)
    if (action.type === "uninstall") {
      if (!installed) return { file, installed, text: "No service is installed." }
      yield* remove(manager)
      return { file, installed: false, text: `Removed ${file}. Commands start the server when they need it.` }
    }
    const text = yield* contents(manager, action.flags)
    return action.type === "print"
      ? { file, installed, text: text.trimEnd() }
      : { file, installed: true, text: yield* install(manager, text) }
  },
  Effect.catchTag(
    "PlatformError",
    ({ message }) =>
      new Refused({ message: `Cannot change the service's file (${message}). Make that place writable.` })
  )
)
