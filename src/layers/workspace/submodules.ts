/** Submodules in a run's checkouts: plain copies from the user's own, so that nothing is fetched and no config is written. */
import { Effect } from "effect"
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs"
import { join } from "node:path"
import type { Git, GitFailed } from "../../services/workspace/Git.ts"
import { splitPaths } from "./worktree.ts"

interface Submodule {
  /** From the root of the checkout. */
  readonly path: string
  readonly commit: string
  /** Runs git on the copy, with the objects of the user's submodule. Absent when the user has not checked it out. */
  readonly git: ((...args: ReadonlyArray<string>) => Effect.Effect<string, GitFailed>) | undefined
}

export interface Copy {
  readonly git: Git["Service"]
  /** The user's checkout. */
  readonly source: string
  readonly checkout: string
  readonly base: string
}

/** The tree under work may have put a file, or a link to anywhere, where the base has a submodule. */
const isOwnDirectory = (checkout: string, path: string): boolean => {
  const expected = join(realpathSync(checkout), path)
  return existsSync(expected) && realpathSync(expected) === expected && statSync(expected).isDirectory()
}

/** Visits each submodule before those inside it. One that setup has made a repository of is setup's affair. */
const visit = Effect.fnUntraced(function* (
  copy: Copy,
  action: (submodule: Submodule) => Effect.Effect<unknown, GitFailed>,
  parent = { path: "", commit: copy.base }
): Effect.fn.Return<void, GitFailed> {
  const { checkout, git, source } = copy
  if (!existsSync(join(checkout, parent.path, ".gitmodules"))) return
  const entries = yield* git(parent.path === "" ? checkout : join(source, parent.path), [
    "ls-tree",
    "-r",
    "-z",
    parent.commit
  ])
  for (const entry of splitPaths(entries).filter((each) => each.startsWith("160000"))) {
    const [, commit = "", name = ""] = /^\S+ \S+ (\S+)\t(.*)$/s.exec(entry) ?? []
    const path = join(parent.path, name)
    if (!isOwnDirectory(checkout, path) || existsSync(join(checkout, path, ".git"))) continue
    const env = {
      GIT_DIR: join(source, path, ".git"),
      GIT_WORK_TREE: join(checkout, path),
      GIT_INDEX_FILE: `${checkout}.${encodeURIComponent(path)}.index`
    }
    const inCopy = (...args: ReadonlyArray<string>): Effect.Effect<string, GitFailed> =>
      git(env.GIT_WORK_TREE, args, { env })
    const isThere = existsSync(env.GIT_DIR) && (yield* Effect.isSuccess(inCopy("cat-file", "-e", commit)))
    yield* action({ path, commit, git: isThere ? inCopy : undefined })
    if (isThere) yield* visit(copy, action, { path, commit })
  }
})

export const fillSubmodules = (copy: Copy): Effect.Effect<void, GitFailed> =>
  visit(copy, ({ commit, git }) => git?.("read-tree", "--reset", "-u", commit) ?? Effect.void)

/** The submodules in which files were edited or added. Such work cannot be part of this repository's commit. */
export const editedSubmodules = Effect.fnUntraced(function* (
  copy: Copy
): Effect.fn.Return<ReadonlyArray<string>, GitFailed> {
  const edited: Array<string> = []
  yield* visit(copy, ({ git, path }) =>
    Effect.map(
      git?.("ls-files", "--modified", "--others", "--exclude-standard") ??
        Effect.sync(() => readdirSync(join(copy.checkout, path)).join()),
      (files) => files !== "" && edited.push(`${path}/`)
    )
  )
  return edited
})
