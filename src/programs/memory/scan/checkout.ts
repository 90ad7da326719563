/** Read-only access to a project's files, the same for a repository and for a plain directory. */
import { Effect, FileSystem, Option, Schema, type Scope } from "effect"
import { join } from "node:path"
import { isSecretFile } from "../../../domain/capture/secretFiles.ts"
import { MEMORY_DIRECTORY } from "../../../domain/capture/turn.ts"
import { Refused } from "../../../domain/errors.ts"
import { NEVER_COMMITTED } from "../../../domain/workspace/paths.ts"
import { Environment } from "../../../services/system/Environment.ts"
import { Git, type GitFailed } from "../../../services/workspace/Git.ts"

export interface Checkout {
  /** With symbolic links resolved. */
  readonly root: string
  /** Absent for a plain directory. */
  readonly gitDir: string | undefined
  readonly maxFileSize: number
  git(args: ReadonlyArray<string>, stdin?: string): Effect.Effect<string, GitFailed>
  /** Nothing for a file that is gone, unreadable, secret, binary, too large or behind a symbolic link. */
  read(path: string): Effect.Effect<{ readonly text: string; readonly modifiedAt: number } | undefined>
}

/** The arguments with which `git ls-files` applies ignore rules. Dependencies are left out even where no rule says so. */
export const IGNORE_RULES: ReadonlyArray<string> = [
  "--exclude-standard",
  ...NEVER_COMMITTED.map((pattern) => `--exclude=${pattern}`)
]

/** The paths in the output of a git command that was given `-z`. */
export const paths = (output: string): ReadonlyArray<string> => output.split("\0").filter((path) => path !== "")

/** Whether memory must not even know of a path. */
export const isPrivate = (path: string): boolean => isSecretFile(path) || path.split("/").includes(MEMORY_DIRECTORY)

/** Git answers "no" with a failure that prints nothing. */
export const orEmpty = (answer: Effect.Effect<string, GitFailed>): Effect.Effect<string, GitFailed> =>
  Effect.catchIf(
    answer,
    ({ output }) => output === "",
    () => Effect.succeed("")
  )

const decodeLimit = Schema.decodeUnknownEffect(Schema.FiniteFromString.check(Schema.isInt(), Schema.isGreaterThan(0)))

export const limit = Effect.fnUntraced(function* (name: string, fallback: number) {
  const value = (yield* Environment).variables[name]
  if (!value) return fallback
  const message = `${name} is "${value}". Set it to a whole number above 0, or unset it for ${fallback}.`
  return yield* Effect.mapError(decodeLimit(value), () => new Refused({ message }))
})

export const openCheckout = Effect.fnUntraced(function* (
  directory: string
): Effect.fn.Return<Checkout, Refused | GitFailed, Git | FileSystem.FileSystem | Environment | Scope.Scope> {
  const run = yield* Git
  const fs = yield* FileSystem.FileSystem
  const maxFileSize = yield* limit("SIMPLE_RICK_MAX_FILE_SIZE", 50_000)
  const root = yield* fs.readDirectory(directory).pipe(
    Effect.andThen(fs.realPath(directory)),
    Effect.mapError(() => new Refused({ message: `${directory} is not a readable directory. Check the path.` }))
  )
  const isRepository = yield* Effect.orElseSucceed(fs.exists(join(root, ".git")), () => false)
  const gitDir = isRepository ? yield* run(root, ["rev-parse", "--absolute-git-dir"]) : undefined

  // A plain directory borrows an empty repository, so that git applies its ignore rules all the same.
  const env: Record<string, string> = {}
  if (!isRepository) {
    const borrowed = yield* Effect.mapError(
      fs.makeTempDirectoryScoped({ prefix: "rick-scan-" }),
      ({ message }) => new Refused({ message: `Cannot make a temporary directory: ${message}. Check TMPDIR.` })
    )
    yield* run(borrowed, ["init", "--quiet", "--template="])
    Object.assign(env, { GIT_DIR: join(borrowed, ".git"), GIT_WORK_TREE: root })
  }

  const read = Effect.fnUntraced(
    function* (path: string) {
      const file = join(root, path)
      if (isPrivate(path) || (yield* fs.realPath(file)) !== file) return undefined
      const { mtime, size, type } = yield* fs.stat(file)
      if (type !== "File" || Number(size) > maxFileSize) return undefined
      const text = yield* fs.readFileString(file)
      return text.includes("\0") ? undefined : { text, modifiedAt: Option.getOrUndefined(mtime)?.getTime() ?? 0 }
    },
    Effect.orElseSucceed(() => undefined)
  )

  return { root, gitDir, maxFileSize, read, git: (args, stdin) => run(root, args, { env, stdin }) }
})
