/** What a run's agent is told from memory: a line for each lesson and decision, within a budget. */
import { headline } from "../../text.ts"
import { cite, plain } from "../briefing.ts"
import type { Chunk } from "../chunk.ts"
import type { LessonChunk } from "./choose.ts"
import type { Origin, Standing, StepBriefing } from "./lesson.ts"

export const STEP_BRIEFING_BUDGET = 5000

/** Five of these leave room for at least three decisions. */
const LESSON_BUDGET = 700

const LABELS: Readonly<Record<Origin, string>> = {
  finding: "Found in review",
  check: "A check failed",
  guidance: "Guidance",
  design: "The architect decided",
  remark: "Asked for on a pull request"
}

const some = (files: ReadonlyArray<string>): string =>
  headline(`${files.slice(0, 2).join(", ")}${files.length > 2 ? ` and ${files.length - 2} more` : ""}`, 80)

export const caveats = ({ changed, unmerged }: Standing): ReadonlyArray<string> => [
  ...(unmerged ? ["from unmerged work"] : []),
  ...(changed.length > 0 ? [`${some(changed)} changed since`] : [])
]

const lineOf = ({ chunk, ...standing }: { readonly chunk: LessonChunk } & Standing): string => {
  const { files, id, lesson, text } = chunk
  const head = `- ${LABELS[lesson.origin]}${files.length > 0 ? ` (${some(files)})` : ""}: `
  const times = lesson.taught.length > 1 ? [`seen in ${lesson.taught.length} runs`] : []
  const tail = ` [${[headline(id, 12), ...times, ...caveats(standing)].join("; ")}]`
  return head + plain(text, LESSON_BUDGET - head.length - tail.length) + tail
}

export const stepBriefing = (
  lessons: ReadonlyArray<{ readonly chunk: LessonChunk } & Standing>,
  decisions: ReadonlyArray<Chunk>
): StepBriefing => {
  const lines = lessons.length > 0 ? ["Lessons from earlier runs:", ...lessons.map(lineOf)] : []
  for (const [index, decision] of decisions.entries()) {
    const line = `${index === 0 ? "Decisions in force:\n" : ""}- ${plain(decision.summary, 400)} ${headline(cite(decision))}`
    if ([...lines, line].join("\n").length > STEP_BRIEFING_BUDGET) break
    lines.push(line)
  }
  return { text: lines.join("\n"), lessons: lessons.map(({ chunk }) => chunk.id) }
}
