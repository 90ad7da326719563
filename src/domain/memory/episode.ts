/** The light normalizer's view of a session: a prompt, what was done about it, and how it ended. No model is needed. */
import type { Turn } from "../capture/turn.ts"
import { errorLine } from "../review/excerpt.ts"
import { clip, headline } from "../text.ts"
import type { Chunk, Draft } from "./chunk.ts"
import { intentOf } from "./classify.ts"
import { isLookup } from "./learning.ts"

const MOST_TURNS = 60
export const IDLE_MS = 30 * 60_000

/** Turns that say nothing by themselves. */
export const isNoise = ({ kind, text }: Turn): boolean =>
  kind === "start" || kind === "end" || ((kind === "prompt" || kind === "reply") && text === "")

/** Splits one session's turns, oldest first. */
export const episodesOf = (turns: ReadonlyArray<Turn>): ReadonlyArray<ReadonlyArray<Turn>> => {
  const episodes: Array<Array<Turn>> = []
  for (const turn of turns) {
    const open = episodes.at(-1)
    const last = open?.at(-1)
    const isNew = turn.kind === "prompt" || turn.kind === "branch" || turn.at - (last?.at ?? 0) > IDLE_MS
    if (open === undefined || isNew || open.length >= MOST_TURNS) episodes.push([turn])
    else open.push(turn)
  }
  return episodes
}

export const isEdit = ({ kind }: Turn): boolean => kind === "edit" || kind === "change"

export const filesOf = (turns: ReadonlyArray<Turn>): ReadonlyArray<string> => [
  ...new Set(turns.flatMap(({ files = [] }) => files))
]

const listed = (names: ReadonlyArray<string>, most: number): string =>
  names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "")

const gist = (text: string, budget: number): string => headline(text.slice(0, budget * 3).replace(/\s+/g, " "), budget)

const describeCall = ({ command, failed, text, tool }: Turn): string =>
  `${headline(command ?? tool ?? "", 200)}${failed ? ` (failed: ${errorLine(text)})` : command === undefined ? `: ${gist(text, 200)}` : ""}`

/** Nothing for an episode in which things were only looked at. */
export const episodeDraft = (turns: ReadonlyArray<Turn>): Draft | undefined => {
  const [first] = turns
  const last = turns.at(-1)
  const prompt = turns.find(({ kind }) => kind === "prompt")?.text
  const replies = turns.filter(({ kind }) => kind === "reply").map(({ text }) => text)
  const edits = turns.filter(isEdit)
  const calls = turns.filter(({ command, kind }) => kind === "tool" || (kind === "command" && !isLookup(command ?? "")))
  const switched = turns.find(({ kind }) => kind === "branch")?.text
  if (!first || !last || (!prompt && !switched && replies.length + edits.length + calls.length === 0)) return undefined

  const files = filesOf(edits)
  const read = filesOf(turns.filter(({ kind }) => kind === "read"))
  const outcome = replies.at(-1)
  const text = [
    switched,
    prompt,
    outcome && `Outcome: ${clip(replies.join("\n"), 8000)}`,
    files.length > 0 && `Edited: ${listed(files, 20)}`,
    calls.length > 0 && `Ran: ${clip([...new Set(calls.map(describeCall))].join("\n"), 2500)}`,
    read.length > 0 && `Read: ${listed(read, 10)}`,
    edits.length > 0 && clip(edits.map((edit) => edit.text.slice(0, 400)).join("\n"), 1200)
  ]
  const summary = [
    switched,
    prompt && `Asked: ${gist(prompt, 160)}`,
    files.length > 0 && `Edited ${listed(files, 4)}.`,
    outcome && `Outcome: ${gist(outcome, 280)}`
  ]
  return {
    key: `episode:${first.id}`,
    kind: "episode",
    text: text.filter(Boolean).join("\n"),
    summary: summary.filter(Boolean).join(" | ") || `Ran ${gist(calls.map(describeCall).join("; "), 200)}`,
    intent: prompt ? intentOf(prompt) : undefined,
    at: last.at,
    source: first.source,
    session: first.session,
    branch: last.branch,
    commit: last.commit,
    files
  }
}

/** A session of one episode needs no summary beside it. `episodes` are oldest first. */
export const sessionDraft = (episodes: ReadonlyArray<Chunk>): Draft | undefined => {
  const [first] = episodes
  const last = episodes.at(-1)
  if (!first || !last || first === last) return undefined
  const files = [...new Set(episodes.flatMap((episode) => episode.files))]
  const heading = `${episodes.length} exchanges${files.length > 0 ? `, editing ${listed(files, 5)}` : ""}. It began: ${gist(first.summary, 160)}`
  return {
    key: `summary:${last.session}`,
    kind: "summary",
    text: clip([heading, ...episodes.map((episode) => `- ${episode.summary}`)].join("\n"), 6000),
    summary: heading,
    at: last.at,
    source: last.source,
    ref: last.session,
    branch: last.branch,
    commit: last.commit,
    files: files.slice(0, 20)
  }
}
