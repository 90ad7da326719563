/** A long history, written straight into a store: runs that ended ten minutes apart, the last of them just now. */
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer } from "effect"
import { createHash, randomUUID } from "node:crypto"
import type { StoreFailed } from "../../src/domain/errors.ts"
import { type Decision, request } from "../../src/domain/run/decide.ts"
import type { RunEvent } from "../../src/domain/run/events.ts"
import { evolve } from "../../src/domain/run/evolve.ts"
import type { Plan } from "../../src/domain/run/plan.ts"
import { mergeSettings } from "../../src/domain/settings/settings.ts"
import * as SqliteEventStore from "../../src/layers/store/SqliteEventStore.ts"
import { EventStore } from "../../src/services/run/EventStore.ts"

export const LONG_HISTORY = 100_000

const APART_MS = 10 * 60_000

let state = 1
const random = (): number => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647

/** From 5,000 made-up words, a few of which are very common. */
export const words = (count: number): string =>
  Array.from({ length: count }, () => `w${Math.floor(5000 ** random()).toString(36)}q`).join(" ")

export const commitOf = (index: number): string => createHash("sha1").update(`${index}`).digest("hex")

const STEP = { uses: "plain", role: "plain", after: [], optional: false, approve: false, hint: false } as const
const STEPS = Array.from({ length: 7 }, (_, index) => ({ ...STEP, id: `step-${index}` }))
const SETTINGS = mergeSettings("", {}, {})
const FINDING = { id: "reviewer-1", persona: "reviewer", severity: "major", state: "resolved" } as const

/** Only its first and last events are stored, with the whole of its ended state. No two findings are worded alike. */
const ended = (index: number, at: number): Decision => {
  const plan: Plan = {
    prompt: `${words(8)}\n\n${words(50)}`,
    workflow: { id: `workflow-${index % 5}`, description: "", on_limit: "pause", hint_threshold: 1, steps: STEPS },
    settings: SETTINGS,
    repo: { path: `/repo-${index % 4}`, git_dir: "", base: "", base_tree: "" },
    ticket: `OLD-${index}`,
    source: `jira:OLD-${index}`,
    notes: []
  }
  const id = randomUUID()
  const { events, run } = request(id, plan, { id, source: "operator", now: new Date(at).toISOString() })
  const last = events.map((first): RunEvent => ({
    ...first,
    id: `${id}:2`,
    version: 2,
    type: "workflow.completed",
    payload: {}
  }))
  return {
    events: [...events, ...last],
    run: {
      ...last.reduce(evolve, run),
      commit: { branch: `change-${index}`, commit: commitOf(index) },
      findings: [words(10), words(10)].map((description) => ({ ...FINDING, description }))
    }
  }
}

export const withStore = <A, E>(file: string, use: (store: EventStore["Service"]) => Effect.Effect<A, E>): Promise<A> =>
  EventStore.use(use).pipe(
    Effect.provide(Layer.provide(SqliteEventStore.layer(file), NodeServices.layer)),
    Effect.runPromise
  )

/** A real server's subscribers have kept up with its history. */
const markDelivered = ({ deliveries, lastPosition }: EventStore["Service"]): Effect.Effect<void, StoreFailed> =>
  Effect.flatMap(lastPosition, (last) =>
    Effect.forEach(["clean-up", "lessons", "notify"], (name) => deliveries.advance(name, last), { discard: true })
  )

export const addHistory = (file: string, runs: number): Promise<void> => {
  const start = Date.now() - runs * APART_MS
  return withStore(file, (store) =>
    Effect.forEach(Array(runs).keys(), (index) => store.append(ended(index, start + index * APART_MS)), {
      concurrency: 2000,
      discard: true
    }).pipe(Effect.andThen(markDelivered(store)))
  )
}
