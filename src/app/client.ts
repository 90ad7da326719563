/** The command line's process. Its commands talk to the server; the server and the demo load only when asked for. */
import * as NodeHttpClient from "@effect/platform-node/NodeHttpClient"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Exit, Layer } from "effect"
import * as HomeServerFiles from "../layers/system/HomeServerFiles.ts"
import * as NodeEnvironment from "../layers/system/NodeEnvironment.ts"
import * as OnDemandDaemon from "../layers/system/OnDemandDaemon.ts"
import * as RemoteApi from "../layers/system/RemoteApi.ts"
import { main } from "../programs/cli/main.ts"
import { MemoryApi } from "../services/memory/MemoryApi.ts"
import { logging } from "./logging.ts"
import { memoryOnDemand } from "./memoryOnDemand.ts"

const INTERRUPTED = 130

const memory = Layer.effect(MemoryApi, memoryOnDemand)

export const start = (packageDir: string): void => {
  // A reader that has seen enough, such as `head`, is no failure. Output that is lost in any other way is.
  let isOutputLost = false
  for (const stream of [process.stdout, process.stderr])
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code === "EPIPE" || stream === process.stderr || isOutputLost) return
      isOutputLost = true
      process.exitCode = 1
      console.error(`Cannot write the output (${error.message}). Send it somewhere else.`)
    })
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
    ),
    doctor: Effect.flatMap(
      Effect.promise(() => import("./doctor.ts")),
      ({ runDoctor }) => runDoctor
    ),
    service: (action) =>
      Effect.flatMap(
        Effect.promise(() => import("./service.ts")),
        ({ runService }) => runService(action)
      )
  })
  NodeRuntime.runMain(Effect.provide(program, layers), {
    // The process then ends by itself, so that output to a pipe is never cut short.
    teardown: (exit, done) => {
      if (!Exit.isSuccess(exit)) return done(Exit.hasInterrupts(exit) ? onSignal : 1)
      if (!isOutputLost) process.exitCode = Number(exit.value)
      done(0)
    }
  })
}
