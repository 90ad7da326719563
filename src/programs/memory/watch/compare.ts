/** Turns the difference between two snapshots of a checkout into turns. */
import { Effect, Equal, type FileSystem } from "effect"
import { createHash } from "node:crypto"
import { join } from "node:path"
import type { Turn } from "../../../domain/capture/turn.ts"
import {
  describeEdit,
  describeMove,
  describeSweep,
  movesSince,
  onlyCommits
} from "../../../domain/memory/scan/changes.ts"
import type { GitFailed } from "../../../services/workspace/Git.ts"
import { type Checkout, isPrivate, paths } from "../scan/checkout.ts"
import { type Snapshot, stampOf } from "./snapshot.ts"

export interface Comparison {
  readonly turns: ReadonlyArray<Turn>
  /** The new content of each file that was written, where it is known. */
  readonly written: ReadonlyMap<string, string | undefined>
}

/** More files than this at once are a formatter's or a generator's work, and are only named. */
const SWEEP = 50

const turn = (now: Snapshot, kind: Turn["kind"], at: number, text: string, files: ReadonlyArray<string>): Turn => ({
  id: `watcher:${createHash("sha256").update(`${at}\n${text}`).digest("hex").slice(0, 24)}`,
  session: "watcher",
  source: "watcher",
  kind,
  at,
  text,
  files: files.slice(0, SWEEP),
  branch: now.branch,
  commit: now.commit
})

/** Nothing where the commit has no such file, or has one that the watcher would skip. */
const committedText = Effect.fnUntraced(function* (
  { git, maxFileSize }: Checkout,
  commit: string | undefined,
  path: string
) {
  if (commit === undefined) return undefined
  const entry = yield* git(["--literal-pathspecs", "ls-tree", "--long", commit, "--", path])
  const [, blob, size] = /^100\d+ blob (\w+) +(\d+)/.exec(entry) ?? []
  if (blob === undefined || Number(size) > maxFileSize) return undefined
  const text = yield* git(["cat-file", "blob", blob])
  return text.includes("\0") ? undefined : text
})

/** The files that differ between the two HEADs, and what led from one to the other. */
const headMoves = Effect.fnUntraced(function* ({ git }: Checkout, before: Snapshot, now: Snapshot) {
  if (now.commit === undefined || now.commit === before.commit) return { files: [], moves: [] }
  const files = yield* git(
    before.commit === undefined
      ? ["ls-tree", "-r", "-z", "--name-only", now.commit]
      : ["diff-tree", "-r", "-z", "--name-only", "--no-renames", before.commit, now.commit]
  )
  const reflog = yield* git([
    "log",
    "--walk-reflogs",
    "--max-count=100",
    "--no-show-signature",
    "--format=%H %gs",
    "HEAD",
    "--"
  ])
  return { files: paths(files).filter((path) => !isPrivate(path)), moves: movesSince(reflog, before) }
})

/** `known` holds the content of dirty files as it was at `before`. */
export const compare = Effect.fnUntraced(function* (
  checkout: Checkout,
  known: ReadonlyMap<string, string>,
  before: Snapshot,
  now: Snapshot
): Effect.fn.Return<Comparison, GitFailed, FileSystem.FileSystem> {
  const { files: between, moves } = yield* headMoves(checkout, before, now)
  const hasJumped = now.commit !== before.commit && !onlyCommits(moves)

  const isWritten = Effect.fnUntraced(function* (path: string) {
    const stamp = now.dirty.has(path) ? now.dirty.get(path) : yield* stampOf(join(checkout.root, path))
    if (before.dirty.has(path)) return !Equal.equals(stamp, before.dirty.get(path))
    // A soft reset makes files dirty without writing them.
    return !(hasJumped && now.dirty.has(path) && stamp !== undefined && stamp.modifiedAt < before.at)
  })
  const touched = yield* Effect.filter(new Set([...now.dirty.keys(), ...before.dirty.keys(), ...between]), isWritten)

  // After a jump, a file that matches the new HEAD is git's work. One that does not was edited as well.
  const rewritten = hasJumped ? touched.filter((path) => !now.dirty.has(path)) : []
  const edited = hasJumped ? touched.filter((path) => now.dirty.has(path)) : touched
  const written = new Map<string, string | undefined>(touched.map((path) => [path, undefined]))
  const turns: Array<Turn> = []
  if (rewritten.length > 0 || now.branch !== before.branch)
    turns.push(turn(now, "branch", now.at, describeMove(before, now, moves, rewritten.length), rewritten))
  if (edited.length > SWEEP)
    return { turns: [...turns, turn(now, "change", now.at, describeSweep(edited), edited)], written }

  for (const path of edited) {
    const file = yield* checkout.read(path)
    if (file === undefined && (yield* stampOf(join(checkout.root, path))) !== undefined) continue
    written.set(path, file?.text)
    const previous = known.get(path) ?? (yield* committedText(checkout, hasJumped ? now.commit : before.commit, path))
    if (file === undefined) {
      if (previous !== undefined) turns.push(turn(now, "change", now.at, `Deleted ${path}`, [path]))
      continue
    }
    const isForgotten = previous === undefined && before.dirty.get(path) !== undefined
    const text = isForgotten ? `Changed ${path}` : describeEdit(path, previous, file.text)
    // A file that was moved or unpacked keeps its old date.
    const isRecent = file.modifiedAt >= before.at && file.modifiedAt <= now.at
    if (text !== undefined) turns.push(turn(now, "change", isRecent ? file.modifiedAt : now.at, text, [path]))
  }
  return { turns, written }
})
