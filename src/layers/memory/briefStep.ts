/** Gathers a step's lessons and decisions by words and files. Vectors are left out, so that no step waits for a model to load. */
import { Effect } from "effect"
import { StoreFailed } from "../../domain/errors.ts"
import type { Chunk } from "../../domain/memory/chunk.ts"
import { chooseLessons, isLesson, type Match, rankLessons } from "../../domain/memory/lessons/choose.ts"
import type { StepBriefing, StepRequest } from "../../domain/memory/lessons/lesson.ts"
import { stepBriefing } from "../../domain/memory/lessons/stepBriefing.ts"
import { type Candidate, rank } from "../../domain/memory/rank.ts"
import { queryTerms } from "../../domain/memory/terms.ts"
import { withStanding } from "../../services/memory/anchors.ts"
import { MemoryStore } from "../../services/memory/MemoryStore.ts"
import type { Git } from "../../services/workspace/Git.ts"

/** Older lessons are found by their words only. */
const LATEST_LESSONS = 2000
/** So many of the best are compared with the code. */
const SHORTLIST = 20

const distinct = <C extends Chunk>(chunks: ReadonlyArray<C>): ReadonlyArray<C> => [
  ...new Map(chunks.map((chunk) => [chunk.id, chunk])).values()
]

const matching = Effect.fnUntraced(function* (
  candidates: ReadonlyArray<Candidate>,
  limit: number
): Effect.fn.Return<ReadonlyArray<Match>, StoreFailed, MemoryStore> {
  const store = yield* MemoryStore
  yield* Effect.yieldNow
  const ranked = rank(candidates, 1).slice(0, limit)
  const scores = new Map(ranked.map(({ score, seq }) => [seq, score]))
  return (yield* store.chunks.get([...scores.keys()])).map((chunk) => ({ chunk, score: scores.get(chunk.seq) ?? 0 }))
})

export const briefStep = Effect.fnUntraced(function* (
  repo: string,
  request: StepRequest
): Effect.fn.Return<StepBriefing, StoreFailed, MemoryStore | Git> {
  const { chunks, index } = yield* MemoryStore
  const { base, files, task } = request
  const byTask = yield* index.lookUp(queryTerms(task))
  const byFiles = yield* index.lookUp(queryTerms(files.join(" ")))
  const matches = yield* matching(yield* byTask(["lesson", "run", "commit"]), 150)
  // This runs in the server's thread, whose other work gets a turn between the long parts.
  yield* Effect.yieldNow
  const lessons = distinct([
    ...(yield* chunks.top("lesson", "at", LATEST_LESSONS)),
    // Those that are pinned weigh most.
    ...(yield* chunks.top("lesson", "weight", SHORTLIST)),
    ...matches.map(({ chunk }) => chunk)
  ]).filter(isLesson)
  yield* Effect.yieldNow
  const shortlist = yield* Effect.mapError(
    withStanding(repo, base, rankLessons(request, lessons, matches).slice(0, SHORTLIST)),
    ({ message }) => new StoreFailed({ message })
  )
  const bearing = [
    ...(yield* matching(yield* byTask(["decision"]), 4)),
    ...(yield* matching(yield* byFiles(["decision"]), 2))
  ]
  // What was just decided is likely to be about the next task, whatever its words.
  const latest = (yield* chunks.top("decision", "at", 50)).filter(({ source }) => source === "user").slice(0, 2)
  return stepBriefing(chooseLessons(shortlist), distinct([...bearing.map(({ chunk }) => chunk), ...latest]))
})
