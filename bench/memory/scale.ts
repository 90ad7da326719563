/** Import, search and briefing in a store of 100,000 chunks. */
import { Array as Arr, Effect } from "effect"
import assert from "node:assert/strict"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { getLoadablePath } from "sqlite-vec"
import type { Chunk, Kind } from "../../src/domain/memory/chunk.ts"
import { toChunk } from "../../src/domain/memory/classify.ts"
import { EXPORT_VERSION } from "../../src/domain/memory/records.ts"
import * as SqliteMemoryStore from "../../src/layers/memory/SqliteMemoryStore.ts"
import { MemoryStore } from "../../src/services/memory/MemoryStore.ts"
import { interleave, median, millis, type Row } from "../suite.ts"
import { inProject, type Project } from "./project.ts"
import { DIMENSIONS, instantEmbedder, MODEL, vectorOf, writerOf } from "./synthetic.ts"

const LARGE = 100_000
const SMALL = 1000
const PASSES = 41
const STANDING: ReadonlyArray<Kind> = ["decision", "learning", "issue", "todo"]

const chunksOf = (count: number): ReadonlyArray<Chunk> => {
  const write = writerOf("chunks")
  const began = Date.now() - count * 60_000
  return Array.from({ length: count }, (_, n) => {
    const kind = STANDING[n % 20] ?? "episode"
    const session = kind === "episode" ? `claude:${Math.floor(n / 20)}` : undefined
    const text = write.words(20 + write.below(100))
    return toChunk(
      { key: `${n}`, kind, session, text, files: [write.file()], source: "claude", at: began + n * 60_000 },
      String
    )
  })
}

const importChunks = (project: Project, chunks: ReadonlyArray<Chunk>): Promise<void> =>
  project.import(chunks.map((chunk) => ({ rick: EXPORT_VERSION, type: "chunk", ...chunk })))

/** Straight into the store, because wiring edges would take minutes and neither search nor briefing reads them. */
const addVectors = ({ database }: Project): Promise<void> =>
  Effect.gen(function* () {
    const { chunks, index, transaction } = yield* MemoryStore
    yield* index.useModel(MODEL)
    for (const some of Arr.chunksOf(yield* chunks.page(0, LARGE), 5000))
      yield* transaction(Effect.forEach(some, (chunk) => index.setVector(chunk, MODEL, vectorOf(chunk.text))))
  }).pipe(Effect.provide(SqliteMemoryStore.layer(database)), Effect.runPromise)

/** Six words of some chunk, a different one each time. */
const queriesOn = (chunks: ReadonlyArray<Chunk>): (() => string) => {
  const { below } = writerOf("queries")
  return () => chunks[below(chunks.length)]?.text.split(" ", 6).join(" ") ?? ""
}

const search = async (project: Project, chunks: ReadonlyArray<Chunk>): Promise<Row> => {
  using floats = new DatabaseSync(join(project.root, "../floats.db"), { allowExtension: true })
  floats.loadExtension(getLoadablePath())
  floats.exec(`CREATE VIRTUAL TABLE floats USING vec0(vector float[${DIMENSIONS}]); BEGIN`)
  const insert = floats.prepare("INSERT INTO floats (vector) VALUES (?)")
  for (const { text } of chunks) insert.run(vectorOf(text))
  floats.exec("COMMIT")
  const scan = floats.prepare("SELECT rowid FROM floats WHERE vector MATCH ? AND k = 10")

  const query = queriesOn(chunks)
  const times = await interleave(PASSES, {
    rick: () => millis(async () => assert.equal((await project.search(query(), 10)).length, 10)),
    scan: () => millis(() => scan.all(vectorOf(query())))
  })
  return {
    measure: "Search at 100,000 chunks, ms",
    rick: median(times("rick")),
    beside: { name: "float32 scan", value: median(times("scan")) },
    target: ["ratio", "≤", 0.333]
  }
}

const briefing = async (measure: string, large: Project, small: Project, focus?: () => string): Promise<Row> => {
  const brief = ({ memory, root }: Project): Promise<number> =>
    millis(() => Effect.runPromise(memory.briefing({ project: root, focus: focus?.() })))
  const times = await interleave(PASSES, { large: () => brief(large), small: () => brief(small) })
  const beside = { name: "1,000 chunks", value: median(times("small")) }
  return { measure, rick: median(times("large")), beside, target: ["ratio", "≤", 2] }
}

export const scale = (): Promise<ReadonlyArray<Row>> =>
  inProject(instantEmbedder, (large) =>
    inProject(instantEmbedder, async (small) => {
      const [many, few] = [chunksOf(LARGE), chunksOf(SMALL)]
      const importing = await millis(() => importChunks(large, many))
      await addVectors(large)
      await importChunks(small, few)
      await addVectors(small)
      return [
        await search(large, many),
        await briefing("Briefing at 100,000 chunks, ms", large, small),
        await briefing("The same with a focus, ms", large, small, queriesOn(few)),
        { measure: "Import, chunks/s", rick: LARGE / (importing / 1000) }
      ]
    })
  )
