/** One of a run's two checkouts, and the git work done in it. */
import { Effect, FileSystem } from "effect"
import { dirname, join } from "node:path"
import { stripVTControlCharacters } from "node:util"
import { excerpt } from "../../domain/review/excerpt.ts"
import { hinted, HINTS } from "../../domain/settings/confine.ts"
import { BASIC, HOST, matching, PACKAGE_MANAGERS } from "../../domain/settings/variables.ts"
import { headline } from "../../domain/text.ts"
import { RICK_IDENTITY } from "../../domain/workspace/commit.ts"
import { isManifest } from "../../domain/workspace/paths.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Processes } from "../../services/system/Processes.ts"
import { Confinement } from "../../services/workspace/Confinement.ts"
import { Git, type GitFailed } from "../../services/workspace/Git.ts"
import { type Part, workspacePath } from "../../services/workspace/workspacePath.ts"
import { SetupFailed, type Site, WorkspaceFailed } from "../../services/workspace/Workspaces.ts"
import { isWithin } from "../sandbox/policy.ts"
import { keyedLock } from "../system/keyedLock.ts"

export const splitPaths = (output: string): ReadonlyArray<string> => output.split("\0").filter(Boolean)

export const makeWorktrees = Effect.gen(function* () {
  const git = yield* Git
  const fs = yield* FileSystem.FileSystem
  const processes = yield* Processes
  const confinement = yield* Confinement
  const { home, variables } = yield* Environment
  const registry = keyedLock()
  const rm = (yield* processes.which("rm", variables.PATH ?? "")) ?? "/bin/rm"

  const pathOf = (site: Site, name: Part): string => workspacePath(home, site.run, name)

  const indexOf = (path: string): Effect.Effect<string, GitFailed> =>
    git(path, ["rev-parse", "--path-format=absolute", "--git-path", "index"])

  /** `rm` takes a small part of the time that Node's own removal does, and none of it on the server's thread. */
  const erase = Effect.fnUntraced(function* (path: string) {
    if (!(yield* fs.exists(path))) return
    const { code, stderr } = yield* processes.run({
      command: rm,
      args: ["-rf", "--", path],
      cwd: "/",
      env: {}
    })
    if (code !== 0) return yield* new WorkspaceFailed({ message: `Cannot delete ${path}: ${headline(stderr, 400)}` })
  })

  /** Points a checkout back at the user's repository, if `detach` pointed it away. */
  const reattach = Effect.fnUntraced(function* (path: string) {
    if (yield* fs.exists(`${path}.link`)) yield* fs.rename(`${path}.link`, join(path, ".git"))
  })

  /** For the scope, git in this checkout sees a throwaway clone. Setup installs hooks and writes config, and the user's are not its to change. */
  const detach = Effect.fnUntraced(function* ({ repo }: Site, path: string) {
    const clone = `${path}.git`
    yield* fs.remove(clone, { recursive: true, force: true })
    yield* git(dirname(path), ["clone", "--quiet", "--bare", "--shared", repo.git_dir, clone])
    yield* git(clone, ["config", "core.bare", "false"])
    yield* fs.writeFileString(join(clone, "HEAD"), `${repo.base}\n`)
    yield* fs.copyFile(yield* indexOf(path), join(clone, "index"))
    yield* Effect.acquireRelease(fs.rename(join(path, ".git"), `${path}.link`), () => Effect.orDie(reattach(path)))
    yield* fs.writeFileString(join(path, ".git"), `gitdir: ${clone}\n`)
    return clone
  })

  /** Makes an empty worktree at `path`, in place of whatever is there. */
  const add = Effect.fnUntraced(function* ({ repo }: Site, path: string) {
    for (const old of [path, `${path}.link`]) yield* erase(old)
    yield* fs.makeDirectory(dirname(path), { recursive: true, mode: 0o700 })
    // git reads every worktree's entry while it adds one, and trips over an entry that is half written.
    yield* registry.around(
      repo.git_dir,
      git(repo.git_dir, ["worktree", "add", "-ff", "--detach", "--no-checkout", path, repo.base])
    )
  })

  /** The files go first and outside the lock, since there may be many. git then only has its entry to drop, if it has one. */
  const remove = Effect.fnUntraced(function* ({ repo }: Site, path: string) {
    yield* erase(path)
    yield* registry.around(
      repo.git_dir,
      Effect.catch(git(repo.git_dir, ["worktree", "remove", "-ff", path]), Effect.logDebug)
    )
  })

  const commitOf = (site: Site, tree: string, message: string): Effect.Effect<string, GitFailed> =>
    git(site.repo.git_dir, ["commit-tree", "--no-gpg-sign", "-p", site.repo.base, "-m", message, tree], {
      env: RICK_IDENTITY
    })

  const copyFiles = Effect.fnUntraced(function* (site: Site, path: string) {
    const root = yield* fs.realPath(path)
    for (const name of site.settings.copy) {
      // The tree under work may have put a link on the way, and this runs unconfined.
      let above = dirname(join(path, name))
      while (!(yield* fs.exists(above))) above = dirname(above)
      if (!isWithin(yield* fs.realPath(above), root))
        return yield* new SetupFailed({
          message: `Cannot copy ${name}: a link on the way to it leads out of the checkout. Make that a directory.`
        })
      yield* fs.makeDirectory(dirname(join(path, name)), { recursive: true })
      yield* fs.remove(join(path, name), { recursive: true, force: true })
      yield* fs.copy(yield* fs.realPath(join(site.repo.path, name)), join(path, name))
    }
  })

  /** Setup has the network, so it is confined like an agent, with the package managers' variables and no others. */
  const runSetup = Effect.fnUntraced(function* (site: Site, path: string, command: string) {
    const lines: Array<string> = []
    const env = {
      ...matching(variables, BASIC, HOST, PACKAGE_MANAGERS),
      PATH: site.settings.path,
      CI: "true"
    }
    const clone = yield* detach(site, path)
    const shell = { command: "/bin/sh", args: ["-c", command], cwd: path, env }
    const enclosure = yield* confinement.open(site.settings)
    const reach = { role: "setup", project: site.repo.path, settings: site.settings, write: [clone] } as const
    const program = enclosure ? yield* enclosure.wrap(shell, reach) : shell
    yield* site.log(`$ ${command}`)
    const ending = yield* processes
      .stream(program, (line) => Effect.sync(() => void lines.push(line)))
      .pipe(
        Effect.map((code) => (code === 0 ? undefined : `exited with ${code}`)),
        Effect.timeoutOrElse({
          duration: site.settings.timeouts.step,
          orElse: () => Effect.succeed("ran past `timeouts.step`")
        })
      )
    const output = stripVTControlCharacters(lines.join("\n"))
    if (output !== "") yield* site.log(output)
    if (ending === undefined) return
    const message = `Setup (\`${command}\`) ${ending}:\n${excerpt(output)}`
    return yield* new SetupFailed({ message: enclosure ? hinted(message, HINTS.setup) : message })
  }, Effect.scoped)

  const manifestsDiffer = (site: Site, from: string, to: string): Effect.Effect<boolean, GitFailed> =>
    Effect.map(git(site.repo.git_dir, ["diff-tree", "-r", "-z", "--name-only", from, to]), (names) =>
      splitPaths(names).some(isManifest)
    )

  return { pathOf, indexOf, reattach, add, remove, commitOf, copyFiles, runSetup, manifestsDiffer }
})

export type Worktrees = Effect.Success<typeof makeWorktrees>
