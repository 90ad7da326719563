import { Effect } from "effect"

/** The `Clock`'s time, as events and the decider write it. */
export const isoNow: Effect.Effect<string> = Effect.clockWith((clock) =>
  Effect.succeed(new Date(clock.currentTimeMillisUnsafe()).toISOString())
)
