/** Findings across rounds. Each keeps its id for as long as its judge repeats it, so that a review can be seen to converge. */
import { Schema } from "effect"
import { Finding, type Judgement, type Verdict } from "./verdict.ts"

export const TrackedFinding = Schema.Struct({
  ...Finding.fields,
  id: Schema.String,
  persona: Schema.String,
  state: Schema.Literals(["open", "resolved", "disputed", "waived"]),
  /** The developer's reason for disputing it. */
  dispute: Schema.optional(Schema.String)
})
export type TrackedFinding = typeof TrackedFinding.Type

export type Ledger = ReadonlyArray<TrackedFinding>

export const Dispute = Schema.Struct({ id: Schema.String, reason: Schema.String })
export type Dispute = typeof Dispute.Type

/** Without what differs between two runs of the same failure: timings, addresses, temporary names and line wrapping. */
export const essence = (text: string): string =>
  text
    .toLowerCase()
    .replace(
      /\d{4}-\d\d-\d\d[t ][\d:._-]+z?|\d\d:\d\d:\d\d|(?<![\d.])\d+(\.\d+)? ?(ms|s|sec|seconds)\b|(?<=duration_ms:? )[\d.]+|0x[\da-f]+|\/tmp\/\S+/g,
      ""
    )
    .replace(/\s+/g, " ")
    .trim()

/** A finding is an earlier one if its judge says so, or words it the same. */
export const identify = (ledger: Ledger, persona: string, verdict: Verdict): Verdict => {
  const own = ledger.filter((each) => each.persona === persona)
  const taken = new Set<string>()
  let count = own.length
  const findings = verdict.findings.map((finding) => {
    const free = own.filter(({ id }) => !taken.has(id))
    const earlier =
      free.find(({ id, state }) => id === finding.id && state !== "resolved") ??
      free.find(
        ({ description, file }) => file === finding.file && essence(description) === essence(finding.description)
      )
    const id = earlier?.id ?? `${persona}-${++count}`
    taken.add(id)
    return { ...finding, id }
  })
  return { ...verdict, findings }
}

/** What a judge does not repeat is resolved. */
export const afterVerdict = (ledger: Ledger, { findings, persona }: Judgement): Ledger => {
  const standing = findings.flatMap(({ id, ...finding }): Ledger =>
    id === undefined ? [] : [{ ...finding, id, persona, state: "open" }]
  )
  const updated = ledger.map((old): TrackedFinding => {
    const again = standing.find(({ id }) => id === old.id)
    if (again) return old.state === "disputed" ? { ...again, state: "disputed", dispute: old.dispute } : again
    return old.persona === persona ? { ...old, state: "resolved" } : old
  })
  return [...updated, ...standing.filter(({ id }) => !ledger.some((old) => old.id === id))]
}

export const isStanding = ({ state }: TrackedFinding): boolean => state === "open" || state === "disputed"

/** The lines with which a developer says that a finding is mistaken. */
export const disputesIn = (answer: string): ReadonlyArray<Dispute> =>
  [...answer.matchAll(/^[ *_>-]*Disputed:?[ *_`]*([\w-]+-\d+)[ *_`]*[:,–—-]+ *(.+)$/gim)].map(
    ([, id = "", reason = ""]) => ({ id, reason: reason.trim() })
  )
