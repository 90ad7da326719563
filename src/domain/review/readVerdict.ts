/** Finds the verdict in a judge's answer. Whatever is in doubt is unreadable, and never a pass. */
import { Option, Predicate, Schema } from "effect"
import { blocks, type Finding, type Verdict } from "./verdict.ts"

const Said = Schema.Struct({
  verdict: Schema.String,
  summary: Schema.optional(Schema.NullOr(Schema.String)),
  findings: Schema.optional(
    Schema.NullOr(
      Schema.Array(
        Schema.Struct({
          description: Schema.String,
          severity: Schema.optional(Schema.NullOr(Schema.String)),
          file: Schema.optional(Schema.NullOr(Schema.String)),
          line: Schema.optional(Schema.Unknown)
        })
      )
    )
  )
})

const parseJson = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.Unknown))
const decodeSaid = Schema.decodeUnknownOption(Said)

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

interface Candidate {
  readonly value: unknown
  readonly before: string
  readonly after: string
}

const lastCandidate = (text: string): Candidate | undefined => {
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
    if (Predicate.hasProperty(value, "verdict"))
      last = { value, before: text.slice(0, match.index), after: text.slice(end) }
  }
  return last
}

/** Whether the prose around a pass shows that it is quoted or taken back rather than meant. */
const isDisowned = ({ after, before }: Candidate): boolean => {
  const leadIn = before
    .slice(-300)
    .replace(/\s*`*\w*\s*$/, (end) => (end.includes("`") ? "" : end))
    .trimEnd()
  return (
    /\b(example|e\.g\.|such as|would (be|look|say|read|answer)|looks? like|template)[^.\n]*$/i.test(leadIn) ||
    /^[^\n]*\p{L}/u.test(after) ||
    /\b(not a pass|(cannot|can't|could not|couldn't|unable to) (pass|approve|review))\b/i.test(leadIn + after)
  )
}

const toFinding = (said: NonNullable<(typeof Said.Type)["findings"]>[number]): Finding => {
  const severity = said.severity?.trim().toLowerCase()
  const line = Predicate.isString(said.line) ? Number.parseInt(said.line, 10) : said.line
  return {
    severity: severity === "minor" || severity === "critical" ? severity : "major",
    description: said.description,
    file: said.file ?? undefined,
    line: Predicate.isNumber(line) && Number.isSafeInteger(line) ? line : undefined
  }
}

/** The last JSON object with a `verdict` key. Its findings have the last word: only minor ones let it pass. */
export const readVerdict = (answer: string): Verdict | undefined => {
  const candidate = lastCandidate(answer)
  // A later verdict that does not parse may reverse the one that did.
  if (candidate === undefined || /\{\s*["']?verdict|["']verdict["']\s*:/.test(candidate.after)) return undefined
  const said = Option.getOrUndefined(decodeSaid(candidate.value))
  const word = said?.verdict.trim().toLowerCase()
  if (said === undefined || (word !== "pass" && word !== "fail")) return undefined
  const findings = (said.findings ?? []).map(toFinding)
  const fails = findings.some(blocks) || (word === "fail" && findings.length === 0)
  if (!fails && isDisowned(candidate)) return undefined
  return { verdict: fails ? "fail" : "pass", summary: said.summary ?? "", findings }
}
