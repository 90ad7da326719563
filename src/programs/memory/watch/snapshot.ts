/** Where a checkout stands at one moment: its HEAD, and the files that differ from it. */
import { Clock, Effect, FileSystem, Option } from "effect"
import { join } from "node:path"
import type { Head } from "../../../domain/memory/scan/changes.ts"
import type { GitFailed } from "../../../services/workspace/Git.ts"
import { type Checkout, IGNORE_RULES, isPrivate, orEmpty, paths } from "../scan/checkout.ts"

/** Differs whenever a file was written. */
export interface Stamp {
  readonly modifiedAt: number
  readonly size: number
}

export interface Snapshot extends Head {
  readonly at: number
  /** Modified, deleted and untracked files. A deleted one has no stamp. */
  readonly dirty: ReadonlyMap<string, Stamp | undefined>
  readonly untracked: ReadonlyArray<string>
}

/** A lock this old was left by a crash, or is waiting for somebody's commit message. */
const STALE_LOCK_MS = 30_000

export const stampOf = (file: string): Effect.Effect<Stamp | undefined, never, FileSystem.FileSystem> =>
  FileSystem.FileSystem.use((fs) =>
    Effect.match(fs.lstat(file), {
      onSuccess: ({ mtime, size }) => ({
        modifiedAt: Option.getOrUndefined(mtime)?.getTime() ?? 0,
        size: Number(size)
      }),
      onFailure: () => undefined
    })
  )

const readHead = Effect.fnUntraced(function* ({ git }: Checkout): Effect.fn.Return<Head, GitFailed> {
  const commit = yield* orEmpty(git(["rev-parse", "--quiet", "--verify", "HEAD"]))
  const ref = yield* orEmpty(git(["symbolic-ref", "--quiet", "HEAD"]))
  return { commit: commit || undefined, branch: ref.replace("refs/heads/", "") || undefined }
})

const NO_HEAD: Head = { commit: undefined, branch: undefined }

/** Whether git is in the middle of rewriting the checkout. */
const isBusy = Effect.fnUntraced(function* ({ gitDir }: Checkout) {
  if (gitDir === undefined) return false
  const now = yield* Clock.currentTimeMillis
  const ageOf = (name: string): Effect.Effect<number, never, FileSystem.FileSystem> =>
    Effect.map(stampOf(join(gitDir, name)), (stamp) =>
      stamp === undefined ? Infinity : Math.abs(now - stamp.modifiedAt)
    )
  // A rebase lets go of the lock between its steps.
  return (yield* ageOf("index.lock")) < STALE_LOCK_MS || (yield* ageOf("rebase-merge")) < 1000
})

/** Whether what was read since `head` was can be trusted, because git has rewritten nothing meanwhile. */
export const isStillAt = Effect.fnUntraced(function* (checkout: Checkout, head: Head) {
  if (checkout.gitDir === undefined) return true
  if (yield* isBusy(checkout)) return false
  const { branch, commit } = yield* readHead(checkout)
  return branch === head.branch && commit === head.commit
})

export const takeSnapshot = Effect.fnUntraced(function* (
  checkout: Checkout
): Effect.fn.Return<Snapshot, GitFailed, FileSystem.FileSystem> {
  const { git, gitDir, root } = checkout
  while (yield* isBusy(checkout)) yield* Effect.sleep("250 millis")
  const at = yield* Clock.currentTimeMillis
  const head = gitDir === undefined ? NO_HEAD : yield* readHead(checkout)
  // Not `git diff`, which refreshes the index on disk.
  const status = yield* git([
    "status",
    "--porcelain",
    "-z",
    "--untracked-files=no",
    "--no-renames",
    "--ignore-submodules"
  ])
  const untracked = paths(yield* git(["ls-files", "-z", "--others", ...IGNORE_RULES]))
  const dirty = yield* Effect.forEach(
    [...paths(status).map((entry) => entry.slice(3)), ...untracked].filter(
      (path) => !path.endsWith("/") && !isPrivate(path)
    ),
    (path) => Effect.map(stampOf(join(root, path)), (stamp) => [path, stamp] as const),
    { concurrency: 16 }
  )
  return { ...head, at, dirty: new Map(dirty), untracked }
})
