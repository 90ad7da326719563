/** The command line's process. Its commands talk to the server; the server and the demo load only when asked for. */
import * as NodeHttpClient from "@effect/platform-node/NodeHttpClient"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Duration, Effect, Exit, Layer, RcRef } from "effect"
import * as HomeServerFiles from "../layers/system/HomeServerFiles.ts"
import * as NodeEnvironment from "../layers/system/NodeEnvironment.ts"
import * as OnDemandDaemon from "../layers/system/OnDemandDaemon.ts"
import * as RemoteApi from "../layers/system/RemoteApi.ts"
import { main } from "../programs/cli/main.ts"
import { MemoryApi } from "../services/memory/MemoryApi.ts"
import { logging } from "./logging.ts"

const INTERRUPTED = 130

/** Memory's code and its SQLite load at the first call, and stay until the process ends. */
const memory = Layer.effect(
  MemoryApi,
  Effect.map(
    RcRef.make({
      acquire: Effect.flatMap(
        Effect.promise(() => import("./memory.ts")),
        ({ startMemory }) => Effect.provide(startMemory(), logging("SIMPLE_RICK_LOG_LEVEL"))
      ),
      idleTimeToLive: Duration.infinity
    }),
    (started) => ({ open: RcRef.get(started) })
  )
)

export const start = (packageDir: string): void => {
  const layers = RemoteApi.layer.pipe(
    Layer.provideMerge(OnDemandDaemon.layer),
    Layer.provideMerge(
      Layer.mergeAll(HomeServerFiles.layer, NodeHttpClient.layerNodeHttp, logging("RICK_LOG_LEVEL"), memory)
    ),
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
    init: (options) =>
      Effect.flatMap(
        Effect.promise(() => import("./init.ts")),
        ({ runInit }) => runInit(options)
      ),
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
