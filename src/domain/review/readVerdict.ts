/** Finds the verdict in a judge's answer. Whatever is in doubt is unreadable, and never a pass. */
import { Option, Predicate, Schema } from "effect"
import { MaybeText } from "../schemas.ts"
import { type Candidate, lastObjectWith } from "./lastObject.ts"
import { blocks, type Finding, type Verdict } from "./verdict.ts"

const Said = Schema.Struct({
  verdict: Schema.String,
  summary: MaybeText,
  findings: Schema.optional(
    Schema.NullOr(
      Schema.Array(
        Schema.Struct({
          description: Schema.String,
          id: Schema.optional(Schema.Unknown),
          severity: MaybeText,
          file: MaybeText,
          line: Schema.optional(Schema.Unknown)
        })
      )
    )
  )
})

const decodeSaid = Schema.decodeUnknownOption(Said)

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
    id: Predicate.isString(said.id) ? said.id : undefined,
    description: said.description,
    file: said.file ?? undefined,
    line: Predicate.isNumber(line) && Number.isSafeInteger(line) ? line : undefined
  }
}

/** The last JSON object with a `verdict` key. Its findings have the last word: only minor ones let it pass. */
export const readVerdict = (answer: string): Verdict | undefined => {
  const candidate = lastObjectWith("verdict", answer)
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
