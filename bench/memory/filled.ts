/** A memory that has been in use for a while: chunks of every kind that is read, with vectors, edges, sessions and raw turns. */
import { Array as Arr, Effect } from "effect"
import type { Chunk, Edge, Kind } from "../../src/domain/memory/chunk.ts"
import { toChunk } from "../../src/domain/memory/classify.ts"
import type { Lesson } from "../../src/domain/memory/lessons/lesson.ts"
import { EXPORT_VERSION } from "../../src/domain/memory/records.ts"
import * as SqliteMemoryStore from "../../src/layers/memory/SqliteMemoryStore.ts"
import { MemoryStore } from "../../src/services/memory/MemoryStore.ts"
import { millis } from "../suite.ts"
import type { Project } from "./project.ts"
import { vectorOf, writerOf } from "./synthetic.ts"

const STANDING: ReadonlyArray<Kind> = ["decision", "learning", "issue", "todo", "lesson"]
const PER_SESSION = 20
/** The others' turns have expired. */
const SHARE_WITH_TURNS = 0.2

export interface Filled extends Project {
  readonly chunks: ReadonlyArray<Chunk>
  /** How long the chunks took to import, in ms. */
  readonly importing: number
}

export interface Stores {
  readonly large: Filled
  readonly small: Filled
}

const lessonOn = (file: string): Lesson => ({
  origin: "finding",
  anchors: [{ file, before: "a".repeat(40), after: "b".repeat(40) }],
  taught: ["run"],
  helped: [],
  recurred: [],
  pinned: false
})

const chunksOf = (count: number): ReadonlyArray<Chunk> => {
  const write = writerOf("chunks")
  const began = Date.now() - count * 60_000
  return Array.from({ length: count }, (_, n) => {
    const kind = STANDING[n % PER_SESSION] ?? "episode"
    const session = kind === "episode" ? `claude:${Math.floor(n / PER_SESSION)}` : undefined
    const [text, file] = [write.words(20 + write.below(100)), write.file()]
    const lesson = kind === "lesson" ? lessonOn(file) : undefined
    return toChunk(
      { key: `${n}`, kind, session, text, files: [file], lesson, source: "claude", at: began + n * 60_000 },
      String
    )
  })
}

const edgesOf = (chunks: ReadonlyArray<Chunk>): ReadonlyArray<Edge> => {
  const { below } = writerOf("edges")
  return chunks.flatMap(({ id, kind }, n) =>
    ["same_file", kind === "learning" ? "fixes" : "similar"].map((relation) => ({
      from: id,
      to: chunks[below(n)]?.id ?? id,
      relation
    }))
  )
}

/** What the queue and the normalizer would add, put straight into the store, because they would take minutes. */
const addTheRest = Effect.fnUntraced(function* (chunks: ReadonlyArray<Chunk>, model: string) {
  const { edges, index, jobs, sessions, turns } = yield* MemoryStore
  yield* index.useModel(model)
  const stored = yield* jobs.claim("embed", chunks.length, Date.now())
  for (const chunk of stored) yield* index.setVector(chunk, model, vectorOf(chunk.text))
  yield* jobs.finish("embed", stored)
  for (const some of Arr.chunksOf(edgesOf(chunks), 5000)) yield* edges.add(some)
  for (const { at, id, session, source, text } of chunks.slice(-SHARE_WITH_TURNS * chunks.length))
    if (session !== null) yield* turns.add([{ id, session, source, at, kind: "prompt", text }], id)
  for (const [id, { at, source }] of new Map(chunks.map((chunk) => [chunk.session, chunk])))
    if (id !== null) yield* sessions.restore({ id, source, started_at: at, last_at: at, closed: true, turns: 1 })
})

export const fill = async (project: Project, count: number, model: string): Promise<Filled> => {
  const chunks = chunksOf(count)
  const importing = await millis(() =>
    project.import(chunks.map((chunk) => ({ rick: EXPORT_VERSION, type: "chunk", ...chunk })))
  )
  await MemoryStore.use(({ transaction }) => transaction(addTheRest(chunks, model))).pipe(
    Effect.provide(SqliteMemoryStore.layer(project.database)),
    Effect.runPromise
  )
  return { ...project, chunks, importing }
}
