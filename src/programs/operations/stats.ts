/** The figures behind `rick stats` and the charts. */
import { Clock, Effect } from "effect"
import { Refused } from "../../domain/errors.ts"
import { statsOf } from "../../domain/stats/stats.ts"
import { parseSince } from "../../domain/time.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import type { Operations } from "../../services/system/Api.ts"
import { Git, rootOf } from "../../services/workspace/Git.ts"

export const statsOperations: Effect.Effect<Pick<Operations, "stats">, never, EventStore | Git> = Effect.zipWith(
  EventStore,
  Git,
  (store, git) => ({
    stats: Effect.fnUntraced(function* (asked) {
      const since = asked.since === undefined ? 0 : parseSince(asked.since, yield* Clock.currentTimeMillis)
      if (since === undefined) {
        return yield* new Refused({
          message: `"${asked.since}" is not a date or an age. Give one such as 2026-03-01, 30d or 8w.`
        })
      }
      const root = yield* rootOf(git, asked.repo)
      const filter = { repo: root ?? asked.repo, since }
      // A repository that has been deleted still has its history.
      if (root === undefined && asked.repo !== undefined) {
        const { items } = yield* store.list({ repo: asked.repo }, { limit: 1 })
        if (items.length === 0)
          return yield* new Refused({ message: `${asked.repo} is not a git repository. Give the path of a checkout.` })
      }
      // Each part holds the thread for a while on a long history, so runs go on in between.
      const tallies = yield* Effect.tap(store.tallies(filter), Effect.yieldNow)
      const sightings = yield* Effect.tap(store.sightings(filter), Effect.yieldNow)
      return statsOf(tallies, sightings)
    })
  })
)
