/** Memory in this thread. Its code and its SQLite load at the first call, and stay until the scope closes. */
import { Duration, Effect, RcRef, type Scope } from "effect"
import type { MemoryApi } from "../services/memory/MemoryApi.ts"
import type { Environment } from "../services/system/Environment.ts"
import { logging } from "./logging.ts"

export const memoryOnDemand: Effect.Effect<MemoryApi["Service"], never, Environment | Scope.Scope> = Effect.map(
  RcRef.make({
    acquire: Effect.flatMap(
      Effect.promise(() => import("./memory.ts")),
      ({ startMemory }) => Effect.provide(startMemory(), logging("SIMPLE_RICK_LOG_LEVEL"))
    ),
    idleTimeToLive: Duration.infinity
  }),
  (started) => ({ open: RcRef.get(started) })
)
