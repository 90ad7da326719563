/** Takes in what a run taught, and lets a person list, pin and retire lessons. */
import { Effect } from "effect"
import { itemOf, type LessonAction, type LessonView } from "../../domain/api/memory.ts"
import { redact } from "../../domain/capture/redact.ts"
import { Refused, type StoreFailed } from "../../domain/errors.ts"
import { idOf } from "../../domain/memory/classify.ts"
import { isLesson, type LessonChunk } from "../../domain/memory/lessons/choose.ts"
import { isSamePoint, type Point, repeats, type RunReport, type Teaching } from "../../domain/memory/lessons/lesson.ts"
import { rank } from "../../domain/memory/rank.ts"
import { queryTerms } from "../../domain/memory/terms.ts"
import { headline, shortId } from "../../domain/text.ts"
import { withStanding } from "../../services/memory/anchors.ts"
import type { Memory } from "../../services/memory/Memories.ts"
import { MemoryStore } from "../../services/memory/MemoryStore.ts"
import { Project } from "../../services/memory/Project.ts"
import { Recorder } from "../../services/memory/Recorder.ts"
import type { Git } from "../../services/workspace/Git.ts"

type Result<A = void> = Effect.fn.Return<A, StoreFailed, Memory>

const WEIGHT = 0.7
const MOST_ANCHORS = 20

const pointOf = ({ files, text }: LessonChunk): Point => ({ files, text: text.split("\n", 1)[0] ?? "" })
const including = (runs: ReadonlyArray<string>, run: string): ReadonlyArray<string> => [...new Set([...runs, run])]

const repeatedBy = Effect.fnUntraced(function* (teaching: Teaching): Result<LessonChunk | undefined> {
  const store = yield* MemoryStore
  const candidates = yield* store.index.candidates({
    terms: queryTerms(teaching.text),
    filter: { kinds: ["lesson"], all: true }
  })
  const alike = yield* store.chunks.get(rank(candidates, 1).flatMap(({ seq }, place) => (place < 10 ? [seq] : [])))
  return alike.filter(isLesson).find((each) => repeats(teaching, pointOf(each)))
})

/** A repeat joins the lesson that it repeats, even a retired one, and anchors it to the newer code. */
const keep = Effect.fnUntraced(function* (report: RunReport, teaching: Teaching): Result {
  const store = yield* MemoryStore
  const { at, branch, commit, run, task } = report
  const { files, fix, origin, role, text } = teaching
  const key = `lesson:${run}:${text}`
  // A run that ends again tells everything again, so the mark says which lesson this became.
  const mark = `taught:${idOf(key)}`
  const became = yield* store.get(mark)
  const known = became === undefined ? yield* repeatedBy(teaching) : (yield* store.chunks.get([became])).find(isLesson)
  if (became !== undefined && known === undefined) return
  yield* store.set(mark, known?.id ?? idOf(key))
  const earlier = known?.lesson ?? { origin, anchors: [], taught: [], helped: [], recurred: [], pinned: false }
  const anchors = [
    ...report.anchors.filter(({ file }) => files.includes(file)),
    ...earlier.anchors.filter(({ file }) => !files.includes(file))
  ].slice(0, MOST_ANCHORS)
  const story = [text, ...(fix ? [`Fix: ${fix}`] : []), `Task: ${headline(task, 160)}`].join("\n")
  yield* (yield* Recorder).remember([
    {
      ...(known ?? { kind: "lesson", source: "run", text: story, role, weight: WEIGHT }),
      key,
      at,
      branch,
      commit,
      ref: run,
      files: anchors.map(({ file }) => file),
      lesson: { ...earlier, anchors, taught: including(earlier.taught, run) }
    }
  ])
})

/** A run that did not touch a lesson's files says nothing about whether it helps. */
const credit = Effect.fnUntraced(function* ({ anchors, completed, raised, run, shown }: RunReport): Result {
  const { chunks } = yield* MemoryStore
  for (const chunk of (yield* chunks.get([...new Set(shown)])).filter(isLesson)) {
    const { helped, recurred, taught } = chunk.lesson
    // A run that is retried is shown its own lessons.
    if (taught[0] === run) continue
    const applied = anchors.some(({ after, before, file }) => after !== before && chunk.files.includes(file))
    const change = raised.some((point) => isSamePoint(point, pointOf(chunk)))
      ? { recurred: including(recurred, run), helped: helped.filter((each) => each !== run) }
      : { helped: completed && applied ? including(helped, run) : helped }
    yield* chunks.update(chunk.id, { lesson: { ...chunk.lesson, ...change } })
  }
})

