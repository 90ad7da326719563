import { Context, Effect, type Scope } from "effect"
import type { MemoryRpcs } from "../../domain/api/memory.ts"
import type { RickError } from "../../domain/errors.ts"
import type { OperationsOf } from "../system/Api.ts"

export type MemoryOperations = OperationsOf<typeof MemoryRpcs>

/** The operations on memory. Their code, and the thread that they may run on, start only when they are first opened. */
export class MemoryApi extends Context.Service<
  MemoryApi,
  { readonly open: Effect.Effect<MemoryOperations, RickError, Scope.Scope> }
>()("rick/MemoryApi") {}

export const withMemory = <A, E, R>(
  use: (memory: MemoryOperations) => Effect.Effect<A, E, R>
): Effect.Effect<A, E | RickError, MemoryApi | Exclude<R, Scope.Scope>> =>
  Effect.scoped(
    Effect.flatMap(
      MemoryApi.use(({ open }) => open),
      use
    )
  )
