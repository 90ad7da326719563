/**
 * Workspaces as detached worktrees under `RICK_HOME/workspaces/<run>/`: `work` for the agents and `checks` for the checks.
 *
 * Snapshots go through an index and an ignore file of Rick's own, kept beside the worktrees, so nothing that an agent
 * stages, commits or checks out can change what counts as the tree.
 */
import { Array as Arr, Effect, FileSystem, Layer } from "effect"
import { join } from "node:path"
import type { StepState } from "../../domain/run/run.ts"
import { checkpointRef } from "../../domain/workspace/commit.ts"
import { exactly, isDependency, NEVER_COMMITTED } from "../../domain/workspace/paths.ts"
import { Environment } from "../../services/system/Environment.ts"
import type { Processes } from "../../services/system/Processes.ts"
import { Git, type GitFailed } from "../../services/workspace/Git.ts"
import { SetupFailed, type Site, WorkspaceFailed, Workspaces } from "../../services/workspace/Workspaces.ts"
import { keyedLock } from "../system/keyedLock.ts"
import { makeWorktrees, splitPaths } from "./worktree.ts"

/** What setup last made in a `checks` worktree, and from what. */
interface Prepared {
  readonly command: string
  readonly tree: string
  readonly made: ReadonlyArray<string>
}

/** Forgetting one only costs another setup. */
const REMEMBERED_SETUPS = 200

const toFailure = ({ message }: { readonly message: string }): WorkspaceFailed => new WorkspaceFailed({ message })
const explained = Effect.mapError(toFailure)
const explainedWithSetup = Effect.mapError((error: { readonly message: string }) =>
  error instanceof SetupFailed ? error : toFailure(error)
)

