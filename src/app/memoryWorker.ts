/** The server's memory thread. An import, a scan or an erasure blocks its thread for seconds, and the server's must keep serving runs. */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeWorkerRunner from "@effect/platform-node/NodeWorkerRunner"
import { Layer } from "effect"
import { RpcServer } from "effect/rpc"
import { workerData } from "node:worker_threads"
import { MemoryRpcs } from "../domain/api/memory.ts"
import { redact } from "../domain/capture/redact.ts"
import { Environment } from "../services/system/Environment.ts"
import { logging, LogRedaction } from "./logging.ts"
import { startMemory } from "./memory.ts"

RpcServer.layer(MemoryRpcs, { disableTracing: true, disableFatalDefects: true }).pipe(
  // Asked to close, the protocol interrupts the fiber that built it. Built beside another layer, that would not be this one.
  Layer.provide(RpcServer.layerProtocolWorkerRunner),
  Layer.provide(NodeWorkerRunner.layer),
  Layer.provide(MemoryRpcs.toLayer(startMemory())),
  Layer.provide([logging("SIMPLE_RICK_LOG_LEVEL"), Layer.succeed(LogRedaction, redact)]),
  Layer.provide(Layer.succeed(Environment, workerData)),
  Layer.launch,
  NodeRuntime.runMain
)
