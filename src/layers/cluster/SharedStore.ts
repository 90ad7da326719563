/** The event store as a node uses it, behind its leases and with its checkpoints shared, and the placement that follows. */
import { Context, Effect, type FileSystem, Layer } from "effect"
import type { Sharding } from "effect/cluster/Sharding"
import type { ShardingConfig } from "effect/cluster/ShardingConfig"
import { EventStore } from "../../services/run/EventStore.ts"
import { Placement } from "../../services/run/Placement.ts"
import type { Environment } from "../../services/system/Environment.ts"
import type { Git } from "../../services/workspace/Git.ts"
import type { Postgres } from "../store/postgres.ts"
import * as PostgresEventStore from "../store/PostgresEventStore.ts"
import { makeCheckpoints } from "./checkpoints.ts"
import { makeLeases } from "./leases.ts"

const make = Effect.fnUntraced(function* (node: string) {
  const { fence, ...leases } = yield* makeLeases
  const { bring, share } = yield* makeCheckpoints(node)
  const store = yield* PostgresEventStore.make(fence)
  return Context.make(EventStore, {
    ...store,
    append: (decision, texts) => Effect.andThen(share(decision), store.append(decision, texts))
  }).pipe(Context.add(Placement, { ...leases, node, bring }))
})

export const layer = (
  node: string
): Layer.Layer<EventStore, never, Postgres | Sharding | ShardingConfig | Git | Environment | FileSystem.FileSystem> =>
  Layer.effectContext(make(node))
