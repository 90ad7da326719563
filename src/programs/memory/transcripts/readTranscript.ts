/** Turns an agent's own record of a conversation into the turns that its hooks would have given. */
import { Result, Schema } from "effect"
import { resolve } from "node:path"
import { toTurn } from "../../../domain/capture/activity.ts"
import { withoutInjected } from "../../../domain/capture/clean.ts"
import type { Turn } from "../../../domain/capture/turn.ts"
import { Time } from "../../../domain/memory/chunk.ts"
import { locateProject, within } from "../../hook/project.ts"
import { claude } from "./claude.ts"
import { codex } from "./codex.ts"
import type { Conversation, TranscriptFormat } from "./format.ts"
import { gemini } from "./gemini.ts"
import { opencode } from "./opencode.ts"

export interface Malformed {
  readonly line: number
  readonly reason: string
}

export interface Transcript {
  readonly agent: string
  readonly turns: ReadonlyArray<Turn>
  readonly malformed: ReadonlyArray<Malformed>
}

const FORMATS = [claude, codex, gemini, opencode]

const parse = (text: string): Result.Result<unknown, unknown> => Result.try(() => JSON.parse(text.trim()))

/** The text is one JSON value, or has one on each line. */
const recordsIn = (text: string): { records: ReadonlyArray<unknown>; malformed: ReadonlyArray<Malformed> } => {
  const whole = parse(text)
  if (Result.isSuccess(whole)) return { records: [whole.success], malformed: [] }
  const records: Array<unknown> = []
  const malformed: Array<Malformed> = []
  for (const [index, line] of text.split("\n").entries()) {
    if (line.trim() === "") continue
    const record = parse(line)
    // The parser's own message would quote the line, which may hold a secret.
    if (Result.isFailure(record)) malformed.push({ line: index + 1, reason: "it is not JSON" })
    else records.push(record.success)
  }
  return { records, malformed }
}

const isKnown = (at: number): boolean => at > 0 && Schema.is(Time)(at)

const turnsOf = ({ agent }: TranscriptFormat, { cwd, id, steps }: Conversation, root: string): ReadonlyArray<Turn> => {
  const start = resolve(root, cwd)
  // The conversation may have been in another worktree, or on another machine.
  const project = locateProject(start)
  const isSame = project !== undefined && project.root === locateProject(root)?.root
  const checkout = isSame ? project.checkout : within(root, start) === undefined ? start : root
  const fileOf = (path: string): string | undefined => within(checkout, resolve(start, path))
  let latest = steps.find(({ at }) => isKnown(at))?.at ?? 0
  const turns = steps.flatMap(({ activity, ...step }) => {
    if (activity === undefined) return []
    if (isKnown(step.at)) latest = step.at
    const text = withoutInjected(activity.text)
    return toTurn({ ...activity, text }, { ...step, at: latest, agent, conversation: id, fileOf }) ?? []
  })
  // Like the hooks, keep the model's last word on a prompt and not its remarks along the way.
  return turns.filter(({ kind }, index) => kind !== "reply" || (turns[index + 1]?.kind ?? "prompt") === "prompt")
}

/** Undefined when `text` is not a transcript. The turns are neither redacted nor capped. */
export const readTranscript = (text: string, root: string): Transcript | undefined => {
  const { malformed, records } = recordsIn(text)
  for (const format of FORMATS) {
    const conversation = format.read(records)
    if (conversation) return { agent: format.agent, turns: turnsOf(format, conversation, root), malformed }
  }
  return undefined
}
