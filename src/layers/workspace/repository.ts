/** Finds the user's repository, and the commit that a run starts from. */
import { Effect } from "effect"
import { existsSync, statSync } from "node:fs"
import { delimiter, resolve } from "node:path"
import { Refused } from "../../domain/errors.ts"
import type { Repository } from "../../domain/run/plan.ts"
import type { Git, GitFailed } from "../../services/workspace/Git.ts"

export type Checkout = Pick<Repository, "path" | "git_dir">

const refuse =
  (message: (error: GitFailed) => string) =>
  (error: GitFailed): Refused =>
    new Refused({ message: error.output === undefined ? error.message : message(error) })

export interface Whereabouts {
  readonly cwd: string
  readonly userHome: string
  /** `RICK_REPOS_PATH`. */
  readonly reposPath: string | undefined
}

const expanded = (path: string, userHome: string): string => path.replace(/^~(?=\/|$)/, () => userHome)

const rootsOf = ({ reposPath = "", userHome }: Whereabouts): ReadonlyArray<string> =>
  reposPath
    .split(delimiter)
    .filter(Boolean)
    .map((root) => expanded(root, userHome))

/** The repositories of that name under `RICK_REPOS_PATH`. The name comes from a ticket, so it cannot lead anywhere else. */
export const reposUnder = (where: Whereabouts, name: string): ReadonlyArray<string> =>
  /^[.~/]|\/\.|\0/.test(name)
    ? []
    : rootsOf(where).flatMap(
        (root) =>
          [name, name.toLowerCase()]
            .map((each) => resolve(root, each))
            .find((path) => existsSync(resolve(path, ".git"))) ?? []
      )

/** `repo` is a path, or the name of a directory under `RICK_REPOS_PATH`. */
export const findCheckout = Effect.fnUntraced(function* (
  git: Git["Service"],
  repo: string,
  where: Whereabouts
): Effect.fn.Return<Checkout, Refused> {
  const { cwd, userHome } = where
  // A bare name means the repository of that name, even where the current one has a folder called the same.
  const places = (/^[.~/]/.test(repo) ? [cwd] : [...rootsOf(where), cwd]).map((root) =>
    resolve(root, expanded(repo, userHome))
  )
  const directory = places.find((place) => existsSync(place) && statSync(place).isDirectory())
  if (directory === undefined) {
    return yield* new Refused({
      message: `There is no directory ${places.join(" or ")}. Give the repository's path, or its name under RICK_REPOS_PATH.`
    })
  }
  const found = yield* git(directory, [
    "rev-parse",
    "--path-format=absolute",
    "--show-toplevel",
    "--git-common-dir"
  ]).pipe(
    Effect.mapError(
      refuse(({ message, output = "" }) =>
        /not a git repository/i.test(output)
          ? `${directory} is not a git repository. Run \`git init\` and commit there, or name one with --repo.`
          : message
      )
    )
  )
  const [path = directory, git_dir = directory] = found.split("\n")
  return { path, git_dir }
})

export const pinBase = Effect.fnUntraced(function* (
  git: Git["Service"],
  checkout: Checkout,
  ref: string | undefined
): Effect.fn.Return<Repository, Refused> {
  const args = [
    "log",
    "-1",
    "--no-show-signature",
    "--format=%H %T",
    "--end-of-options",
    `${ref ?? "HEAD"}^{commit}`,
    "--"
  ]
  const missing = (): string =>
    ref === undefined
      ? `${checkout.path} has no commits. Make a first commit, then run again.`
      : `"${ref}" is not a commit in ${checkout.path}. Give a branch, tag or hash as the base.`
  const [base, base_tree] = (yield* Effect.mapError(git(checkout.path, args), refuse(missing))).split(" ")
  return base && base_tree ? { ...checkout, base, base_tree } : yield* new Refused({ message: missing() })
})