/** Hearing the same report again changes nothing, and no later one brings back what has been forgotten. */
export const learn = Effect.fnUntraced(function* (report: RunReport): Result {
  const store = yield* MemoryStore
  const { anchors, at, branch, commit, outcome, run, task, version } = report
  const mark = `learned:${run}`
  const isNews = Effect.map(store.get(mark), (learned) => Number(learned ?? 0) < version)
  const takeIn = Effect.gen(function* () {
    if (!(yield* isNews)) return
    const key = `run:${run}`
    const isForgotten = (yield* store.get(mark)) !== undefined && (yield* store.chunks.get([idOf(key)])).length === 0
    if (!isForgotten)
      yield* (yield* Recorder).remember([
        {
          key,
          kind: "run",
          source: "run",
          text: `${task}\n${outcome}`,
          summary: `${headline(redact(task), 200)} | ${outcome} (run ${shortId(run)})`,
          ref: run,
          files: anchors.map(({ file }) => file).slice(0, MOST_ANCHORS),
          at,
          branch,
          commit
        }
      ])
    yield* credit(report)
    for (const teaching of report.lessons) yield* keep(report, teaching)
    yield* store.set(mark, String(version))
  })
  // Looking first keeps a repeat from taking the write lock.
  if (yield* isNews) yield* store.transaction(takeIn)
})

/** Forgets a run and every lesson that it taught or repeated, down to the disk. Returns the ids of those lessons. */
export const unlearn = Effect.fnUntraced(function* (run: string): Result<ReadonlyArray<string>> {
  const store = yield* MemoryStore
  // A report that is still on its way is then no news.
  yield* store.set(`learned:${run}`, String(Number.MAX_SAFE_INTEGER))
  const lessons = (yield* store.chunks.top("lesson", "at", Number.MAX_SAFE_INTEGER, true)).filter(isLesson)
  const taught = lessons.flatMap(({ id, lesson }) => (lesson.taught.includes(run) ? [id] : []))
  // Kept so that a second try can still look for quotations of them.
  const mark = `unlearned:${run}`
  const ids = [...new Set([...((yield* store.get(mark))?.match(/\S+/g) ?? []), ...taught])]
  yield* store.set(mark, ids.join(" "))
  yield* store.erase({ ids: [idOf(`run:${run}`), ...ids] })
  return ids
})

const viewsOf = Effect.fnUntraced(function* (
  lessons: ReadonlyArray<LessonChunk>
): Effect.fn.Return<ReadonlyArray<LessonView>, never, Project | Git> {
  const wrapped = lessons.map((chunk) => ({ chunk }))
  // Outside a repository there is no code to compare with.
  const compared = yield* Effect.orElseSucceed(withStanding((yield* Project).checkout, "HEAD", wrapped), () =>
    wrapped.map((each) => ({ ...each, changed: [], unmerged: false }))
  )
  return compared.map(({ chunk, ...standing }) => ({ ...itemOf(chunk), lesson: chunk.lesson, ...standing }))
})

export const listLessons = Effect.fnUntraced(function* (all: boolean, limit: number) {
  const { chunks } = yield* MemoryStore
  return yield* viewsOf((yield* chunks.top("lesson", "weight", limit, all)).filter(isLesson))
})

export const markLessons = Effect.fnUntraced(function* (given: ReadonlyArray<string>, action: LessonAction) {
  const store = yield* MemoryStore
  const ids = [...new Set(given.map((id) => id.replace(/[\s[\],;]/g, "").toLowerCase()))]
  const read = Effect.map(store.chunks.get(ids), (chunks) => chunks.filter(isLesson))
  const known = yield* read
  const missing = ids.find((id) => !known.some((each) => each.id === id))
  if (missing !== undefined) {
    const message = `There is no lesson "${headline(redact(missing), 40)}". List them with \`rick memory lessons --all\`.`
    return yield* new Refused({ message })
  }
  const mark = ({ id, lesson, state }: LessonChunk): Effect.Effect<void, StoreFailed> => {
    const pinned = action === "pin" || (action === "restore" && lesson.pinned)
    return store.chunks.update(id, {
      state: action === "retire" ? "retired" : action === "unpin" ? state : "active",
      weight: pinned ? 1 : WEIGHT,
      lesson: { ...lesson, pinned }
    })
  }
  yield* store.transaction(Effect.flatMap(read, Effect.forEach(mark)))
  return yield* viewsOf(yield* read)
})
