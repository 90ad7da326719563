/** How much of what is asked for search finds, with no API key. */
import { join } from "node:path"
import { SMALL_STORE } from "../../src/layers/memory/searchIndex.ts"
import { inProject, type Project } from "../memory/project.ts"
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

/** Notes that no query matches. They are left without vectors, so that only the way of searching changes. */
const PADDING = Array.from({ length: SMALL_STORE }, (_, n) => ({ text: `zz${n}`, at: "1971-11-29" }))

const measure = (corpus: Corpus): Promise<Scores> =>
  inProject(cachedEmbedder, async (project) => {
    await project.import(corpus.turns)
    const keywords = await answer(project, corpus)
    await project.drain()
    const hybrid = await answer(project, corpus)
    const silent: Array<number> = []
    for (const query of OFF_TOPIC) silent.push(Number((await project.search(query, 1)).length === 0))
    await project.import(PADDING)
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
      { measure: `${name}: as a large store`, rick: percent("large") },
      { measure: `${name}: off-topic queries with no result, %`, rick: percent("silent") }
    )
  }
  return rows
}
