/** `effect/cluster` places runs, but a node that thaws still believes that it has its own. Only the database can say. */
import { Clock, Effect, Option } from "effect"
import * as EntityId from "effect/cluster/EntityId"
import type { ShardId } from "effect/cluster/ShardId"
import { Sharding } from "effect/cluster/Sharding"
import { ShardingConfig } from "effect/cluster/ShardingConfig"
import type { SqlError } from "effect/sql/SqlError"
import { Conflict } from "../../services/run/EventStore.ts"
import type { PlacementService } from "../../services/run/Placement.ts"
import { Postgres } from "../store/postgres.ts"
import type { Fence } from "../store/PostgresEventStore.ts"
import { LEASE_SECONDS } from "./runner.ts"

/** A lease counts only while it has this long to run. */
const MARGIN_SECONDS = 2

/** An answer that took longer to arrive may describe a lease that has since run out. */
const STALE_ANSWER_MS = 1000

export interface Leases extends Pick<PlacementService, "isHere" | "confirm" | "onOneNode"> {
  readonly fence: Fence
}

export const makeLeases: Effect.Effect<Leases, never, Postgres | Sharding | ShardingConfig> = Effect.gen(function* () {
  const { sql } = yield* Postgres
  const sharding = yield* Sharding
  const { host, port } = Option.getOrThrow((yield* ShardingConfig).runnerAddress)
  const shardOf = (name: string): ShardId => sharding.getShardId(EntityId.make(name), "default")

  /** Those of the names whose leases this node lacks. */
  const unheld = (names: ReadonlyArray<string>): Effect.Effect<ReadonlyArray<string>, SqlError> =>
    Effect.map(
      sql<{ shard_id: string }>`SELECT shard_id FROM cluster_locks WHERE address = ${`${host}:${port}`}
        AND acquired_at > clock_timestamp() - make_interval(secs => ${LEASE_SECONDS - MARGIN_SECONDS})`,
      (rows) => names.filter((name) => !rows.some(({ shard_id }) => shard_id === shardOf(name).toString()))
    )

  return {
    isHere: (name) => sharding.hasShardId(shardOf(name)),
    onOneNode: (name, work) => sharding.registerSingleton(name, work),

    // If the lease is gone for good, the cluster interrupts whoever waits here.
    confirm: Effect.fnUntraced(function* (name) {
      while (true) {
        const asked = yield* Clock.currentTimeMillis
        const lacking = yield* Effect.orElseSucceed(unheld([name]), () => [name])
        if (lacking.length === 0 && (yield* Clock.currentTimeMillis) - asked < STALE_ANSWER_MS) return
        yield* Effect.sleep("100 millis")
      }
    }),

    // What people and upkeep add is decided on the latest version, so any node may store it.
    fence: Effect.fnUntraced(function* (decisions) {
      const driven = decisions.filter(({ events }) =>
        events.some(({ source }) => ["dispatcher", "step"].includes(source))
      )
      const [run] = driven.length === 0 ? [] : yield* unheld(driven.map((decision) => decision.run.id))
      if (run !== undefined) return yield* new Conflict({ run })
    })
  }
})
