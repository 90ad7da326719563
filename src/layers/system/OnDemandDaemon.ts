/** Finds the server through `server.json`, and starts one in the background when there is none. */
import { Effect, FileSystem, Layer } from "effect"
import { HttpClient } from "effect/http"
import { spawn } from "node:child_process"
import { closeSync, mkdirSync, openSync, statSync } from "node:fs"
import { join } from "node:path"
import { ALREADY_RUNNING_EXIT_CODE, SERVER_NODE_FLAGS } from "../../domain/api/server.ts"
import { ServerUnavailable } from "../../domain/errors.ts"
import { IDENTITY } from "../../domain/settings/identity.ts"
import { Daemon } from "../../services/system/Daemon.ts"
import { Environment } from "../../services/system/Environment.ts"
import { ServerFiles } from "../../services/system/ServerFiles.ts"
import { MARK } from "./marked.ts"
import { healthOf } from "./serverHealth.ts"

const POLL = "15 millis"
const PATIENCE = "30 seconds"

/** These belong to one caller, and the server outlives it and serves others. */
const CALLERS_OWN = ["RICK_DISABLE_QUALITY_GATE", "PROJECT_PATH", MARK]

interface Child {
  /** Where its own output begins in the log. */
  readonly offset: number
  exitCode?: number
}

const make = Effect.gen(function* () {
  const files = yield* ServerFiles
  const http = yield* HttpClient.HttpClient
  const fs = yield* FileSystem.FileSystem
  const { home, packageDir, variables, version } = yield* Environment
  const log = join(home, "logs", "server.log")

  /** The server that `server.json` names, if that very process answers. The token is sent nowhere else. */
  const running = Effect.gen(function* () {
    const info = yield* files.info
    if (info === undefined) return undefined
    const health = yield* healthOf(http, info)
    return health && { ...info, ...health }
  })

  // Not a scoped child process: the server is meant to outlive this one.
  const launch = Effect.try({
    try: (): Child => {
      mkdirSync(join(home, "logs"), { recursive: true, mode: 0o700 })
      const output = openSync(log, "a", 0o600)
      const child: Child = { offset: statSync(log).size }
      const env = {
        ...Object.fromEntries(
          Object.entries(variables).filter(([name]) => !CALLERS_OWN.includes(name) && !IDENTITY.test(name))
        ),
        RICK_HOME: home
      }
      const args = [...SERVER_NODE_FLAGS, join(packageDir, "dist", "main.js"), "serve", "--on-demand"]
      spawn(process.execPath, args, { cwd: home, env, detached: true, stdio: ["ignore", output, output] })
        .on("error", () => (child.exitCode = 1))
        .on("exit", (code) => (child.exitCode = code ?? 1))
        .unref()
      closeSync(output)
      return child
    },
    catch: (cause) =>
      new ServerUnavailable({ message: `Cannot start the server: ${cause}. Set RICK_HOME to a directory of your own.` })
  })

  const startFailure = ({ offset }: Child): Effect.Effect<never, ServerUnavailable> =>
    fs.readFile(log).pipe(
      Effect.map((bytes) => new TextDecoder().decode(bytes.subarray(offset)).trim().slice(-2000)),
      Effect.orElseSucceed(() => ""),
      Effect.flatMap((said) => new ServerUnavailable({ message: `The server did not start. ${said || `See ${log}.`}` }))
    )

  const patiently = <A>(
    what: string,
    effect: Effect.Effect<A, ServerUnavailable>
  ): Effect.Effect<A, ServerUnavailable> =>
    Effect.timeoutOrElse(effect, {
      duration: PATIENCE,
      orElse: () => new ServerUnavailable({ message: `The server did not ${what} within ${PATIENCE}. See ${log}.` })
    })

  const end = Effect.fnUntraced(function* (pid: number) {
    yield* Effect.try({
      try: () => process.kill(pid, "SIGTERM"),
      catch: (cause) => new ServerUnavailable({ message: `Cannot stop the server, process ${pid}: ${cause}` })
    })
    while ((yield* files.info)?.pid === pid) yield* Effect.sleep(POLL)
  })

  const services = yield* Effect.context<Environment | FileSystem.FileSystem>()

  /** A login service that ran the old version runs the new one. If it does not come up, a server is started as usual. */
  const replace = Effect.fnUntraced(function* (pid: number) {
    yield* end(pid)
    const { resumeService } = yield* Effect.promise(() => import("./resumeService.ts"))
    if (yield* Effect.provideContext(resumeService, services))
      yield* Effect.timeoutOption(
        Effect.repeat(Effect.delay(running, POLL), { until: (server) => server !== undefined }),
        "10 seconds"
      )
  })

  const reach = Effect.gen(function* () {
    let child: Child | undefined
    while (true) {
      const server = yield* running
      if (server?.status === "ok" && server.version !== version && server.idle) yield* replace(server.pid)
      else if (server?.status === "ok") return { url: server.url, token: yield* files.token }
      else if (server === undefined && (child === undefined || child.exitCode === ALREADY_RUNNING_EXIT_CODE))
        child = yield* launch
      else if (server === undefined && child?.exitCode !== undefined) return yield* startFailure(child)
      yield* Effect.sleep(POLL)
    }
  })

  return Daemon.of({
    reach: patiently("answer", reach),
    stop: patiently(
      "stop",
      Effect.flatMap(running, (server) => (server ? Effect.as(end(server.pid), true) : Effect.succeed(false)))
    )
  })
})

export const layer: Layer.Layer<
  Daemon,
  never,
  ServerFiles | Environment | HttpClient.HttpClient | FileSystem.FileSystem
> = Layer.effect(Daemon, make)