const make = Effect.gen(function* () {
  const git = yield* Git
  const fs = yield* FileSystem.FileSystem
  const { home } = yield* Environment
  const worktrees = yield* makeWorktrees
  const lock = keyedLock()
  const prepared = new Map<string, Prepared>()

  const pathOf = (site: Site, name: "work" | "checks" | "index" | "index.lock" | "exclude"): string =>
    join(home, "workspaces", site.run, name)

  const inWork = (site: Site, args: ReadonlyArray<string>, stdin?: string): Effect.Effect<string, GitFailed> =>
    git(pathOf(site, "work"), args, { env: { GIT_INDEX_FILE: pathOf(site, "index") }, stdin })

  /** One user of the index at a time. A lock file found here was left by a git that was killed. */
  const withIndex = <A, E>(site: Site, effect: Effect.Effect<A, E>): Effect.Effect<A, E | WorkspaceFailed> =>
    lock.around(
      pathOf(site, "index"),
      Effect.andThen(explained(fs.remove(pathOf(site, "index.lock"), { force: true })), effect)
    )

  const newFiles = (site: Site): Effect.Effect<ReadonlyArray<string>, GitFailed> =>
    inWork(site, [
      "ls-files",
      "-z",
      "--others",
      "--exclude-standard",
      `--exclude-from=${pathOf(site, "exclude")}`
    ]).pipe(
      // A project's own "!" rule outranks the ignore file, and must not bring a copied secret in.
      Effect.map((output) =>
        splitPaths(output).filter((path) => !site.settings.copy.some((name) => `${path}/`.startsWith(join(name, "/"))))
      )
    )

  const updateIndex = (
    site: Site,
    flags: ReadonlyArray<string>,
    paths: ReadonlyArray<string>
  ): Effect.Effect<unknown, GitFailed> =>
    paths.length === 0
      ? Effect.void
      : inWork(site, ["update-index", ...flags, "-z", "--stdin"], `${paths.join("\0")}\0`)

  const exclude = (site: Site, patterns: ReadonlyArray<string>): Effect.Effect<void, WorkspaceFailed> =>
    explained(
      fs.writeFileString(pathOf(site, "exclude"), patterns.map((pattern) => `${pattern}\n`).join(""), { flag: "a" })
    )

  const snapshot = (site: Site): Effect.Effect<string, WorkspaceFailed> =>
    withIndex(
      site,
      Effect.gen(function* () {
        const [differences, added] = yield* Effect.all(
          [inWork(site, ["diff-files", "-z", "--name-status"]), newFiles(site)],
          { concurrency: 2 }
        )
        const changes = Arr.chunksOf(splitPaths(differences), 2)
        const paths = (deleted: boolean): ReadonlyArray<string> =>
          changes.flatMap(([status, path = ""]) => ((status === "D") === deleted ? [path] : []))
        yield* updateIndex(site, ["--force-remove"], paths(true))
        yield* updateIndex(site, ["--add", "--remove", "--replace"], [...paths(false), ...added])
        return yield* inWork(site, ["write-tree"])
      })
    ).pipe(explained)

  const restore = (site: Site, tree: string): Effect.Effect<void, WorkspaceFailed> =>
    withIndex(site, Effect.asVoid(inWork(site, ["read-tree", "--reset", "-u", tree]))).pipe(explained)

  /** Runs setup on `tree`, which the index must hold, and keeps whatever setup adds or changes out of later snapshots. */
  const setUp = Effect.fnUntraced(function* (site: Site, tree: string) {
    if (!site.settings.setup) return
    const tidy = Effect.flatMap(newFiles(site), (made) => exclude(site, made.map(exactly))).pipe(
      Effect.andThen(restore(site, tree))
    )
    yield* Effect.onExit(worktrees.runSetup(site, pathOf(site, "work"), site.settings.setup), () => tidy)
  })

  const create = Effect.fnUntraced(function* (site: Site) {
    const work = pathOf(site, "work")
    yield* worktrees.add(site, work)
    yield* git(work, ["reset", "--hard", "--quiet"])
    yield* fs.copyFile(
      yield* git(work, ["rev-parse", "--path-format=absolute", "--git-path", "index"]),
      pathOf(site, "index")
    )
    yield* fs.remove(pathOf(site, "exclude"), { force: true })
    yield* exclude(site, NEVER_COMMITTED)
    yield* worktrees.copyFiles(site, work)
    yield* setUp(site, site.repo.base_tree)
    return work
  }, explainedWithSetup)

  const checkpoint = Effect.fnUntraced(function* (site: Site, step: StepState) {
    const tree = yield* snapshot(site)
    const commit = yield* worktrees.commitOf(site, tree, `Checkpoint after ${step.id}, round ${step.round}`)
    yield* git(site.repo.path, ["update-ref", checkpointRef(site.run, step), commit])
    return tree
  }, explained)

  const updateDependencies = Effect.fnUntraced(function* (site: Site, from: string, to: string) {
    if (from === to || !site.settings.setup || !(yield* worktrees.manifestsDiffer(site, from, to))) return false
    if (site.settings.relock) yield* worktrees.runSetup(site, pathOf(site, "work"), site.settings.relock)
    yield* setUp(site, yield* snapshot(site))
    return true
  }, explainedWithSetup)

  /** What setup made can be kept while the manifests stand, unless it was built from the sources. */
  const isReusable = Effect.fnUntraced(function* (site: Site, last: Prepared, tree: string) {
    if (last.command !== site.settings.setup) return false
    return (
      last.tree === tree ||
      (last.made.every(isDependency) && !(yield* worktrees.manifestsDiffer(site, last.tree, tree)))
    )
  })

  const cleanCopy = Effect.fnUntraced(function* (site: Site, tree: string) {
    const checks = pathOf(site, "checks")
    yield* lock.hold(checks)
    const last = prepared.get(checks)
    const kept = last && (yield* isReusable(site, last, tree)) ? last : undefined
    prepared.delete(checks)

    if (last === undefined) yield* worktrees.add(site, checks)
    const reset = git(checks, [
      "reset",
      "--hard",
      "--quiet",
      yield* worktrees.commitOf(site, tree, "The tree under check")
    ])
    yield* reset
    if (last !== undefined) {
      yield* git(checks, ["clean", "-ffdxq", ...(kept?.made ?? []).map((path) => `--exclude=${exactly(path)}`)])
    }
    yield* worktrees.copyFiles(site, checks)

    const command = site.settings.setup ?? ""
    let made = kept?.made ?? []
    if (kept === undefined && command !== "") {
      yield* worktrees.runSetup(site, checks, command)
      yield* reset
      const copies = site.settings.copy.map((name) => `--exclude=${exactly(join(name))}`)
      made = splitPaths(
        yield* git(checks, ["ls-files", "-z", "--others", "--directory", "--no-empty-directory", ...copies])
      )
    }
    prepared.set(checks, { command, tree, made })
    for (const oldest of [...prepared.keys()].slice(0, -REMEMBERED_SETUPS)) prepared.delete(oldest)
    return checks
  }, explainedWithSetup)

  return Workspaces.of({ create, snapshot, checkpoint, restore, updateDependencies, cleanCopy })
})

export const layer: Layer.Layer<Workspaces, never, Git | Processes | Environment | FileSystem.FileSystem> =
  Layer.effect(Workspaces, make)
