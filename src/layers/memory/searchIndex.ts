/** Finds candidates by their words and by their vectors, in time that hardly grows with the store. */
import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Fragment } from "effect/sql/Statement"
import type { Candidate } from "../../domain/memory/rank.ts"
import { namesSpeaker } from "../../domain/memory/terms.ts"
import type { ChunkFilter, Index, Query } from "../../services/memory/MemoryStore.ts"
import { type Database, each } from "./tables.ts"
import { dropVectors, eraOf, hasSigns, similarityTo, toBits, toBytes } from "./vectors.ts"

const BY_WORDS = 150
const BY_VECTOR = 50
/** Bits rank roughly, so at least this many are rescored. sqlite-vec's time grows with the number. */
const FEWEST_SIGNS = 12
/** Below this many chunks, everything is scored exactly. */
export const SMALL_STORE = 8000
/** In a large store, the rarest words are taken until they match about this many chunks. */
const POSTINGS = 3000
const DATE_WEIGHT = 0.6
/** So many of the best by words, and by vector, bring their neighbours in conversation. */
const WITH_NEIGHBOURS = 40

type Postings = ReadonlyMap<number, number>

interface CandidateRow {
  readonly seq: number
  readonly previous: number | null
  readonly session: string | null
  readonly length: number
  readonly opening: string
  readonly similarity: number | null
}

