import { Context, type Effect, type Stream } from "effect"
import type { Rpc, RpcGroup } from "effect/rpc"
import type { RunApi } from "../../domain/api/runs.ts"
import type { RickError } from "../../domain/errors.ts"

export type Operations = {
  readonly [R in RpcGroup.Rpcs<typeof RunApi> as R["_tag"]]: (
    payload: Rpc.Payload<R>
  ) => Rpc.Success<R> extends Stream.Stream<infer A, unknown, unknown>
    ? Stream.Stream<A, RickError>
    : Effect.Effect<Rpc.Success<R>, RickError>
}

/** The user's operations. In the server they are carried out; anywhere else they are sent to the server. */
export class Api extends Context.Service<Api, Operations>()("rick/Api") {}
