/** One of a run's two checkouts, and the git work done in it. */
import { Effect, FileSystem } from "effect"
import { dirname, join } from "node:path"
import { stripVTControlCharacters } from "node:util"
import { excerpt } from "../../domain/review/excerpt.ts"
import { BASIC, HOST, matching, PACKAGE_MANAGERS } from "../../domain/settings/variables.ts"
import { RICK_IDENTITY } from "../../domain/workspace/commit.ts"
import { isManifest } from "../../domain/workspace/paths.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Processes } from "../../services/system/Processes.ts"
import { Git, type GitFailed } from "../../services/workspace/Git.ts"
import { SetupFailed, type Site } from "../../services/workspace/Workspaces.ts"
import { keyedLock } from "../system/keyedLock.ts"

export const splitPaths = (output: string): ReadonlyArray<string> => output.split("\0").filter(Boolean)

export const makeWorktrees = Effect.gen(function* () {
  const git = yield* Git
  const fs = yield* FileSystem.FileSystem
  const processes = yield* Processes
  const { variables } = yield* Environment
  const registry = keyedLock()

  /** Makes an empty worktree at `path`, in place of whatever is there. */
  const add = Effect.fnUntraced(function* ({ repo }: Site, path: string) {
    yield* fs.remove(path, { recursive: true, force: true })
    yield* fs.makeDirectory(dirname(path), { recursive: true, mode: 0o700 })
    // git reads every worktree's entry while it adds one, and trips over an entry that is half written.
    yield* registry.around(
      repo.git_dir,
      git(repo.path, ["worktree", "add", "-ff", "--detach", "--no-checkout", path, repo.base])
    )
  })

  const commitOf = (site: Site, tree: string, message: string): Effect.Effect<string, GitFailed> =>
    git(site.repo.path, ["commit-tree", "--no-gpg-sign", "-p", site.repo.base, "-m", message, tree], {
      env: RICK_IDENTITY
    })

  const copyFiles = Effect.fnUntraced(function* (site: Site, path: string) {
    for (const name of site.settings.copy) {
      yield* fs.makeDirectory(dirname(join(path, name)), { recursive: true })
      yield* fs.remove(join(path, name), { recursive: true, force: true })
      yield* fs.copy(yield* fs.realPath(join(site.repo.path, name)), join(path, name))
    }
  })

  /** Setup has the network, so it runs outside the sandbox, with the package managers' variables and no others. */
  const runSetup = Effect.fnUntraced(function* (site: Site, path: string, command: string) {
    const lines: Array<string> = []
    const env = {
      ...matching(variables, BASIC, HOST, PACKAGE_MANAGERS),
      PATH: site.settings.path,
      CI: "true",
      // Hook installers run `git config`, which would write to the user's repository.
      GIT_CONFIG: join(dirname(path), "git-config")
    }
    yield* site.log(`$ ${command}`)
    const ending = yield* processes
      .stream({ command: "/bin/sh", args: ["-c", command], cwd: path, env }, (line) =>
        Effect.sync(() => void lines.push(line))
      )
      .pipe(
        Effect.map((code) => (code === 0 ? undefined : `exited with ${code}`)),
        Effect.timeoutOrElse({
          duration: site.settings.timeouts.step,
          orElse: () => Effect.succeed("ran past `timeouts.step`")
        })
      )
    const output = stripVTControlCharacters(lines.join("\n"))
    if (output !== "") yield* site.log(output)
    if (ending !== undefined)
      return yield* new SetupFailed({ message: `Setup (\`${command}\`) ${ending}:\n${excerpt(output)}` })
  })

  const manifestsDiffer = (site: Site, from: string, to: string): Effect.Effect<boolean, GitFailed> =>
    Effect.map(git(site.repo.path, ["diff-tree", "-r", "-z", "--name-only", from, to]), (names) =>
      splitPaths(names).some(isManifest)
    )

  return { add, commitOf, copyFiles, runSetup, manifestsDiffer }
})
