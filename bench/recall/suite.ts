/** How much of what is asked for search finds, with no API key. */
import { join } from "node:path"
import { SMALL_STORE } from "../../src/layers/memory/searchIndex.ts"
import { inProject, type Project } from "../memory/project.ts"
import { writerOf } from "../memory/synthetic.ts"
import type { Row } from "../suite.ts"
import { cachedEmbedder } from "./cachedEmbedder.ts"
import { OFF_TOPIC } from "./offTopic.ts"
import { type Corpus, readSet, recallOf } from "./sets.ts"

export const needs = "RICK_BENCH_DATA"

const SETS = [
  { name: "LoCoMo", folder: "locomo", target: 75 },
  { name: "Duplicate bugs", folder: "duplicate-bugs", target: 82 },
  { name: "DevMemBench", folder: "devmembench", target: 93 }
]

/** Enough for five conversations. */
const HITS = 50

/** From 0 to 1, for each query. */
type Scores = Readonly<Record<"keywords" | "hybrid" | "large" | "silent", ReadonlyArray<number>>>

const answer = async (project: Project, { queries }: Corpus): Promise<ReadonlyArray<number>> => {
  const scores: Array<number> = []
  for (const each of queries) scores.push(recallOf(each, await project.search(each.query, HITS, each.before)))
  return scores
}

/** Made-up notes as long as the real ones, because BM25 compares a chunk's length with the mean. They get no vectors. */
const paddingFor = ({ turns }: Corpus): ReadonlyArray<object> => {
  const { words } = writerOf("padding")
  const length = turns.flatMap(({ text }) => text.split(/\W+/)).length / turns.length
  return Array.from({ length: SMALL_STORE }, () => ({ text: words(length), at: "1971-01-01" }))
}

const measure = (corpus: Corpus): Promise<Scores> =>
  inProject(cachedEmbedder, async (project) => {
    await project.import(corpus.turns)
    const keywords = await answer(project, corpus)
    await project.drain()
    const hybrid = await answer(project, corpus)
    const silent: Array<number> = []
    for (const query of OFF_TOPIC) silent.push(Number((await project.search(query, 1)).length === 0))
    await project.import(paddingFor(corpus))
    return { keywords, hybrid, silent, large: await answer(project, corpus) }
  })

export const run = async (): Promise<ReadonlyArray<Row>> => {
  const rows: Array<Row> = []
  for (const { folder, name, target } of SETS) {
    const results: Array<Scores> = []
    for (const corpus of readSet(join(process.env[needs] ?? "", folder))) results.push(await measure(corpus))
    const percent = (of: keyof Scores): number => {
      const scores = results.flatMap((result) => result[of])
      return (100 * scores.reduce((sum, score) => sum + score, 0)) / scores.length
    }
    rows.push(
      { measure: `${name}: recall, %`, rick: percent("hybrid"), target: ["rick", "≥", target] },
      { measure: `${name}: by keywords alone`, rick: percent("keywords") },
      { measure: `${name}: among 8,000 more notes`, rick: percent("large") },
      { measure: `${name}: off-topic queries with no result, %`, rick: percent("silent") }
    )
  }
  return rows
}
