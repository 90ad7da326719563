/** The retrieval sets, and how a ranking is scored against them. */
import { Schema } from "effect"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import type { Hit } from "../../src/domain/api/memory.ts"

const Text = Schema.optional(Schema.String)
const Labels = Schema.optional(Schema.Array(Schema.String))

const Turn = Schema.Struct({
  project: Schema.String,
  text: Schema.String,
  ref: Text,
  session: Text,
  role: Text,
  at: Text
})
const Query = Schema.Struct({
  project: Schema.String,
  query: Schema.String,
  before: Text,
  gold: Labels,
  gold_sessions: Labels
})
export type Query = typeof Query.Type

/** What goes into one memory, and what is asked of it. */
export interface Corpus {
  readonly turns: ReadonlyArray<typeof Turn.Type>
  readonly queries: ReadonlyArray<Query>
}

const readLines = <A>(file: string, schema: Schema.Codec<A>): ReadonlyArray<A> =>
  readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => Schema.decodeSync(Schema.fromJsonString(schema))(line))

export const readSet = (folder: string): ReadonlyArray<Corpus> => {
  const queries = Map.groupBy(readLines(join(folder, "queries.jsonl"), Query), ({ project }) => project)
  const turns = Map.groupBy(readLines(join(folder, "turns.jsonl"), Turn), ({ project }) => project)
  return [...turns].map(([project, some]) => ({ turns: some, queries: queries.get(project) ?? [] }))
}

/** The share of the right answers among the first ten hits, or of the right conversations among the first five. */
export const recallOf = ({ gold, gold_sessions = [] }: Query, hits: ReadonlyArray<Hit>): number => {
  const found = gold
    ? hits.slice(0, 10).map(({ ref }) => ref)
    : [...new Set(hits.map(({ session }) => session))].slice(0, 5)
  const wanted = gold ?? gold_sessions
  return wanted.filter((each) => found.includes(each)).length / wanted.length
}
