/** This node's place among the others: its authenticated socket, and its share of the shards. */
import * as NodeHttpClient from "@effect/platform-node/NodeHttpClient"
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import { Effect, Layer, Option } from "effect"
import * as HttpRunner from "effect/cluster/HttpRunner"
import * as MessageStorage from "effect/cluster/MessageStorage"
import * as RunnerAddress from "effect/cluster/RunnerAddress"
import * as RunnerHealth from "effect/cluster/RunnerHealth"
import * as RunnerServer from "effect/cluster/RunnerServer"
import { RpcClientProtocol } from "effect/cluster/Runners"
import type { Sharding } from "effect/cluster/Sharding"
import * as ShardingConfig from "effect/cluster/ShardingConfig"
import * as SqlRunnerStorage from "effect/cluster/SqlRunnerStorage"
import { HttpClient, HttpClientRequest, HttpServerRequest, HttpServerResponse } from "effect/http"
import { RpcSerialization, RpcServer } from "effect/rpc"
import { SqlClient } from "effect/sql/SqlClient"
import { createServer } from "node:http"
import type { Address } from "../../domain/api/server.ts"
import { ServerUnavailable, type StoreFailed } from "../../domain/errors.ts"
import { Postgres } from "../store/postgres.ts"

/** Others take a node's runs when it has not renewed their leases for this long. */
export const LEASE_SECONDS = 8

const TIMING: Partial<ShardingConfig.ShardingConfig["Service"]> = {
  // Leases are then rows, which a transaction can check.
  shardLockDisableAdvisory: true,
  shardLockExpiration: `${LEASE_SECONDS} seconds`,
  // Also how long a renewal may take before the node stops its steps.
  shardLockRefreshInterval: "2500 millis",
  refreshAssignmentsInterval: "500 millis",
  entityTerminationTimeout: "2 seconds",
  shardsPerGroup: 64,
  maxResidentEntities: "unbounded"
}

export interface RunnerOptions {
  readonly address: Address
  readonly node: string
  /** The HTTP status for a request that is not another node's. */
  refusal(headers: Readonly<Record<string, string | undefined>>, secret: string): number | undefined
}

/** A lease belongs to an address, and two hosts can have the same loopback one, so a node's name is part of its address. */
const named = (node: string, host: string): string => `${node}@${host}`

const dialHost = Layer.effect(
  RpcClientProtocol,
  RpcClientProtocol.useSync((protocol) => ({
    ...protocol,
    make: ({ host, port }) => protocol.make(RunnerAddress.make(host.slice(host.lastIndexOf("@") + 1), port))
  }))
)

const make = Effect.fnUntraced(function* ({ address: { host, port }, node, refusal }: RunnerOptions) {
  const { explain, sql } = yield* Postgres
  const [row] = yield* Effect.mapError(sql<{ secret: string }>`SELECT secret FROM rick`, explain)
  const { secret } = yield* Effect.orDie(Effect.fromNullishOr(row))

  const server = yield* Effect.mapError(
    NodeHttpServer.make(createServer, { host, port, gracefulShutdownTimeout: "1 second" }),
    ({ cause }) =>
      new ServerUnavailable({
        message: `Cannot listen on ${host}:${port} (${cause}). Choose another with --node-addr.`
      })
  )
  const { httpEffect, protocol } = yield* RpcServer.makeProtocolWithHttpEffect()
  yield* server.serve(
    HttpServerRequest.HttpServerRequest.use(({ headers }) => {
      const status = refusal(headers, secret)
      return status === undefined ? httpEffect : Effect.succeed(HttpServerResponse.empty({ status }))
    })
  )
  const client = Layer.effect(
    HttpClient.HttpClient,
    Effect.map(HttpClient.HttpClient, HttpClient.mapRequest(HttpClientRequest.bearerToken(secret)))
  ).pipe(Layer.provide(NodeHttpClient.layerNodeHttp))

  const runnerAddress = Option.some(
    RunnerAddress.make(named(node, host), "port" in server.address ? server.address.port : port)
  )
  return RunnerServer.layerWithClients.pipe(
    Layer.provide([
      Layer.succeed(RpcServer.Protocol, protocol),
      dialHost.pipe(Layer.provide(HttpRunner.layerClientProtocolHttpDefault), Layer.provide(client)),
      // The log is the only thing stored: a command that is lost is sent again under its id.
      MessageStorage.layerNoop,
      // A node that stops renewing its leases drops out, so nobody needs to ping it.
      RunnerHealth.layerNoop,
      Layer.provide(Layer.orDie(SqlRunnerStorage.layer), Layer.succeed(SqlClient, sql))
    ]),
    Layer.provideMerge(ShardingConfig.layer({ ...TIMING, runnerAddress }))
  )
})

export const layer = (
  options: RunnerOptions
): Layer.Layer<Sharding | ShardingConfig.ShardingConfig, StoreFailed | ServerUnavailable, Postgres> =>
  Layer.provide(Layer.unwrap(make(options)), RpcSerialization.layerNdjson)
