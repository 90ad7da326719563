/** The server process. */
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import { Console, Effect, FileSystem, Layer } from "effect"
import { HttpServer } from "effect/http"
import { createServer } from "node:http"
import { join, resolve } from "node:path"
import { ALREADY_RUNNING_EXIT_CODE } from "../domain/api/server.ts"
import { Refused, ServerUnavailable } from "../domain/errors.ts"
import * as WorkerMemoryApi from "../layers/memory/WorkerMemoryApi.ts"
import { holdLock } from "../layers/store/fileLock.ts"
import { IN_MEMORY } from "../layers/store/SqliteEventStore.ts"
import { runTriggers } from "../programs/background/triggers/triggers.ts"
import { callerIn, Exit, report } from "../programs/cli/root.ts"
import type { ServerOptions } from "../programs/cli/server.ts"
import { MAX_BODY_BYTES } from "../programs/http/routes.ts"
import { serve } from "../programs/http/serve.ts"
import { Environment } from "../services/system/Environment.ts"
import { ServerFiles } from "../services/system/ServerFiles.ts"
import { chatOnDemand } from "./chat.ts"
import { engine } from "./engine.ts"

const HELD = "held"

const listen = ({
  address: { host, port },
  onDemand
}: ServerOptions): Layer.Layer<HttpServer.HttpServer, ServerUnavailable> => {
  const on = (each: number): ReturnType<typeof NodeHttpServer.make> =>
    NodeHttpServer.make(createServer, {
      host,
      port: each,
      gracefulShutdownTimeout: "1 second",
      websocket: { maxPayload: MAX_BODY_BYTES }
    })
  return Layer.effect(
    HttpServer.HttpServer,
    Effect.mapError(
      Effect.firstSuccessOf(onDemand ? [on(port), on(0)] : [on(port)]),
      ({ cause }) =>
        new ServerUnavailable({ message: `Cannot listen on ${host}:${port} (${cause}). Choose another with --addr.` })
    )
  )
}

/** Makes this the one server of its `RICK_HOME`. */
const claimHome = Effect.gen(function* () {
  const { home } = yield* Environment
  const files = yield* ServerFiles
  yield* Effect.mapError(
    (yield* FileSystem.FileSystem).makeDirectory(home, { recursive: true, mode: 0o700 }),
    ({ message }) =>
      new ServerUnavailable({
        message: `Cannot create ${home} (${message}). Set RICK_HOME to a directory of your own.`
      })
  )
  yield* Effect.catchIf(
    holdLock(join(home, "server.lock"), HELD),
    ({ message }) => message === HELD,
    Effect.fnUntraced(function* () {
      const info = yield* files.info
      yield* Console.error(
        `A server is already running for ${home}${info ? `, at ${info.url}` : ""}. Use it, or end it with \`rick stop\`.`
      )
      return yield* new Exit({ code: ALREADY_RUNNING_EXIT_CODE })
    })
  )
  yield* Effect.addFinalizer(() => Effect.catch(files.withdraw, Effect.logWarning))
})

export const runServer = Effect.fnUntraced(function* (options: ServerOptions) {
  const { address, backend, db, onDemand } = options
  const { cwd, home, packageDir, variables } = yield* Environment
  if (process.platform === "win32")
    return yield* new Refused({ message: "Runs need Linux or macOS. On Windows, use Rick inside WSL2." })
  const isShared = db !== undefined && /^\s*postgres(ql)?:/i.test(db)
  if (!isShared && db?.includes("://"))
    return yield* new Refused({ message: "--db takes the path of a SQLite file, or a postgres:// URL." })
  if (!isShared && options.node)
    return yield* new Refused({ message: "--node-addr is for nodes that share a database. Add --db postgres://…." })
  yield* claimHome
  const store = isShared
    ? yield* (yield* Effect.promise(() => import("./cluster.ts"))).joinCluster(db, options.node)
    : { db: db === IN_MEMORY ? db : resolve(cwd, db ?? join(home, "rick.db")) }
  const caller = yield* callerIn(variables.PROJECT_PATH)
  // Whoever happened to start an on-demand server has no say in the runs of later clients and of triggers.
  const unattached = onDemand ? { path: caller.path } : caller
  const tools = {
    caller: unattached,
    where: { directory: caller.project ?? cwd, isChosen: variables.PROJECT_PATH !== undefined }
  }
  yield* serve({
    host: address.host,
    grpc: options.grpc,
    onDemand,
    tools,
    onListening: (info) =>
      report(
        info,
        () => `Rick is serving at ${info.url} (MCP: ${info.url}/mcp, gRPC: ${info.grpc}, token: ${join(home, "token")})`
      ).pipe(Effect.andThen(Effect.forkScoped(runTriggers(unattached))), Effect.asVoid)
  }).pipe(
    Effect.scoped,
    Effect.provide(
      Layer.provideMerge(
        Layer.merge(listen(options), chatOnDemand(tools)),
        engine({ ...store, unattended: true, settings: backend === undefined ? {} : { backend } })
      ).pipe(Layer.provideMerge(WorkerMemoryApi.layer(join(packageDir, "dist", "memoryWorker.js"))))
    )
  )
}, Effect.scoped)
