/** Memory on a worker thread, which starts at the first call and ends when none has come for a while. */
import * as NodeWorker from "@effect/platform-node/NodeWorker"
import { Effect, FiberHandle, Layer, RcRef, Stream } from "effect"
import { RpcClient, type RpcClientError } from "effect/rpc"
import { Worker } from "node:worker_threads"
import { MemoryRpcs } from "../../domain/api/memory.ts"
import { type RickError, ServerUnavailable } from "../../domain/errors.ts"
import { MemoryApi, type MemoryOperations } from "../../services/memory/MemoryApi.ts"
import { Environment } from "../../services/system/Environment.ts"

/** Left to itself, V8 lets a thread's nursery grow to tens of megabytes, which an idle server would then hold. */
const YOUNG_MB = 4

/** The thread takes tens of megabytes, so it ends soon after a run. Asked to attend to a queue, it stays longer. */
const IDLE = "20 seconds"
const ATTENDING = "5 minutes"

const lost = ({ message }: { readonly message: string }): ServerUnavailable =>
  new ServerUnavailable({ message: `The memory thread failed (${message}). Try again.` })
const explain = (error: RickError | RpcClientError.RpcClientError): RickError =>
  error._tag === "RpcClientError" ? lost(error) : error

const connect = Effect.fnUntraced(function* (script: string) {
  const workerData = yield* Environment
  const protocol = yield* Layer.build(
    Layer.provide(
      RpcClient.layerProtocolWorker({ size: 1, concurrency: 64 }),
      NodeWorker.layer(() => new Worker(script, { workerData, resourceLimits: { maxYoungGenerationSizeMb: YOUNG_MB } }))
    )
  )
  const client = yield* Effect.provideContext(RpcClient.make(MemoryRpcs, { disableTracing: true }), protocol)
  const call =
    <P, A>(send: (payload: P) => Effect.Effect<A, RickError | RpcClientError.RpcClientError>) =>
    (payload: P): Effect.Effect<A, RickError> =>
      Effect.mapError(send(payload), explain)
  const follow =
    <P, A>(send: (payload: P) => Stream.Stream<A, RickError | RpcClientError.RpcClientError>) =>
    (payload: P): Stream.Stream<A, RickError> =>
      Stream.mapError(send(payload), explain)
  const operations: MemoryOperations = {
    init: call((payload) => client.init(payload)),
    briefing: call((payload) => client.briefing(payload)),
    briefStep: call((payload) => client.briefStep(payload)),
    learn: call((payload) => client.learn(payload)),
    lessons: call((payload) => client.lessons(payload)),
    markLessons: call((payload) => client.markLessons(payload)),
    search: call((payload) => client.search(payload)),
    ask: call((payload) => client.ask(payload)),
    decide: call((payload) => client.decide(payload)),
    link: call((payload) => client.link(payload)),
    insights: call((payload) => client.insights(payload)),
    record: call((payload) => client.record(payload)),
    close: call((payload) => client.close(payload)),
    forget: call((payload) => client.forget(payload)),
    prune: call((payload) => client.prune(payload)),
    status: call((payload) => client.status(payload)),
    sessions: call((payload) => client.sessions(payload)),
    graph: call((payload) => client.graph(payload)),
    attend: call((payload) => client.attend(payload)),
    wouldForget: call((payload) => client.wouldForget(payload)),
    projects: call((payload) => client.projects(payload)),
    list: call((payload) => client.list(payload)),
    show: call((payload) => client.show(payload)),
    pipeline: follow((payload) => client.pipeline(payload)),
    drain: follow((payload) => client.drain(payload)),
    import: follow((payload) => client.import(payload)),
    export: follow((payload) => client.export(payload))
  }
  return operations
}, Effect.mapError(lost))

const make = Effect.fnUntraced(function* (script: string) {
  const thread = yield* RcRef.make({ acquire: connect(script), idleTimeToLive: IDLE })
  const holder = yield* FiberHandle.make()
  const stay = FiberHandle.run(holder, Effect.scoped(Effect.andThen(RcRef.get(thread), Effect.sleep(ATTENDING))))
  return MemoryApi.of({
    open: Effect.map(RcRef.get(thread), (operations) => ({
      ...operations,
      attend: (payload) => Effect.tap(operations.attend(payload), stay)
    }))
  })
})

export const layer = (script: string): Layer.Layer<MemoryApi, never, Environment> =>
  Layer.effect(MemoryApi, make(script))
