/** Finds the JSON that an agent put at the end of its prose, fenced or bare. */
import { Option, Predicate, Schema } from "effect"

const parseJson = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.Unknown))

/** Each unbalanced brace costs a scan to the end of the answer, so their number is bounded. */
const MAX_FALSE_STARTS = 200

/** The index after the brace that closes the one at `start`. */
const endOfObject = (text: string, start: number): number | undefined => {
  let depth = 0
  let quoted = false
  for (let index = start; index < text.length; index++) {
    const char = text[index]
    if (quoted && char === "\\") index++
    else if (char === '"') quoted = !quoted
    else if (!quoted && char === "{") depth++
    else if (!quoted && char === "}" && --depth === 0) return index + 1
  }
  return undefined
}

export interface Candidate {
  readonly value: unknown
  readonly before: string
  readonly after: string
}

export const lastObjectWith = (key: string, text: string): Candidate | undefined => {
  const opening = /\{\s*"/g
  let last: Candidate | undefined
  let falseStarts = 0
  for (let match = opening.exec(text); match !== null; match = opening.exec(text)) {
    const end = endOfObject(text, match.index)
    const value = end === undefined ? undefined : Option.getOrUndefined(parseJson(text.slice(match.index, end)))
    if (end === undefined || value === undefined) {
      if (++falseStarts > MAX_FALSE_STARTS) return undefined
      continue
    }
    opening.lastIndex = end
    if (Predicate.hasProperty(value, key)) last = { value, before: text.slice(0, match.index), after: text.slice(end) }
  }
  return last
}
