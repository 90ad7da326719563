/** How the watcher words what it saw. */
import { TextDiff } from "effect"
import { shortId } from "../../text.ts"
import { listed } from "./prose.ts"

/** Either is absent where there is none: before the first commit, or on a detached HEAD. */
export interface Head {
  readonly commit: string | undefined
  readonly branch: string | undefined
}

const BUDGET = 4000
const LONGEST_LINE = 500

/** Git's copy of a file can differ from the checkout's in its line ends alone. */
const normalised = (text: string): string =>
  text === "" ? "" : text.replaceAll("\r\n", "\n").replace(/(?<!\n)\n*$/, "\n")

/** Lines are kept whole or left out, so that no secret is cut beyond recognition. */
const compact = (diff: string): string => {
  const lines = diff
    .trimEnd()
    .split("\n")
    .map((line) => (line.length > LONGEST_LINE ? `${line[0]}[a line of ${line.length - 1} characters]` : line))
  let used = 0
  const kept = lines.filter((line) => (used += line.length + 1) <= BUDGET)
  return [...kept, ...(kept.length < lines.length ? [`[… ${lines.length - kept.length} more lines …]`] : [])].join("\n")
}

/** Nothing if the content is the same. `before` is absent for a new file. */
export const describeEdit = (path: string, before: string | undefined, after: string): string | undefined => {
  const edits = TextDiff.lines(normalised(before ?? ""), normalised(after), { maxEdits: 1000 })
  const diff = TextDiff.unified(edits, { context: 1 })
  return diff === "" ? undefined : `${before === undefined ? "Created" : "Changed"} ${path}\n${compact(diff)}`
}

export const describeSweep = (files: ReadonlyArray<string>): string =>
  `${files.length} files changed at once: ${listed(files, 20)}`

/** What moved HEAD since it was at `from`, newest first, given `git reflog --format="%H %gs"`. */
export const movesSince = (reflog: string, from: Head): ReadonlyArray<string> => {
  const entries = reflog.split("\n").filter((entry) => entry !== "")
  const start = entries.findIndex((entry) => entry.split(" ", 1)[0] === from.commit)
  return entries.slice(0, start < 0 ? undefined : start).map((entry) => entry.slice(entry.indexOf(" ") + 1))
}

/** A commit moves HEAD too, but it records what is in the checkout and rewrites nothing. */
export const onlyCommits = (moves: ReadonlyArray<string>): boolean =>
  moves.length > 0 && moves.every((move) => /^commit( \((amend|initial)\))?:/.test(move))

export const describeMove = (from: Head, to: Head, moves: ReadonlyArray<string>, rewritten: number): string => {
  const short = ({ commit }: Head): string => (commit === undefined ? "no commit" : shortId(commit))
  // Only the verb: the rest of an entry can hold a remote's address.
  const verb = /^[a-z-]+/.exec(moves.find((move) => !move.startsWith("commit")) ?? "")?.[0]
  const what =
    from.branch === to.branch
      ? `Moved ${to.branch ?? "HEAD"} from ${short(from)} to ${short(to)}${verb ? ` by ${verb}` : ""}`
      : `Switched from ${from.branch ?? short(from)} to ${to.branch ?? short(to)}`
  return rewritten === 0 ? `${what}.` : `${what}, which rewrote ${rewritten} ${rewritten === 1 ? "file" : "files"}.`
}
