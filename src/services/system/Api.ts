import { Context, type Effect, type Stream } from "effect"
import type { Rpc, RpcGroup } from "effect/rpc"
import type { RunApi } from "../../domain/api/runs.ts"
import type { RickError } from "../../domain/errors.ts"

/** An RPC group as plain functions. */
export type OperationsOf<Group> = {
  readonly [R in RpcGroup.Rpcs<Group> as R["_tag"]]: (
    payload: Rpc.Payload<R>
  ) => Rpc.Success<R> extends Stream.Stream<infer A, unknown, unknown>
    ? Stream.Stream<A, RickError>
    : Effect.Effect<Rpc.Success<R>, RickError>
}

export type Operations = OperationsOf<typeof RunApi>

/** The user's operations. In the server they are carried out; anywhere else they are sent to the server. */
export class Api extends Context.Service<Api, Operations>()("rick/Api") {}
