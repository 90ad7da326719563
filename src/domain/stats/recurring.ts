/** Findings that come back from run to run, however they are worded. */
import { Schema } from "effect"
import { queryTerms } from "../memory/terms.ts"
import { essence } from "../review/ledger.ts"

export const RecurringFinding = Schema.Struct({
  /** Its most common wording, and who gave that. */
  text: Schema.String,
  persona: Schema.String,
  runs: Schema.Int
})
export type RecurringFinding = typeof RecurringFinding.Type

/** The findings that have one wording, and a number for each run that had it. */
export interface Sighting extends Omit<RecurringFinding, "runs"> {
  readonly wording: string
  readonly runs: ReadonlyArray<number>
}

const SHOWN = 10

/** Two wordings are one finding when more than this share of all their words is in both. */
const ALIKE = 0.6

const stem = (word: string): string => word.replace(/(?<=...)(ing|ed|es|e|(?<!s)s)$/, "")

/** The stems of its telling words, in no particular order, and without numbers. */
export const wordingOf = (text: string): string => {
  const words = queryTerms(essence(text)).flatMap((term) => /^"(\S*\p{L}\S*)"/u.exec(term)?.[1] ?? [])
  return [...new Set(words.map(stem))].toSorted().join(" ") || text
}

interface Group {
  readonly first: Sighting
  readonly size: number
  readonly runs: Set<number>
}

/** Given the most common first, each wording joins a group whose first is like it, so that groups cannot drift. */
export const recurring = (sightings: ReadonlyArray<Sighting>): ReadonlyArray<RecurringFinding> => {
  const groups: Array<Group> = []
  /** The places in `groups` of those whose first has the word. */
  const withWord = new Map<string, Array<number>>()
  const shared = new Uint16Array(sightings.length)
  for (const sighting of sightings) {
    const words = sighting.wording.split(" ")
    shared.fill(0)
    for (const word of words) for (const place of withWord.get(word) ?? []) shared[place] = (shared[place] ?? 0) + 1
    const alike = groups.find(({ size }, place) => {
      const count = shared[place] ?? 0
      return count > ALIKE * (size + words.length - count)
    })
    const group = alike ?? { first: sighting, size: words.length, runs: new Set<number>() }
    for (const run of sighting.runs) group.runs.add(run)
    if (alike) continue
    for (const word of words) {
      const places = withWord.get(word) ?? []
      places.push(groups.length)
      withWord.set(word, places)
    }
    groups.push(group)
  }
  return groups
    .filter(({ runs }) => runs.size > 1)
    .toSorted((a, b) => b.runs.size - a.runs.size)
    .slice(0, SHOWN)
    .map(({ first: { persona, text }, runs }) => ({ text, persona, runs: runs.size }))
}
