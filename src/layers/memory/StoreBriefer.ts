/** Gathers a briefing's material with a fixed number of indexed reads, so that its time does not grow with the store. */
import { Clock, Effect, Layer } from "effect"
import { briefing } from "../../domain/memory/briefing.ts"
import type { Kind } from "../../domain/memory/chunk.ts"
import { fileEntity } from "../../domain/memory/classify.ts"
import { rank } from "../../domain/memory/rank.ts"
import { queryTerms } from "../../domain/memory/terms.ts"
import { Briefer } from "../../services/memory/Briefer.ts"
import { MemoryStore } from "../../services/memory/MemoryStore.ts"
import { Git } from "../../services/workspace/Git.ts"
import { briefStep } from "./briefStep.ts"

const BRIEFED: ReadonlyArray<Kind> = ["overview", "issue", "decision", "learning", "lesson", "run", "insight", "todo"]
const TOUCHES_A_FILE = 0.6

export const layer = (defaultName: string): Layer.Layer<Briefer, never, MemoryStore | Git> =>
  Layer.effect(
    Briefer,
    Effect.map(Effect.all([MemoryStore, Git]), ([store, git]) => ({
      briefStep: (checkout, request) =>
        briefStep(checkout, request).pipe(Effect.provideService(MemoryStore, store), Effect.provideService(Git, git)),
      brief: Effect.fnUntraced(function* ({ advice, files, focus }) {
        const standing = yield* Effect.forEach(BRIEFED, (kind) =>
          Effect.all([store.chunks.top(kind, "at", 20), store.chunks.top(kind, "weight", 20)])
        )
        const touching = (yield* Effect.forEach(files.slice(0, 20), (file) =>
          store.chunks.naming(fileEntity(file), 8)
        )).flat()
        const ranked = focus
          ? rank(yield* store.index.candidates({ terms: queryTerms(focus), filter: {} }), 1).slice(0, 60)
          : []
        const focused = yield* store.chunks.get(ranked.map(({ seq }) => seq))
        const scores = new Map(ranked.map(({ score, seq }) => [seq, score / (ranked[0]?.score || 1)]))

        const relevance = new Map(touching.map(({ id }) => [id, TOUCHES_A_FILE]))
        for (const { id, seq } of focused) relevance.set(id, Math.max(relevance.get(id) ?? 0, scores.get(seq) ?? 0))
        // What the watcher saw stands in for a session only where no agent has had one.
        const episodes = yield* store.chunks.top("episode", "at", 20)
        const session = (episodes.find(({ source }) => source !== "watcher") ?? episodes[0])?.session

        return briefing({
          project: (yield* store.get("name")) ?? defaultName,
          description: yield* store.get("description"),
          now: yield* Clock.currentTimeMillis,
          lastSession: session
            ? (yield* store.chunks.ofSession(session, 4)).filter(({ kind }) => kind === "episode")
            : [],
          chunks: [
            ...new Map([...standing.flat(2), ...touching, ...focused].map((chunk) => [chunk.id, chunk])).values()
          ],
          relevance,
          advice
        })
      })
    }))
  )
