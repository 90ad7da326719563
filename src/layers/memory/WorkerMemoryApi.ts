/** Memory on a worker thread, which starts at the first call and ends when none has come for a while. */
import * as NodeWorker from "@effect/platform-node/NodeWorker"
import { Effect, FiberHandle, Layer, RcRef, type Scope } from "effect"
import { RpcClient, type RpcClientError } from "effect/rpc"
import { getCompileCacheDir } from "node:module"
import { dirname } from "node:path"
import { Worker } from "node:worker_threads"
import { MemoryRpcs } from "../../domain/api/memory.ts"
import { type RickError, ServerUnavailable } from "../../domain/errors.ts"
import type { MemoryOperations } from "../../services/memory/MemoryApi.ts"
import { openedPerCall } from "../../services/memory/openedPerCall.ts"
import { Environment } from "../../services/system/Environment.ts"

/** Left to itself, V8 lets a thread's nursery grow to tens of megabytes, which an idle server would then hold. */
const YOUNG_MB = 4

/** The thread takes tens of megabytes, so it ends soon after a call. Asked to attend to a queue, it stays longer. */
const IDLE = "20 seconds"
const ATTENDING = "5 minutes"

const lost = ({ message }: { readonly message: string }): ServerUnavailable =>
  new ServerUnavailable({ message: `The memory thread failed (${message}). Try again.` })
const explain = (error: RickError | RpcClientError.RpcClientError): RickError =>
  error._tag === "RpcClientError" ? lost(error) : error

const connect = Effect.fnUntraced(function* (script: string) {
  const cache = getCompileCacheDir()
  const options = {
    workerData: yield* Environment,
    // A thread does not inherit the cache, and would compile its code at every start. Node adds the last part of the path again.
    env: { ...process.env, ...(cache && { NODE_COMPILE_CACHE: dirname(cache) }) },
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_MB }
  }
  const protocol = yield* Layer.build(
    Layer.provide(
      RpcClient.layerProtocolWorker({ size: 1, concurrency: 64 }),
      NodeWorker.layer(() => new Worker(script, options))
    )
  )
  return yield* Effect.provideContext(RpcClient.make(MemoryRpcs, { disableTracing: true }), protocol)
}, Effect.mapError(lost))

export const make = Effect.fnUntraced(function* (
  script: string
): Effect.fn.Return<MemoryOperations, never, Environment | Scope.Scope> {
  const thread = yield* RcRef.make({ acquire: connect(script), idleTimeToLive: IDLE })
  const holder = yield* FiberHandle.make()
  const stay = FiberHandle.run(holder, Effect.scoped(Effect.andThen(RcRef.get(thread), Effect.sleep(ATTENDING))))
  const operations = openedPerCall(RcRef.get(thread), explain)
  return { ...operations, attend: (payload) => Effect.tap(operations.attend(payload), stay) }
})
