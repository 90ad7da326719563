/** Blends keyword and vector evidence into one ranking. docs/performance.md says what the constants were tuned on. */

export interface Candidate {
  readonly seq: number
  /** BM25 for each of the query's terms, where higher is better. 0 for one that it does not hold. */
  readonly words: ReadonlyArray<number>
  /** The share of the query's terms that it holds, with rare ones counting for more. */
  readonly coverage: number
  /** Cosine similarity. Absent while the chunk or the query has no vector. */
  readonly similarity: number | undefined
  /** The chunk before it in its conversation. */
  readonly previous: number | undefined
  readonly session: string | undefined
  /** In characters. */
  readonly length: number
  /** It starts with `Name:`, as a line of a chat does, and the query holds that name. */
  readonly named?: boolean
}

export interface Ranked {
  readonly seq: number
  readonly score: number
}

const KEYWORD_SHARE = 0.5
/** A remark leaves out what was just said, so a word nearby counts in part as its own. Nearest first. */
const FROM_EARLIER = [0.7, 0.4]
const FROM_LATER = [0.5, 0.4]
const FROM_SESSION = 0.4
/** BM25 and vectors both favour short remarks, which say least. One of no length would lose this share. */
const BREVITY = 0.3
const FULL_LENGTH = 200
/** A speaker's name is in too many remarks for BM25 to count it. */
const NAMED = 1.3
/** What some chunk must reach, adding its coverage to twice its share of the way from unrelated to identical. */
const ON_TOPIC = 1 / 3

const sum = (values: ReadonlyArray<number>): number => values.reduce((total, value) => total + value, 0)

const scaled = (values: ReadonlyArray<number>): ((value: number) => number) => {
  const low = Math.min(...values)
  const range = Math.max(...values) - low
  return (value) => (range > 0 ? (value - low) / range : 1)
}

/** In a store of any size, something shares a word with any query or lies near it by chance, but seldom both. */
const isOnTopic = ({ coverage, similarity }: Candidate, unrelatedBelow: number): boolean =>
  similarity === undefined
    ? coverage > 0
    : coverage + 2 * Math.max(0, (similarity - unrelatedBelow) / (1 - unrelatedBelow)) >= ON_TOPIC

interface Neighbour {
  readonly chunk: Candidate
  readonly share: number
}

const neighboursAmong = (candidates: ReadonlyArray<Candidate>): ((chunk: Candidate) => ReadonlyArray<Neighbour>) => {
  const bySeq = new Map<number | undefined, Candidate>(candidates.map((each) => [each.seq, each]))
  const byPrevious = new Map(candidates.map((each) => [each.previous, each]))
  const walk = (
    from: Candidate,
    step: (chunk: Candidate) => Candidate | undefined,
    [share, ...further]: ReadonlyArray<number>
  ): ReadonlyArray<Neighbour> => {
    const chunk = step(from)
    return chunk === undefined || share === undefined ? [] : [{ chunk, share }, ...walk(chunk, step, further)]
  }
  return (chunk) => [
    ...walk(chunk, ({ previous }) => bySeq.get(previous), FROM_EARLIER),
    ...walk(chunk, ({ seq }) => byPrevious.get(seq), FROM_LATER)
  ]
}

/** Each term counts once, where it is strongest, so that neighbours add what a chunk lacks and not what it repeats. */
const keywordScore = ({ words }: Candidate, neighbours: ReadonlyArray<Neighbour>): number =>
  sum(
    words.map(
      (own, term) => own || Math.max(0, ...neighbours.map(({ chunk, share }) => share * (chunk.words[term] ?? 0)))
    )
  )

/** Scores are scaled to 0 to 1 and averaged. A chunk with no vector yet is ranked by its words alone, not marked down. */
export const rank = (candidates: ReadonlyArray<Candidate>, unrelatedBelow: number): ReadonlyArray<Ranked> => {
  if (!candidates.some((each) => isOnTopic(each, unrelatedBelow))) return []
  const neighboursOf = neighboursAmong(candidates)
  const related = candidates
    .map((chunk) => ({ ...chunk, keyword: keywordScore(chunk, neighboursOf(chunk)) }))
    .filter(({ keyword, similarity = -1 }) => keyword > 0 || similarity >= unrelatedBelow)

  const bestKeyword = Math.max(Number.MIN_VALUE, ...related.map(({ keyword }) => keyword))
  const closeness = scaled(candidates.flatMap(({ similarity }) => similarity ?? []))
  const matches = related.map((chunk) => {
    const words = chunk.keyword / bestKeyword
    const meaning = chunk.similarity === undefined ? words : closeness(chunk.similarity)
    return { ...chunk, match: KEYWORD_SHARE * words + (1 - KEYWORD_SHARE) * meaning }
  })

  const bestIn = new Map<string | undefined, number>()
  for (const { match, session } of matches) bestIn.set(session, Math.max(match, bestIn.get(session) ?? 0))
  const inContext = ({ length, match, named, session }: (typeof matches)[number]): number => {
    // What stands alone is its own context, so that a decision is not outranked for having no neighbours.
    if (session === undefined) return match
    const substance = 1 - BREVITY * Math.max(0, 1 - length / FULL_LENGTH)
    return ((named ? NAMED : 1) * substance * (match + FROM_SESSION * (bestIn.get(session) ?? 0))) / (1 + FROM_SESSION)
  }
  const scores = new Map(matches.map((chunk) => [chunk.seq, inContext(chunk)]))

  /** Whoever searches for a name wants the chunk that holds it before those that merely stand next to it. */
  const ceilingOf = (chunk: Candidate): number =>
    Math.min(
      ...neighboursOf(chunk)
        .filter((other) => other.chunk.coverage === 1 && chunk.coverage < 1)
        .map((other) => 0.99 * (scores.get(other.chunk.seq) ?? 0))
    )
  return matches
    .map((chunk) => ({ seq: chunk.seq, score: Math.min(scores.get(chunk.seq) ?? 0, ceilingOf(chunk)) }))
    .toSorted((a, b) => b.score - a.score || b.seq - a.seq)
}
