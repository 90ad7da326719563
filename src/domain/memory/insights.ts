/** Patterns in what is remembered. Each cites its evidence, and has a key by which it is reported only once. */
import type { Chunk, Edge } from "./chunk.ts"
import { entitiesOf } from "./classify.ts"

export interface Pattern {
  readonly key: string
  readonly mode: "deep" | "semantic" | "chains"
  readonly text: string
  readonly evidence: ReadonlyArray<string>
}

const WEEK = 7 * 86_400_000
const ENOUGH = 3

const spoken = (entity: string): string => entity.slice(entity.indexOf(":") + 1)
const cited = (chunks: ReadonlyArray<Chunk>): ReadonlyArray<string> => chunks.slice(0, 8).map(({ id }) => id)

const grouped = (
  chunks: ReadonlyArray<Chunk>,
  keysOf: (chunk: Chunk) => ReadonlyArray<string>
): ReadonlyArray<readonly [string, ReadonlyArray<Chunk>]> =>
  [
    ...Map.groupBy(
      chunks.flatMap((chunk) => keysOf(chunk).map((key) => ({ key, chunk }))),
      ({ key }) => key
    )
  ]
    .map(([key, some]) => [key, some.map(({ chunk }) => chunk)] as const)
    .filter(([, some]) => some.length >= ENOUGH)
    .toSorted((a, b) => b[1].length - a[1].length)

/** Entities that occur together, that are suddenly busy, or that keep needing fixes. */
export const deepPatterns = (chunks: ReadonlyArray<Chunk>, now: number): ReadonlyArray<Pattern> => {
  const work = chunks.filter(
    ({ kind }) => kind === "episode" || kind === "commit" || kind === "note" || kind === "learning"
  )
  const entities = new Map(work.map((chunk) => [chunk, entitiesOf(chunk).slice(0, 12).toSorted()]))
  const byEntity = new Map(grouped(work, (chunk) => entities.get(chunk) ?? []))
  const pattern = (key: string, text: string, evidence: ReadonlyArray<Chunk>): Pattern => ({
    key,
    mode: "deep",
    text,
    evidence: cited(evidence)
  })

  const pairsIn = (chunk: Chunk): ReadonlyArray<string> => {
    const frequent = (entities.get(chunk) ?? []).filter((entity) => byEntity.has(entity))
    return frequent.flatMap((a, index) => frequent.slice(index + 1).map((b) => `${a}\n${b}`))
  }
  const together = grouped(work, pairsIn).flatMap(([pair, both]) => {
    const ends = pair.split("\n")
    const either = Math.max(...ends.map((entity) => byEntity.get(entity)?.length ?? 0))
    return both.length < 0.6 * either
      ? []
      : [
          pattern(
            `together:${pair}`,
            `${ends.map(spoken).join(" and ")} came up together ${both.length} times, and seldom apart.`,
            both
          )
        ]
  })

  const hasPast = work.some(({ at }) => now - at > 2 * WEEK)
  const trends = [...byEntity].flatMap(([entity, some]) => {
    const recent = some.filter(({ at }) => now - at < WEEK)
    const earlier = some.filter(({ at }) => now - at >= WEEK && now - at < 5 * WEEK).length
    if (!hasPast || recent.length < ENOUGH || recent.length <= earlier) return []
    return [
      pattern(
        `trend:${entity}`,
        `${spoken(entity)} came up ${recent.length} times in the last week, against ${earlier} in the four before.`,
        recent
      )
    ]
  })

  const isFix = ({ intent }: Chunk): boolean => intent === "bugfix" || intent === "error_diagnosis"
  const usual = work.filter(isFix).length / work.length
  const anomalies = [...byEntity].flatMap(([entity, some]) => {
    const fixes = some.filter(isFix)
    if (!entity.startsWith("file:") || fixes.length < ENOUGH || fixes.length / some.length < 2 * usual) return []
    return [
      pattern(
        `anomaly:${entity}`,
        `${fixes.length} of ${some.length} pieces of work on ${spoken(entity)} were fixes, against ${Math.round(usual * 100)}% overall.`,
        fixes
      )
    ]
  })
  return [...anomalies, ...trends, ...together]
}

type Lookup = ReadonlyMap<string, Chunk>

/** The same thing, met in two places that do not know of each other. */
export const semanticPatterns = (similar: ReadonlyArray<Edge>, chunks: Lookup): ReadonlyArray<Pattern> =>
  similar.flatMap(({ from, to }) => {
    const [a, b] = [from, to].toSorted().map((id) => chunks.get(id))
    if (!a || !b || a.source === b.source) return []
    return [
      {
        key: `similar:${a.id}:${b.id}`,
        mode: "semantic",
        text: `Alike, from ${a.source} and ${b.source}: "${a.summary}" and "${b.summary}"`,
        evidence: [a.id, b.id]
      }
    ]
  })

/** Each is an edge from an effect to what lies behind it. */
export const CAUSAL: ReadonlyArray<string> = ["fixes", "caused_by", "supersedes"]

export const chainPatterns = (causal: ReadonlyArray<Edge>, chunks: Lookup): ReadonlyArray<Pattern> => {
  const leaving = Map.groupBy(causal, ({ from }) => from)
  const reached = new Set(causal.map(({ to }) => to))
  const name = (node: string): string => `"${chunks.get(node)?.summary ?? node}"`
  return causal
    .filter(({ from }) => !reached.has(from))
    .flatMap((first) => {
      const chain = [first]
      for (
        let edge = leaving.get(first.to)?.[0];
        edge && !chain.includes(edge) && chain.length < 5;
        edge = leaving.get(edge.to)?.[0]
      )
        chain.push(edge)
      const nodes = [first.from, ...chain.map(({ to }) => to)]
      const text =
        name(first.from) + chain.map(({ relation, to }) => ` → ${relation.replace("_", " ")} → ${name(to)}`).join("")
      return chain.length < 2
        ? []
        : [{ key: `chain:${nodes.join(":")}`, mode: "chains" as const, text, evidence: nodes }]
    })
}
