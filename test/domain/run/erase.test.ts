import { Effect } from "effect"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { expect, it } from "vitest"
import manifest from "../../../package.json" with { type: "json" }
import { withoutText } from "../../../src/domain/run/erase.ts"
import { replay } from "../../../src/domain/run/evolve.ts"
import { packageDir } from "../../support/scratch.ts"

/** What the prompts, agents, handlers and people of the stored runs said. */
const SAID = [
  "Satisfy",
  "whole cents",
  "in cents",
  "Guess",
  "No access",
  "accepts it",
  "old format",
  "service refused",
  "posted",
  "Not yet",
  "rick/add"
]

const shape = ({ commit, round, spend, status, steps, tree }) => ({
  ...{ round, spend, status, tree, commit: commit?.commit },
  steps: steps.map((step) => [step.id, step.status, step.attempt])
})

it("leaves no text in any type of event, and the same run when they are replayed", () => {
  const database = new DatabaseSync(join(packageDir, "test/fixtures/stored", manifest.version, "rick.db"), {
    readOnly: true
  })
  const events = database
    .prepare("SELECT event FROM events")
    .all()
    .map(({ event }) => JSON.parse(event))
  database.close()
  const erased = Effect.runSync(Effect.forEach(events, withoutText))
  const found = (some) => SAID.filter((words) => JSON.stringify(some).includes(words))
  expect([found(events), found(erased)]).toEqual([SAID, []])
  const runs = (some) => [...Map.groupBy(some, (event) => event.correlation_id).values()].map(replay).map(shape)
  expect(runs(erased)).toEqual(runs(events))
})
