/** Reads a project's tree and history, and drafts what a newcomer should know. It uses no model and writes nothing. */
import { Effect, type FileSystem } from "effect"
import { createHash } from "node:crypto"
import { Refused } from "../../../domain/errors.ts"
import type { Draft } from "../../../domain/memory/chunk.ts"
import { type Commit, LOG_FORMAT, parseLog } from "../../../domain/memory/scan/commit.ts"
import { findings } from "../../../domain/memory/scan/findings.ts"
import { type Finding, readingOrder } from "../../../domain/memory/scan/tree.ts"
import type { Environment } from "../../../services/system/Environment.ts"
import type { Git, GitFailed } from "../../../services/workspace/Git.ts"
import { type Checkout, IGNORE_RULES, isPrivate, limit, openCheckout, orEmpty, paths } from "./checkout.ts"

export interface Scan {
  readonly drafts: ReadonlyArray<Draft>
  /** How many files were read. */
  readonly files: number
  /** How many commits were read. */
  readonly commits: number
}

/** Listing a commit's files costs far more than reading its message. */
const COMMITS_WITH_FILES = 2000
const COMMITS = 20_000

const readHistory = Effect.fnUntraced(function* ({
  git
}: Checkout): Effect.fn.Return<ReadonlyArray<Commit>, GitFailed> {
  const head = yield* orEmpty(git(["rev-parse", "--quiet", "--verify", "HEAD"]))
  if (head === "") return []
  const log = (...range: ReadonlyArray<string>): Effect.Effect<string, GitFailed> =>
    git([
      "log",
      "-z",
      "--no-merges",
      "--no-show-signature",
      "--encoding=UTF-8",
      `--format=${LOG_FORMAT}`,
      ...range,
      head,
      "--"
    ])
  const logs = yield* Effect.all(
    [
      log(`--max-count=${COMMITS_WITH_FILES}`, "--name-only", "--no-renames"),
      log(`--skip=${COMMITS_WITH_FILES}`, `--max-count=${COMMITS - COMMITS_WITH_FILES}`)
    ],
    { concurrency: 2 }
  )
  return logs.flatMap(parseLog).map((commit) => ({ ...commit, files: commit.files.filter((file) => !isPrivate(file)) }))
})

const listFiles = Effect.fnUntraced(function* ({ git }: Checkout) {
  const all = yield* git(["ls-files", "-z", "--cached", "--others", ...IGNORE_RULES])
  const deleted = new Set(paths(yield* git(["ls-files", "-z", "--deleted"])))
  // A path that ends in a slash is another repository.
  return [...new Set(paths(all))]
    .filter((file) => !deleted.has(file) && !file.endsWith("/") && !isPrivate(file))
    .toSorted()
})

/** A finding's own key can quote the project's text, and keys are stored without being redacted. */
const toDraft = (finding: Finding): Draft => ({
  ...finding,
  key: `scanner:${finding.kind}:${createHash("sha256").update(finding.key).digest("hex").slice(0, 20)}`,
  source: "scanner"
})

export const scan: (root: string) => Effect.Effect<Scan, Refused, Git | FileSystem.FileSystem | Environment> =
  Effect.fnUntraced(
    function* (root: string) {
      const maxFiles = yield* limit("SIMPLE_RICK_MAX_FILES", 500)
      const checkout = yield* openCheckout(root)
      const [files, commits] = yield* Effect.all([listFiles(checkout), readHistory(checkout)], { concurrency: 2 })

      // A clone gives every file the same date, so the last commit's is preferred.
      const dates = new Map<string, number>()
      for (const commit of commits) for (const file of commit.files) if (!dates.has(file)) dates.set(file, commit.at)
      const longAgo = commits.length > COMMITS_WITH_FILES ? commits.at(-1)?.at : undefined

      const texts = new Map<string, string>()
      for (const path of readingOrder(files, [...dates.keys()]).slice(0, maxFiles)) {
        const file = yield* checkout.read(path)
        if (file === undefined) continue
        texts.set(path, file.text)
        dates.set(path, dates.get(path) ?? longAgo ?? file.modifiedAt)
      }
      const drafts = findings({ files, texts, dateOf: (path) => dates.get(path) ?? 0 }, commits).map(toDraft)
      return { drafts, files: texts.size, commits: commits.length }
    },
    Effect.scoped,
    Effect.catchTag(
      "GitFailed",
      ({ message }) => new Refused({ message: `Cannot scan: ${message}\nCheck that \`git status\` works there.` })
    )
  )
