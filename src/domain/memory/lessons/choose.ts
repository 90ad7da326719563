/** Which lessons a step is shown. docs/performance.md says how well it does. */
import type { Chunk } from "../chunk.ts"
import { indexable } from "../terms.ts"
import type { Lesson, Standing, StepRequest } from "./lesson.ts"

export const MOST_LESSONS = 5

export type LessonChunk = Chunk & { readonly lesson: Lesson }

export const isLesson = <C extends Chunk>(chunk: C): chunk is C & LessonChunk => chunk.lesson !== undefined

export interface Scored {
  readonly chunk: LessonChunk
  readonly score: number
}

/** A chunk of any kind that shares words with the task, scored from 0 to 1. */
export interface Match {
  readonly chunk: Chunk
  readonly score: number
}

const WORDS = 1
const CHANGED_FILE = 2
const NAMED_FILE = 0.6
const LIKELY_FILE = 0.6
const SAME_FOLDER = 0.15
const RECENT = 0.6
/** Recency halves after so many newer lessons, so a project that has rested has forgotten nothing. */
const RECENT_LESSONS = 6
const SAME_ROLE = 1.1
const STALE = 0.8

const wordsOf = (text: string): ReadonlyArray<string> =>
  (
    indexable(text)
      .toLowerCase()
      .match(/[\p{L}\p{N}]{3,}/gu) ?? []
  ).map((word) => word.replace(/s$/, ""))

const folderOf = (file: string): string => file.slice(0, file.lastIndexOf("/") + 1)

/** How likely the step is to work on a file: it has changed it, the task names it, or similar work touched it. */
const nearness = ({ files, task }: StepRequest, matches: ReadonlyArray<Match>): ((file: string) => number) => {
  const said = new Set(wordsOf(task))
  const changed = new Set(files)
  const folders = new Set(files.map(folderOf))
  const votes = new Map<string, number>()
  for (const { chunk, score } of matches.slice(0, 10)) {
    for (const file of chunk.files) votes.set(file, (votes.get(file) ?? 0) + score / Math.sqrt(chunk.files.length))
  }
  const most = Math.max(1, ...votes.values())
  return (file) => {
    const name = wordsOf(file.slice(folderOf(file).length).replace(/(?<=.)\..*/, ""))
    return (
      (changed.has(file) ? CHANGED_FILE : folders.has(folderOf(file)) ? SAME_FOLDER : 0) +
      (NAMED_FILE * name.filter((word) => said.has(word)).length) / (name.length || 1) +
      (LIKELY_FILE * (votes.get(file) ?? 0)) / most
    )
  }
}

/** From 0.5 for one that never helps to 1.5 for one that always does. */
const record = ({ helped, recurred }: Lesson): number =>
  0.5 + (helped.length + 1) / (helped.length + recurred.length + 2)

const bestFirst = <S extends Scored>(scored: ReadonlyArray<S>): ReadonlyArray<S> =>
  scored.toSorted((a, b) => Number(b.chunk.lesson.pinned) - Number(a.chunk.lesson.pinned) || b.score - a.score)

/** Leaves out those that have neither a word nor a file in common with the work, unless they are pinned. */
export const rankLessons = (
  request: StepRequest,
  lessons: ReadonlyArray<LessonChunk>,
  matches: ReadonlyArray<Match>
): ReadonlyArray<Scored> => {
  const near = nearness(request, matches)
  const words = new Map(matches.map(({ chunk, score }) => [chunk.id, score]))
  return bestFirst(
    lessons
      .toSorted((a, b) => b.at - a.at)
      .flatMap((chunk, newer) => {
        const relevance = WORDS * (words.get(chunk.id) ?? 0) + Math.max(0, ...chunk.files.map(near))
        if (relevance === 0 && !chunk.lesson.pinned) return []
        const recency = RECENT / (1 + newer / RECENT_LESSONS)
        const fit = record(chunk.lesson) * (chunk.role === request.role ? SAME_ROLE : 1)
        return [{ chunk, score: (relevance + recency) * fit }]
      })
  )
}

/** A lesson loses rank by the share of its files that have changed. */
export const chooseLessons = <S extends Scored & Standing>(ranked: ReadonlyArray<S>): ReadonlyArray<S> =>
  bestFirst(
    ranked.map((each) => ({
      ...each,
      score: each.score * (1 - ((1 - STALE) * each.changed.length) / (each.chunk.lesson.anchors.length || 1))
    }))
  ).slice(0, MOST_LESSONS)
