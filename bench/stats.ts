/** `rick stats` and the estimator's search, over a long history. */
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer, ManagedRuntime } from "effect"
import { join } from "node:path"
import { queryTerms } from "../src/domain/memory/terms.ts"
import type { Decision } from "../src/domain/run/decide.ts"
import { blank } from "../src/domain/run/evolve.ts"
import { mergeSettings } from "../src/domain/settings/settings.ts"
import { statsOf } from "../src/domain/stats/stats.ts"
import * as SqliteEventStore from "../src/layers/store/SqliteEventStore.ts"
import { EventStore } from "../src/services/run/EventStore.ts"
import { inScratch, median, millis, repeat, type Row } from "./suite.ts"

const RUNS = 100_000
const START = Date.UTC(2025, 0, 1)
const APART = 10 * 60_000

let seed = 1
const random = (): number => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647

/** From 5,000 made-up words, a few of which are very common. */
const words = (count: number): string =>
  Array.from({ length: count }, () => `w${Math.floor(5000 ** random()).toString(36)}q`).join(" ")

/** Only the ended state is stored, which is all that these read models are made from. No two findings are worded alike. */
const ended = (index: number): Decision => {
  const plan = {
    prompt: `${words(8)}\n\n${words(50)}`,
    workflow: { id: `workflow-${index % 5}`, description: "", on_limit: "pause", hint_threshold: 1, steps: [] },
    settings: mergeSettings("", {}, {}),
    repo: { path: `/repo-${index % 4}`, git_dir: "", base: "", base_tree: "" },
    notes: []
  } as const
  const finding = { id: "reviewer-1", persona: "reviewer", severity: "major", state: "resolved" } as const
  return {
    events: [],
    run: {
      ...blank(`run-${index}`, plan, new Date(START + index * APART).toISOString()),
      status: "completed",
      commit: { branch: "change", commit: "c" },
      findings: [words(10), words(10)].map((description) => ({ ...finding, description }))
    }
  }
}

export const run = (): Promise<ReadonlyArray<Row>> =>
  inScratch(async (directory) => {
    const runtime = ManagedRuntime.make(
      Layer.provide(SqliteEventStore.layer(join(directory, "rick.db")), NodeServices.layer)
    )
    const store = await runtime.runPromise(EventStore.use(Effect.succeed))
    let next = 0
    await repeat(RUNS, 1000, () => runtime.runPromise(store.append(ended(next++))))
    const stats = (since: number): Effect.Effect<unknown, unknown> =>
      Effect.zipWith(store.tallies({ since }), store.sightings({ since }), statsOf)
    const time = async (measure: string, effect: Effect.Effect<unknown, unknown>): Promise<Row> => ({
      measure: `${measure}, 100,000 runs (ms)`,
      rick: median(await repeat(5, 1, () => millis(() => runtime.runPromise(effect))))
    })
    const rows = [
      await time("Stats of all time", stats(0)),
      await time("Stats of the last 30 days", stats(START + RUNS * APART - 30 * 86_400_000)),
      await time("Similar runs", store.similar("/repo-0", queryTerms(words(100)), 8))
    ]
    await runtime.dispose()
    return rows
  })
