/** What a run teaches, what is kept about each lesson, and when two are the same. */
import { Schema } from "effect"
import { essence } from "../../review/ledger.ts"
import { queryTerms } from "../terms.ts"

const Texts = Schema.Array(Schema.String)
const Maybe = Schema.NullOr(Schema.String)

export const Origin = Schema.Literals(["finding", "check", "guidance", "design", "remark"])
export type Origin = typeof Origin.Type

/** A file's blob hashes before and after the work that taught the lesson. Null where it did not exist. */
export const Anchor = Schema.Struct({ file: Schema.String, before: Maybe, after: Maybe })
export type Anchor = typeof Anchor.Type

/** The lists hold run ids, so that hearing of a run twice counts it once. */
export const Lesson = Schema.Struct({
  origin: Origin,
  anchors: Schema.Array(Anchor),
  taught: Texts,
  /** Runs that were shown it, changed its files and completed without the finding coming back. */
  helped: Texts,
  /** Runs that were shown it and made the mistake anyway. */
  recurred: Texts,
  pinned: Schema.Boolean
})
export type Lesson = typeof Lesson.Type

/** Something that was said about some files. */
const Point = Schema.Struct({ text: Schema.String, files: Texts })
export type Point = typeof Point.Type

export const Teaching = Schema.Struct({
  ...Point.fields,
  origin: Origin,
  /** The step that said it, or that it was meant for. */
  role: Maybe,
  fix: Schema.optional(Schema.String)
})
export type Teaching = typeof Teaching.Type

/** What memory is told of a run that has ended. */
export const RunReport = Schema.Struct({
  run: Schema.String,
  /** A run that is retried ends again, at a later version. */
  version: Schema.Int,
  at: Schema.Int,
  task: Schema.String,
  outcome: Schema.String,
  completed: Schema.Boolean,
  branch: Maybe,
  commit: Maybe,
  /** Every file that it changed or that a lesson names. */
  anchors: Schema.Array(Anchor),
  lessons: Schema.Array(Teaching),
  /** Every finding that sent work back, fixed or not. */
  raised: Schema.Array(Point),
  /** The lessons that its editors were shown. */
  shown: Texts
})
export type RunReport = typeof RunReport.Type

export const StepRequest = Schema.Struct({
  task: Schema.String,
  /** The step's id. */
  role: Schema.String,
  /** What the run has changed so far. */
  files: Texts,
  /** The commit that the run started from, with which lessons' anchors are compared. */
  base: Schema.String
})
export type StepRequest = typeof StepRequest.Type

/** `text` is empty when memory has nothing to say. `lessons` are the ids of those in it. */
export const StepBriefing = Schema.Struct({ text: Schema.String, lessons: Texts })
export type StepBriefing = typeof StepBriefing.Type

/** The share of their words that two points have in common if they are one: about the same file, and otherwise. */
const SAME_HERE = 0.6
const SAME_ANYWHERE = 0.9

/** Every failure of a check begins with its command, which says nothing about the mistake. */
const termsOf = ({ text }: Point): ReadonlySet<string> =>
  new Set(queryTerms(essence(text.replace(/^.*?` exited with \d+: (?=\S)/, ""))))

export const isSamePoint = (a: Point, b: Point): boolean => {
  const [ours, theirs] = [termsOf(a), termsOf(b)]
  const shared = [...ours].filter((term) => theirs.has(term)).length
  const likeness = shared / (ours.size + theirs.size - shared)
  return likeness >= (a.files.some((file) => b.files.includes(file)) ? SAME_HERE : SAME_ANYWHERE)
}

const wordsOf = ({ text }: Point): string => (text.toLowerCase().match(/[\p{L}\p{N}\p{S}]+/gu) ?? []).join(" ")

/** One word can reverse an instruction, so it repeats a lesson only word for word. */
export const repeats = (teaching: Teaching, known: Point): boolean =>
  teaching.origin === "finding" || teaching.origin === "check"
    ? isSamePoint(teaching, known)
    : wordsOf(teaching) === wordsOf(known)

/** How a lesson stands to the code at some commit. */
export interface Standing {
  /** Its files that are neither as its run found them nor as it left them. */
  readonly changed: ReadonlyArray<string>
  readonly unmerged: boolean
}

/** Work that was squashed or rebased counts as merged while a file is as it left it. */
export const standingOf = (
  { anchors }: Lesson,
  blobs: ReadonlyMap<string, string | null>,
  isInHistory: boolean
): Standing => {
  const edits = anchors.filter(({ after, before }) => after !== before)
  return {
    changed: anchors.flatMap(({ after, before, file }) =>
      blobs.get(file) === after || (!isInHistory && blobs.get(file) === before) ? [] : [file]
    ),
    unmerged: !isInHistory && edits.length > 0 && !edits.some(({ after, file }) => blobs.get(file) === after)
  }
}
