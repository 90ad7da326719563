/** Import, search and briefing in a store of 100,000 chunks. */
import { Effect } from "effect"
import assert from "node:assert/strict"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { getLoadablePath } from "sqlite-vec"
import type { Chunk } from "../../src/domain/memory/chunk.ts"
import { interleave, median, millis, type Row } from "../suite.ts"
import type { Stores } from "./filled.ts"
import type { Project } from "./project.ts"
import { DIMENSIONS, vectorOf, writerOf } from "./synthetic.ts"

const PASSES = 41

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

export const scale = async ({ large, small }: Stores): Promise<ReadonlyArray<Row>> => [
  await search(large, large.chunks),
  await briefing("Briefing at 100,000 chunks, ms", large, small),
  await briefing("The same with a focus, ms", large, small, queriesOn(small.chunks)),
  { measure: "Import, chunks/s", rick: large.chunks.length / (large.importing / 1000) }
]
