/** What registering needs from git: which checkouts a project has, what they track, and what they ignore. */
import { Effect, FileSystem, type PlatformError } from "effect"
import { dirname, resolve } from "node:path"
import { Environment } from "../../../services/system/Environment.ts"
import { Git, type GitFailed } from "../../../services/workspace/Git.ts"
import { within } from "../../hook/project.ts"

const NOTE = "# Added by rick init"

const isInRepository = (directory: string): Effect.Effect<boolean, never, Git> =>
  Git.use((git) => Effect.isSuccess(git(directory, ["rev-parse", "--git-dir"])))

/** `root` first, then the user's other worktrees. Those of Rick's own runs are left out. */
export const checkoutsOf = Effect.fnUntraced(function* (root: string) {
  if (!(yield* isInRepository(root))) return [root]
  const { home } = yield* Environment
  const fs = yield* FileSystem.FileSystem
  const git = yield* Git
  const [main = "", ...linked] = (yield* git(root, ["worktree", "list", "--porcelain"])).split("\n\n")
  const paths = linked.flatMap((entry) => /^worktree (.+)/.exec(entry)?.[1] ?? []).map((path) => resolve(path))
  const others = paths.filter((path) => path !== root && within(home, path) === undefined)
  const existing = yield* Effect.filter(others, (path) => fs.exists(path))
  return /^bare$/m.test(main) && existing.length > 0 ? existing : [root, ...existing]
})

/** Follows links, since a project's settings may be a link to a tracked file. */
export const isTracked = Effect.fnUntraced(function* (root: string, path: string) {
  const fs = yield* FileSystem.FileSystem
  const git = yield* Git
  const real = yield* Effect.orElseSucceed(fs.realPath(path), () => path)
  return yield* Effect.isSuccess(git(root, ["--literal-pathspecs", "ls-files", "--error-unmatch", "--", real]))
})

/** Through `info/exclude`, which is never committed. `file` is relative to `root`. */
export const setExcluded = Effect.fnUntraced(function* (
  root: string,
  file: string,
  isExcluded: boolean
): Effect.fn.Return<void, GitFailed | PlatformError.PlatformError, Git | FileSystem.FileSystem> {
  if (!(yield* isInRepository(root))) return
  const fs = yield* FileSystem.FileSystem
  const git = yield* Git
  const path = resolve(root, yield* git(root, ["rev-parse", "--git-path", "info/exclude"]))
  const before = (yield* fs.exists(path)) ? yield* fs.readFileString(path) : ""
  const lines = `${NOTE}\n/${file}\n`
  if (before.includes(lines) === isExcluded) return
  yield* fs.makeDirectory(dirname(path), { recursive: true })
  yield* fs.writeFileString(path, isExcluded ? before.replace(/[^\n]$/, "$&\n") + lines : before.replace(lines, ""))
})
