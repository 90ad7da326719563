/** Looks up in git what lessons are anchored to. Both the briefer and the programs need it. */
import { Effect } from "effect"
import type { LessonChunk } from "../../domain/memory/lessons/choose.ts"
import { type Standing, standingOf } from "../../domain/memory/lessons/lesson.ts"
import { Git, type GitFailed } from "../workspace/Git.ts"

const HASH = /^[\da-f]{40,64}$/

/** Each file's blob hash in a commit or tree, or null. */
export const blobsAt = Effect.fnUntraced(function* (
  repo: string,
  revision: string,
  files: ReadonlyArray<string>
): Effect.fn.Return<ReadonlyMap<string, string | null>, GitFailed, Git> {
  // An agent may name any path, and git gives up on one that leads out of the repository.
  const asked = [...new Set(files)].filter((file) => !/\p{Cc}|^\.\.?\//u.test(file))
  const stdin = asked.map((file) => `${revision}:${file}\n`).join("")
  const lines = stdin && (yield* (yield* Git)(repo, ["cat-file", "--batch-check=%(objectname)"], { stdin }))
  const hashes = new Map(lines.split("\n").map((line, index) => [asked[index], HASH.test(line) ? line : null]))
  return new Map(files.map((file) => [file, hashes.get(file) ?? null]))
})

/** Adds to each lesson how it stands to `base`, in two calls of git for any number. */
export const withStanding = Effect.fnUntraced(function* <A extends { readonly chunk: LessonChunk }>(
  repo: string,
  base: string,
  lessons: ReadonlyArray<A>
): Effect.fn.Return<ReadonlyArray<A & Standing>, GitFailed, Git> {
  const commits = lessons.flatMap(({ chunk: { commit } }) => (commit !== null && HASH.test(commit) ? [commit] : []))
  const stdin = `${[...commits, `^${base}`].join("\n")}\n`
  const files = lessons.flatMap(({ chunk }) => chunk.lesson.anchors.map(({ file }) => file))
  const [blobs, outside] = yield* Effect.all(
    [
      blobsAt(repo, base, files),
      commits.length > 0
        ? (yield* Git)(repo, ["rev-list", "--ignore-missing", "--stdin"], { stdin })
        : Effect.succeed("")
    ],
    { concurrency: 2 }
  )
  return lessons.map((each) => {
    const { commit, lesson } = each.chunk
    return { ...each, ...standingOf(lesson, blobs, commit !== null && !outside.includes(commit)) }
  })
})
