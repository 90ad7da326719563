/** The command line's process. Its commands talk to the server; the server and the demo load only when asked for. */
import * as NodeHttpClient from "@effect/platform-node/NodeHttpClient"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Exit, Layer, Logger, type LogLevel, References } from "effect"
import * as HomeServerFiles from "../layers/system/HomeServerFiles.ts"
import * as NodeEnvironment from "../layers/system/NodeEnvironment.ts"
import * as OnDemandDaemon from "../layers/system/OnDemandDaemon.ts"
import * as RemoteApi from "../layers/system/RemoteApi.ts"
import { main } from "../programs/cli/main.ts"
import { Environment } from "../services/system/Environment.ts"

const LEVELS: ReadonlyArray<LogLevel.LogLevel> = ["Debug", "Info", "Warn", "Error", "None"]
const INTERRUPTED = 130

const logging = Layer.mergeAll(
  Logger.layer([Logger.withConsoleError(Logger.formatLogFmt)]),
  Layer.effect(
    References.MinimumLogLevel,
    Effect.map(
      Environment,
      ({ variables }) =>
        LEVELS.find((level) => variables.RICK_LOG_LEVEL?.toLowerCase().startsWith(level.toLowerCase())) ?? "Info"
    )
  )
)

export const start = (packageDir: string): void => {
  const layers = RemoteApi.layer.pipe(
    Layer.provideMerge(OnDemandDaemon.layer),
    Layer.provideMerge(Layer.mergeAll(HomeServerFiles.layer, NodeHttpClient.layerNodeHttp, logging)),
    Layer.provideMerge(Layer.mergeAll(NodeEnvironment.layer(packageDir), NodeServices.layer))
  )
  // A signal is how a server is asked to stop, so for a server it is a normal end.
  let onSignal = INTERRUPTED
  const program = main(process.argv.slice(2), {
    serve: (options) => {
      onSignal = 0
      return Effect.flatMap(
        Effect.promise(() => import("./server.ts")),
        ({ runServer }) => runServer(options)
      )
    },
    demo: Effect.flatMap(
      Effect.promise(() => import("./demo.ts")),
      ({ runDemo }) => runDemo
    )
  })
  NodeRuntime.runMain(Effect.provide(program, layers), {
    // The process then ends by itself, so that output to a pipe is never cut short.
    teardown: (exit, done) => {
      if (!Exit.isSuccess(exit)) return done(Exit.hasInterrupts(exit) ? onSignal : 1)
      process.exitCode = Number(exit.value)
      done(0)
    }
  })
}