export const makeIndex = (database: Database): Index => {
  const { atomically, explained, sql } = database

  const size = Effect.map(sql<{ size: number | null }>`SELECT max(seq) AS size FROM chunks`, ([row]) => row?.size ?? 0)
  const modelInUse = Effect.map(
    sql<{ value: string }>`SELECT value FROM settings WHERE key = 'model'`,
    ([row]) => row?.value
  )

  const passes = ({ all, before, intent, kinds }: ChunkFilter): Fragment =>
    sql.and([
      ...(all ? [] : ["state = 'active'"]),
      ...(before === undefined ? [] : [sql`at < ${before}`]),
      ...(intent === undefined ? [] : [sql`intent = ${intent}`]),
      ...(kinds === undefined ? [] : [sql.in("kind", kinds)])
    ])
  const isNarrow = ({ before, intent, kinds }: ChunkFilter): boolean => (before ?? intent ?? kinds) !== undefined

  /** A long query takes a while in a large store, so the thread's other work gets a turn after each term. */
  const perTerm = <A>(
    terms: ReadonlyArray<string>,
    read: (term: string) => Effect.Effect<A, SqlError>
  ): Effect.Effect<ReadonlyArray<A>, SqlError> =>
    Effect.forEach(terms, (term) => Effect.tap(read(term), Effect.yieldNow))

  /** Leaves out common terms. Where even the rarest is common, only the newest chunks that hold any are ranked. */
  const affordable = Effect.fnUntraced(function* (terms: ReadonlyArray<string>) {
    const counted = yield* perTerm(terms, (term) =>
      sql<{
        count: number
      }>`SELECT count(*) AS count FROM (SELECT 1 FROM words WHERE words MATCH ${term} LIMIT ${POSTINGS})`.pipe(
        Effect.map(([row]) => ({ term, count: row?.count ?? 0 }))
      )
    )
    const absent = counted.filter(({ count }) => count === 0).map(({ term }) => term)
    const present = counted.filter(({ count }) => count > 0).toSorted((a, b) => a.count - b.count)
    let spent = 0
    const rare = present.filter(({ count }) => count < POSTINGS && (spent += count) <= 2 * POSTINGS)
    if (rare.length > 0) return { terms: [...rare.map(({ term }) => term), ...absent], from: 0 }

    const reaches = yield* perTerm(
      present.map(({ term }) => term),
      (term) =>
        sql<{
          rowid: number
        }>`SELECT rowid FROM words WHERE words MATCH ${term} ORDER BY rowid DESC LIMIT 1 OFFSET ${POSTINGS - 1}`.pipe(
          Effect.map(([row]) => ({ term, oldest: row?.rowid ?? 0 }))
        )
    )
    const chosen = reaches.toSorted((a, b) => a.oldest - b.oldest).slice(0, 2)
    return { terms: [...chosen.map(({ term }) => term), ...absent], from: chosen[0]?.oldest ?? 0 }
  })

  /** For each term, the BM25 score of each chunk that holds it. */
  const postingsOf = Effect.fnUntraced(function* (all: ReadonlyArray<string>, narrow: boolean) {
    const { from, terms } = (yield* size) > SMALL_STORE ? yield* affordable(all) : { terms: all, from: 0 }
    return yield* perTerm(terms, (term) =>
      sql`SELECT rowid, -bm25(words, 1, ${DATE_WEIGHT}) FROM words
        WHERE words MATCH ${term} AND rowid >= ${BigInt(narrow ? 0 : from)}`.values.pipe(
        Effect.map((rows): Postings => new Map(rows.map(([seq, score]) => [Number(seq), Number(score)])))
      )
    )
  })

  const byWords = (postings: ReadonlyArray<Postings>, filter: ChunkFilter): ReturnType<typeof sql<{ seq: number }>> => {
    const totals = new Map<number, number>()
    for (const scores of postings) for (const [seq, score] of scores) totals.set(seq, (totals.get(seq) ?? 0) + score)
    const best = [...totals].toSorted((a, b) => b[1] - a[1] || b[0] - a[0]).map(([seq]) => seq)
    // A cross join keeps the list's order, so only as many chunks are looked up as it takes.
    return sql`SELECT seq FROM ${each(database, best)} CROSS JOIN chunks ON seq = value WHERE ${passes(filter)} LIMIT ${BY_WORDS}`
  }

  /** With `among`, a condition on `signs`, only the nearest by bits are scored. */
  const byVector = Effect.fnUntraced(function* (
    vector: Float32Array,
    filter: ChunkFilter,
    limit: number,
    among: Fragment | undefined
  ) {
    const from =
      among && (yield* hasSigns(database))
        ? sql`(SELECT rowid AS seq FROM signs WHERE bits MATCH vec_bit(${toBits(vector)}) AND k = ${BigInt(Math.max(limit, FEWEST_SIGNS))} AND ${among})
          CROSS JOIN vectors USING (seq) CROSS JOIN chunks USING (seq)`
        : sql`chunks CROSS JOIN vectors USING (seq)`
    return yield* sql<{ seq: number; similarity: number }>`
      SELECT seq, similarity FROM (SELECT seq, ${similarityTo(database, toBytes(vector))} AS similarity FROM ${from} WHERE ${passes(filter)})
      WHERE similarity IS NOT NULL ORDER BY similarity DESC LIMIT ${limit}`
  })

  const signsFor = (filter: ChunkFilter): Fragment =>
    isNarrow(filter) ? sql`rowid IN (SELECT seq FROM chunks WHERE ${passes(filter)})` : sql.literal("1")

  const gather = Effect.fnUntraced(function* (query: Query, postings: ReadonlyArray<Postings>) {
    const { filter, vector } = query
    const chunks = yield* size
    const isLarge = chunks > SMALL_STORE
    const words = yield* byWords(postings, filter)
    const near = vector ? yield* byVector(vector, filter, BY_VECTOR, isLarge ? signsFor(filter) : undefined) : []
    const first = (count: number): Fragment =>
      each(
        database,
        [...words.slice(0, count), ...near.slice(0, count)].map(({ seq }) => seq)
      )
    const best = first(WITH_NEIGHBOURS)
    const rows = yield* sql<CandidateRow>`
      SELECT seq, previous, session, length(text) AS length, substr(text, 1, 40) AS opening,
        ${vector ? similarityTo(database, toBytes(vector)) : sql.literal("NULL")} AS similarity
      FROM (SELECT value AS seq FROM ${first(Infinity)} UNION SELECT seq FROM chunks WHERE previous IN ${best} UNION SELECT previous FROM chunks WHERE seq IN ${best})
      CROSS JOIN chunks USING (seq) LEFT JOIN vectors USING (seq) WHERE ${passes(filter)}`

    const rarityOf = (some: ReadonlyArray<Postings>): number =>
      some.reduce((total, holders) => total + Math.log(1 + chunks / (holders.size + 1)), 0)
    const whole = rarityOf(postings) || 1
    return rows.map(({ length, opening, previous, seq, session, similarity }): Candidate => ({
      seq,
      words: postings.map((scores) => scores.get(seq) ?? 0),
      coverage: rarityOf(postings.filter((scores) => scores.has(seq))) / whole,
      similarity: similarity ?? undefined,
      previous: previous ?? undefined,
      session: session ?? undefined,
      length,
      named: namesSpeaker(query.terms, opening)
    }))
  }, explained)

  const switchTo = Effect.fnUntraced(function* (model: string) {
    if ((yield* modelInUse) === model) return
    yield* sql`DROP TABLE IF EXISTS signs`.unprepared
    yield* sql`DELETE FROM vectors`
    yield* sql`DELETE FROM jobs WHERE stage = 'embed'`
    yield* sql`INSERT INTO jobs (stage, seq) SELECT 'embed', seq FROM chunks`
    yield* sql`INSERT OR REPLACE INTO settings VALUES ('model', ${model})`
  }, atomically)

  return {
    candidates: (query) =>
      Effect.flatMap(explained(postingsOf(query.terms, isNarrow(query.filter))), (postings) => gather(query, postings)),
    lookUp: (terms) =>
      Effect.map(
        explained(postingsOf(terms, true)),
        (postings) => (kinds) => gather({ terms, filter: { kinds } }, postings)
      ),
    hasVectors: (model) =>
      explained(Effect.map(sql<{ model: string }>`SELECT model FROM vectors LIMIT 1`, ([row]) => row?.model === model)),
    nearest: (seq, vector, limit) => {
      const around = sql`era BETWEEN ${eraOf(seq) - 1n} AND ${eraOf(seq) + 1n}`
      return explained(
        Effect.flatMap(size, (chunks) => byVector(vector, {}, limit, chunks > 2 * BY_VECTOR ? around : undefined))
      )
    },
    useModel: (model) =>
      explained(Effect.flatMap(modelInUse, (used) => (used === model ? Effect.void : switchTo(model)))),
    setVector: Effect.fnUntraced(
      function* ({ seq, text }, model, vector) {
        const current = yield* sql`SELECT 1 FROM chunks WHERE seq = ${seq} AND text = ${text}`
        if (current.length === 0 || (yield* modelInUse) !== model) return false
        const bits = toBits(vector)
        if (!(yield* hasSigns(database)))
          yield* sql.unsafe(
            `CREATE VIRTUAL TABLE signs USING vec0(era integer partition key, bits bit[${bits.length * 8}])`
          ).unprepared
        yield* dropVectors(database, [seq])
        yield* sql`INSERT INTO vectors VALUES (${seq}, ${model}, ${toBytes(vector)})`
        yield* sql`INSERT INTO signs (rowid, era, bits) VALUES (${BigInt(seq)}, ${eraOf(seq)}, vec_bit(${bits}))`
        return true
      },
      atomically,
      explained
    )
  }
}
