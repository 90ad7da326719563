/** The event store as a node uses it, behind its leases and with its checkpoints shared, and the placement that follows. */
import { Context, Effect, type FileSystem, Layer } from "effect"
import type { Sharding } from "effect/cluster/Sharding"
import type { ShardingConfig } from "effect/cluster/ShardingConfig"
import { EventStore } from "../../services/run/EventStore.ts"
import { Placement } from "../../services/run/Placement.ts"
import type { Environment } from "../../services/system/Environment.ts"
import type { Git } from "../../services/workspace/Git.ts"
import { type Postgres, THROUGH_A_BLIP } from "../store/postgres.ts"
import * as PostgresEventStore from "../store/PostgresEventStore.ts"
import { makeCheckpoints } from "./checkpoints.ts"
import { makeLeases } from "./leases.ts"

const make = Effect.fnUntraced(function* (node: string) {
  const { fence, ...leases } = yield* makeLeases
  const { bring, share } = yield* makeCheckpoints(node)
  const store = yield* PostgresEventStore.make(fence)
  return Context.make(EventStore, {
    ...store,
    // Steps read these, and would fail with them.
    stream: (run, after) => Effect.retry(store.stream(run, after), THROUGH_A_BLIP),
    events: (run, search) => Effect.retry(store.events(run, search), THROUGH_A_BLIP),
    texts: (run, filter, paging) => Effect.retry(store.texts(run, filter, paging), THROUGH_A_BLIP),
    append: (decision, texts) =>
      Effect.andThen(Effect.retry(share(decision), THROUGH_A_BLIP), store.append(decision, texts))
  }).pipe(Context.add(Placement, { ...leases, node, bring }))
})

export const layer = (
  node: string
): Layer.Layer<EventStore, never, Postgres | Sharding | ShardingConfig | Git | Environment | FileSystem.FileSystem> =>
  Layer.effectContext(make(node))
