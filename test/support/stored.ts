// Everything that an event store reads as, in the form in which each version's fixtures keep it.
import { Effect } from "effect"
import { createHash } from "node:crypto"
import { queryTerms } from "../../src/domain/memory/terms.ts"
import { EventStore } from "../../src/services/run/EventStore.ts"

const digest = (text) => createHash("sha256").update(text).digest("hex").slice(0, 12)

export const readWhole = Effect.gen(function* () {
  const store = yield* EventStore
  const runs = []
  for (const status of (yield* store.list({}, { limit: 1000 })).items) {
    const id = status.workflow_id
    const texts = (yield* store.texts(id, {}, { limit: 1000 })).items
    runs.push({
      status,
      events: (yield* store.stream(id)).map(({ type }) => type).join(" "),
      texts: texts.map(({ attempt, kind, step, text }) => `${step} ${attempt} ${kind} ${digest(text)}`),
      timeline: yield* store.history("timeline", id),
      tokens: yield* store.history("tokens", id),
      verdicts: yield* store.history("verdicts", id)
    })
  }
  const { repo } = runs.find(({ status }) => status.commit).status
  return {
    runs,
    deadLetters: (yield* store.deliveries.deadLetters({ limit: 1000 })).items,
    tallies: (yield* store.tallies({ since: 0 })).toSorted(
      (a, b) => a.dag.localeCompare(b.dag) || a.backend.localeCompare(b.backend)
    ),
    findings: (yield* store.sightings({ since: 0 })).map(({ text }) => text).toSorted(),
    similar: yield* store.similar(repo, queryTerms("invoice"), 8)
  }
})
