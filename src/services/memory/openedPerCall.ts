import { Effect, identity, type Scope, Stream } from "effect"
import { RpcSchema } from "effect/rpc"
import { MemoryRpcs } from "../../domain/api/memory.ts"
import type { RickError } from "../../domain/errors.ts"
import type { MemoryOperations } from "./MemoryApi.ts"

/** The operations and their RPC client both derive from `MemoryRpcs`, so they agree on every type. */
const named = <A>(operations: object, name: string): ((payload: object) => A) => Reflect.get(operations, name)

/** Operations that each hold what `open` gives only while they run, and fail with what `explain` makes of its errors. */
export const openedPerCall = (
  open: Effect.Effect<Record<keyof MemoryOperations, unknown>, RickError, Scope.Scope>,
  explain: (error: RickError) => RickError = identity
): MemoryOperations => {
  const operations = [...MemoryRpcs.requests].map(([name, rpc]) => {
    const start = <A>(payload: object): Effect.Effect<A, RickError, Scope.Scope> =>
      Effect.map(open, (memory) => named<A>(memory, name)(payload))
    const operation = (payload: object): unknown =>
      RpcSchema.isStreamSchema(rpc.successSchema)
        ? Stream.mapError(Stream.unwrap(start<Stream.Stream<unknown, RickError>>(payload)), explain)
        : Effect.mapError(Effect.scoped(Effect.flatten(start<Effect.Effect<unknown, RickError>>(payload))), explain)
    return [name, operation]
  })
  return Object.fromEntries(operations)
}
