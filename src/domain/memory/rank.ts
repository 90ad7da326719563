/** Blends keyword and vector evidence into one ranking. */

export interface Candidate {
  readonly seq: number
  /** BM25, where higher is better. 0 if no word matched. */
  readonly keyword: number
  /** Cosine similarity. Absent while the chunk or the query has no vector. */
  readonly similarity: number | undefined
  /** The chunk before it in its conversation. */
  readonly previous: number | undefined
  readonly session: string | undefined
}

export interface Ranked {
  readonly seq: number
  readonly score: number
}

const KEYWORD_SHARE = 0.5
/** A remark often makes sense only with the one before or after it, and with what its conversation is about. */
const FROM_PREVIOUS = 0.4
const FROM_NEXT = 0.25
const FROM_SESSION = 0.3

const scaled = (values: ReadonlyArray<number>): ((value: number) => number) => {
  const low = Math.min(...values)
  const range = Math.max(...values) - low
  return (value) => (range > 0 ? (value - low) / range : 1)
}

/** Scores are min-max scaled and averaged. A chunk with no vector yet is ranked by its words alone, not marked down. */
export const rank = (candidates: ReadonlyArray<Candidate>, unrelatedBelow: number): ReadonlyArray<Ranked> => {
  const isRelated = ({ keyword, similarity = -1 }: Candidate): boolean => keyword > 0 || similarity >= unrelatedBelow
  const bestKeyword = Math.max(Number.MIN_VALUE, ...candidates.map(({ keyword }) => keyword))
  const closeness = scaled(candidates.flatMap(({ similarity }) => similarity ?? []))
  const own = new Map(
    candidates.map((each) => {
      const words = each.keyword / bestKeyword
      const blend =
        each.similarity === undefined ? words : KEYWORD_SHARE * words + (1 - KEYWORD_SHARE) * closeness(each.similarity)
      return [each.seq, isRelated(each) ? blend : 0]
    })
  )
  const scoreOf = (seq: number | undefined): number => (seq === undefined ? 0 : (own.get(seq) ?? 0))
  const next = new Map(candidates.map(({ previous, seq }) => [previous, seq]))
  const bestIn = new Map(
    [...Map.groupBy(candidates, ({ session }) => session)].map(([session, some]) => [
      session,
      Math.max(...some.map(({ seq }) => scoreOf(seq)))
    ])
  )

  const total = 1 + FROM_PREVIOUS + FROM_NEXT + FROM_SESSION
  return candidates
    .filter((each) => isRelated(each) || scoreOf(each.previous) > 0.5)
    .map(({ previous, seq, session }) => {
      const score = scoreOf(seq)
      // What stands alone is its own context, so that a decision is not outranked for having no neighbours.
      if (session === undefined) return { seq, score }
      const around = (other: number | undefined): number => (other === undefined ? score / 2 : scoreOf(other))
      const context =
        FROM_PREVIOUS * around(previous) + FROM_NEXT * around(next.get(seq)) + FROM_SESSION * (bestIn.get(session) ?? 0)
      return { seq, score: (score + context) / total }
    })
    .toSorted((a, b) => b.score - a.score || b.seq - a.seq)
}
