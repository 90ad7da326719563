/** What each command, tool, RPC and route is given. A name may be followed by a variant in brackets. */
import { randomUUID } from "node:crypto"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import type { Kind } from "../../src/domain/memory/chunk.ts"
import type { Filled } from "./filled.ts"
import { writerOf } from "./synthetic.ts"

export type Cases<Input> = Readonly<Record<string, (store: Filled) => Input>>

const { below, file, words } = writerOf("cases")
const used = new Set<string>()

/** Never the same twice, because some are erased. */
const idOf = ({ chunks }: Filled, kind: Kind = "episode"): string => {
  const unused = chunks.filter((chunk) => chunk.kind === kind && !used.has(chunk.id))
  const id = unused[below(unused.length)]?.id ?? ""
  used.add(id)
  return id
}

const halfway = ({ chunks }: Filled): string => new Date(chunks[chunks.length >> 1]?.at ?? 0).toISOString()

/** A file of new notes to import. */
export const notes = ({ root }: Filled, count = 200): string => {
  const path = join(root, "../notes.jsonl")
  writeFileSync(path, Array.from({ length: count }, () => JSON.stringify({ text: words(20 + below(100)) })).join("\n"))
  return path
}

export const COMMANDS: Cases<ReadonlyArray<string>> = {
  search: () => [words(6)],
  ask: () => [words(10)],
  briefing: () => [],
  lessons: () => [],
  "lessons pin": (store) => [idOf(store, "lesson")],
  "lessons unpin": (store) => [idOf(store, "lesson")],
  "lessons retire": (store) => [idOf(store, "lesson")],
  "lessons restore": (store) => [idOf(store, "lesson")],
  import: (store) => [notes(store)],
  export: () => [],
  forget: (store) => [idOf(store)],
  prune: () => [],
  drain: () => [],
  status: () => []
}

const link = (store: Filled): object => ({ from: idOf(store), to: words(2), relation: "depends_on" })
const turn = (): object => ({ role: "user", content: words(40) })

export const stepRequest = (): object => ({ task: words(60), role: "developer", files: [file(), file()], base: "HEAD" })

export const runReport = (): object => ({
  report: {
    run: randomUUID(),
    version: 1,
    at: Date.now(),
    task: words(60),
    outcome: "completed",
    completed: true,
    branch: null,
    commit: null,
    anchors: [],
    lessons: [{ origin: "finding", role: "reviewer", text: words(25), files: [file()] }],
    raised: [],
    shown: []
  }
})

export const RPCS: Cases<object> = {
  init: () => ({}),
  briefing: () => ({ focus: words(6) }),
  briefStep: stepRequest,
  learn: runReport,
  unlearn: () => ({ run: randomUUID() }),
  lessons: () => ({ all: true, limit: 50 }),
  markLessons: (store) => ({ ids: [idOf(store, "lesson")], action: "pin" }),
  search: () => ({ query: words(6), limit: 10 }),
  "search (by intent)": () => ({ query: words(6), intent: "feature_change", limit: 10 }),
  "search (before a time)": (store) => ({ query: words(6), before: halfway(store), limit: 10 }),
  ask: () => ({ question: words(10) }),
  decide: () => ({ decision: words(10), rationale: words(20), alternatives: [] }),
  link,
  insights: () => ({ mode: "all" }),
  record: () => ({ turn: turn() }),
  close: () => ({}),
  drain: () => ({}),
  import: (store) => ({ file: notes(store) }),
  export: () => ({}),
  forget: () => ({ ids: [], text: words(4) }),
  wouldForget: (store) => ({ ids: [idOf(store)] }),
  "wouldForget (by text)": () => ({ ids: [], text: words(4) }),
  prune: () => ({}),
  status: () => ({}),
  pipeline: () => ({}),
  projects: () => ({}),
  list: () => ({ limit: 100 }),
  "list (of a kind)": () => ({ kind: "decision", limit: 100 }),
  show: (store) => ({ id: idOf(store) }),
  sessions: () => ({ limit: 50 }),
  graph: () => ({ limit: 500 }),
  // From here on the server works at the queue by itself, which would leave `drain` nothing to do.
  attend: () => ({})
}

/** The body to post, if any. */
export const ROUTES: Cases<object | undefined> = {
  "/api/graph": () => undefined,
  "/api/sessions": () => undefined,
  "/api/record": turn
}

export const TOOLS: Cases<object> = {
  simple_rick_init: () => ({}),
  simple_rick_briefing: () => ({}),
  simple_rick_search: () => ({ query: words(6) }),
  simple_rick_ask: () => ({ question: words(10) }),
  simple_rick_decision: () => ({ decision: words(10), rationale: words(20) }),
  simple_rick_link: link,
  simple_rick_insights: () => ({}),
  simple_rick_close: () => ({})
}
