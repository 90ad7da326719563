/** `rick stats` and the estimator's search, over a long history. */
import { Duration, Effect } from "effect"
import { join } from "node:path"
import { queryTerms } from "../src/domain/memory/terms.ts"
import { statsOf } from "../src/domain/stats/stats.ts"
import { inScratch, median, type Row } from "./suite.ts"
import { addHistory, LONG_HISTORY, withStore, words } from "./wide/history.ts"

const time = <E>(measure: string, effect: Effect.Effect<unknown, E>): Effect.Effect<Row, E> =>
  Effect.map(Effect.replicateEffect(Effect.timed(effect), 5), (passes) => ({
    measure: `${measure}, 100,000 runs (ms)`,
    rick: median(passes.map(([duration]) => Duration.toMillis(duration)))
  }))

export const run = (): Promise<ReadonlyArray<Row>> =>
  inScratch(async (directory) => {
    const file = join(directory, "rick.db")
    await addHistory(file, LONG_HISTORY)
    return withStore(file, (store) => {
      const stats = (since: number): Effect.Effect<unknown, unknown> =>
        Effect.zipWith(store.tallies({ since }), store.sightings({ since }), statsOf)
      return Effect.all([
        time("Stats of all time", stats(0)),
        time("Stats of the last 30 days", stats(Date.now() - 30 * 86_400_000)),
        time("Similar runs", store.similar("/repo-0", queryTerms(words(100)), 8))
      ])
    })
  })
