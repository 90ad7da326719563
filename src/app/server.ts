/** The server process. */
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import { Console, Effect, FileSystem, Layer } from "effect"
import { HttpServer } from "effect/http"
import { createServer } from "node:http"
import { join, resolve } from "node:path"
import { ALREADY_RUNNING_EXIT_CODE } from "../domain/api/server.ts"
import { redact } from "../domain/capture/redact.ts"
import { Refused, ServerUnavailable } from "../domain/errors.ts"
import { LIMITS } from "../domain/limits.ts"
import { isOn } from "../domain/settings/variables.ts"
import { holdLock } from "../layers/store/fileLock.ts"
import { IN_MEMORY } from "../layers/store/SqliteEventStore.ts"
import { rotateLog } from "../programs/background/rotateLog.ts"
import { runTriggers } from "../programs/background/triggers/triggers.ts"
import { callerIn, Exit, report } from "../programs/cli/root.ts"
import type { ServerOptions } from "../programs/cli/server.ts"
import { serve } from "../programs/http/serve.ts"
import { Environment } from "../services/system/Environment.ts"
import { ServerFiles } from "../services/system/ServerFiles.ts"
import { Settings } from "../services/system/Settings.ts"
import { chatOnDemand } from "./chat.ts"
import { engine } from "./engine.ts"
import { LogRedaction } from "./logging.ts"
import { serverMemory } from "./serverMemory.ts"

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
      websocket: { maxPayload: LIMITS.request.most }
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

/** The exporter loads only when the standard variables ask for it. */
const traceIfAsked = Effect.gen(function* () {
  const shell = (yield* Environment).variables
  const variables = yield* Effect.orElseSucceed((yield* Settings).variables, () => shell)
  const isOff = isOn(variables.OTEL_SDK_DISABLED) || !/otlp/i.test(variables.OTEL_TRACES_EXPORTER || "otlp")
  if (isOff || !(variables.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || variables.OTEL_EXPORTER_OTLP_ENDPOINT)) return
  const { sendTraces } = yield* Effect.promise(() => import("../programs/background/traces.ts"))
  yield* sendTraces(variables)
})

export const runServer = Effect.fnUntraced(function* (options: ServerOptions) {
  const { address, backend, db, onDemand } = options
  const { cwd, home, variables } = yield* Environment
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
  // A client whose server fails to start reads why in the log, so it is not rotated before then.
  const background = Effect.all([runTriggers(unattached), rotateLog(join(home, "logs", "server.log"))], {
    concurrency: 2
  })
  const serving = serve({
    host: address.host,
    grpc: options.grpc,
    onDemand,
    tools,
    onListening: (info) =>
      report(
        info,
        () => `Rick is serving at ${info.url} (MCP: ${info.url}/mcp, gRPC: ${info.grpc}, token: ${join(home, "token")})`
      ).pipe(Effect.andThen(Effect.forkScoped(background)), Effect.asVoid)
  })
  yield* Effect.andThen(traceIfAsked, serving).pipe(
    Effect.scoped,
    Effect.provide(
      Layer.provideMerge(
        Layer.merge(listen(options), chatOnDemand(tools)),
        engine({ ...store, unattended: true, settings: backend === undefined ? {} : { backend } })
      ).pipe(Layer.provideMerge(serverMemory))
    ),
    Effect.provideService(LogRedaction, redact)
  )
}, Effect.scoped)
