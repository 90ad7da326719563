/** A repository's commits, each with the earlier commits whose lines it changes. */
import { execFileSync } from "node:child_process"
import type { Anchor } from "../../src/domain/memory/lessons/lesson.ts"

export interface Change {
  readonly commit: string
  readonly parent: string
  readonly at: number
  readonly message: string
  readonly anchors: ReadonlyArray<Anchor>
  /** By `git blame`, which knows nothing of words, ranks or lessons. */
  readonly revises: ReadonlySet<string>
}

const LATEST = 1000
/** A commit that touches more is an import or a sweep, and no task. */
const MOST_FILES = 20

export const git = (repo: string, ...args: ReadonlyArray<string>): string =>
  execFileSync("git", args, { cwd: repo, encoding: "utf8", maxBuffer: Infinity })

const blob = (hash: string): string | null => (/^0+$/.test(hash) ? null : hash)

const blamed = (repo: string, parent: string, { after, before, file }: Anchor): ReadonlyArray<string> => {
  if (before === null || after === null) return []
  const hunks = git(repo, "diff", "--no-ext-diff", "--no-color", "-U0", before, after).matchAll(
    /^@@ -(\d+)(?:,(\d+))? /gm
  )
  const ranges = [...hunks].flatMap(([, start, count = "1"]) => (count === "0" ? [] : [`-L${start},+${count}`]))
  if (ranges.length === 0) return []
  return git(repo, "blame", "--porcelain", ...ranges, parent, "--", file).match(/^[\da-f]{40,64}(?= )/gm) ?? []
}

/** Oldest first, and no commit before its parent. */
export const historyOf = (repo: string): ReadonlyArray<Change> =>
  git(
    repo,
    "log",
    `-${LATEST}`,
    "--date-order",
    "--reverse",
    "--min-parents=1",
    "--no-merges",
    "-z",
    "--format=%H %P %ct %B"
  )
    .split("\0")
    .flatMap((entry) => {
      const [, commit, parent = "", seconds, message = ""] = /^(\w+) (\w+) (\d+) ([^]*)/.exec(entry) ?? []
      if (commit === undefined) return []
      const raw = git(repo, "diff-tree", "-r", "-z", "--ignore-submodules", parent, commit)
      const anchors = [...raw.matchAll(/:\d+ \d+ (\w+) (\w+) \w+\p{Cc}(\P{Cc}+)/gu)].map(
        ([, before = "", after = "", file = ""]) => ({
          file,
          before: blob(before),
          after: blob(after)
        })
      )
      if (anchors.length === 0 || anchors.length > MOST_FILES || message.trim() === "") return []
      const revises = new Set(anchors.flatMap((anchor) => blamed(repo, parent, anchor)))
      return [
        {
          commit,
          parent,
          at: Number(seconds) * 1000,
          message: message.replace(/\s+/g, " ").trim().slice(0, 1000),
          anchors,
          revises
        }
      ]
    })
