/** Run ids in a conversation. Sessions have ids of the same shape, so only those that a tool called a run's count. */
import type { Entry } from "./conversation.ts"

export const runIdsIn = (entries: ReadonlyArray<Entry>): ReadonlyArray<string> => [
  ...new Set(
    entries.flatMap((entry) =>
      entry.kind === "call" ? (entry.result.match(/(?<="(?:workflow|job)_id":")[\da-f-]{36}/g) ?? []) : []
    )
  )
]

/** Cuts out each id of `runs`, whole or as its first eight characters. */
export const splitAtRuns = (
  text: string,
  runs: ReadonlyArray<string>
): ReadonlyArray<{ readonly text: string; readonly run: string | undefined }> =>
  text
    .split(/\b([\da-f]{8}(?:(?:-[\da-f]{4}){3}-[\da-f]{12})?)\b/)
    .map((part, index) => ({ text: part, run: index % 2 === 1 ? runs.find((id) => id.startsWith(part)) : undefined }))
