/** Workspaces as detached worktrees under `RICK_HOME/workspaces/<run>/`: `work` for the agents and `checks` for the checks. */
import { Effect, FileSystem, Layer } from "effect"
import { dirname, join } from "node:path"
import type { StepState } from "../../domain/run/run.ts"
import { checkpointRef } from "../../domain/workspace/commit.ts"
import { exactly, isDependency } from "../../domain/workspace/paths.ts"
import type { Environment } from "../../services/system/Environment.ts"
import type { Processes } from "../../services/system/Processes.ts"
import type { Confinement } from "../../services/workspace/Confinement.ts"
import { Git, type GitFailed } from "../../services/workspace/Git.ts"
import { SetupFailed, type Site, WorkspaceFailed, Workspaces } from "../../services/workspace/Workspaces.ts"
import { keyedLock } from "../system/keyedLock.ts"
import { makeSnapshots } from "./snapshots.ts"
import { type Copy, editedSubmodules, fillSubmodules } from "./submodules.ts"
import { makeWorktrees, splitPaths } from "./worktree.ts"

/** What setup last made in a `checks` worktree, and from what. */
interface Prepared {
  /** Absent until setup's turn has come. */
  readonly command?: string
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
  const worktrees = yield* makeWorktrees
  const snapshots = yield* makeSnapshots(worktrees)
  const { pathOf } = worktrees
  const lock = keyedLock()
  const background = yield* Effect.scope
  const prepared = new Map<string, Prepared>()

  const snapshot = (site: Site): Effect.Effect<string, WorkspaceFailed> => explained(snapshots.take(site))
  const restore = (site: Site, tree: string): Effect.Effect<void, WorkspaceFailed> =>
    Effect.asVoid(explained(snapshots.restore(site, tree)))

  const copyOf = ({ repo }: Site, checkout: string): Copy => ({ git, checkout, source: repo.path, base: repo.base })

  /** Adds what a checkout lacks: the submodules, unless setup sees to them, and the `copy` files. */
  const furnish = Effect.fnUntraced(function* (site: Site, checkout: string) {
    if (!site.settings.setup?.includes("submodule")) yield* fillSubmodules(copyOf(site, checkout))
    yield* worktrees.copyFiles(site, checkout)
  })

  /** Runs setup on `tree`, which the index must hold, and keeps whatever setup adds or changes out of later snapshots. */
  const setUp = (site: Site, tree: string): Effect.Effect<void, { readonly message: string }> =>
    site.settings.setup
      ? Effect.onExit(worktrees.runSetup(site, pathOf(site, "work"), site.settings.setup), () =>
          Effect.andThen(snapshots.markSetup(site), restore(site, tree))
        )
      : snapshots.markSetup(site)

  const create = Effect.fnUntraced(function* (site: Site, tree: string) {
    const work = pathOf(site, "work")
    yield* fs.remove(pathOf(site, "made.json"), { force: true })
    yield* worktrees.add(site, work)
    yield* git(work, ["read-tree", "--reset", "-u", tree])
    yield* fs.copyFile(yield* worktrees.indexOf(work), pathOf(site, "index"))
    yield* furnish(site, work)
    yield* setUp(site, tree)
    return work
  }, explainedWithSetup)

  const exists = Effect.fnUntraced(function* (site: Site) {
    return (yield* fs.exists(pathOf(site, "work"))) && (yield* fs.exists(pathOf(site, "made.json")))
  }, explained)

  const open = Effect.fnUntraced(
    function* (site: Site, tree: string) {
      yield* lock.hold(pathOf(site, "work"))
      if (yield* exists(site)) return
      prepared.delete(pathOf(site, "checks"))
      yield* create(site, tree)
    },
    Effect.scoped,
    explainedWithSetup
  )

  /** After a snapshot, a file that is still new is one that git would not take. */
  const unsaved = Effect.fnUntraced(function* (site: Site) {
    return [...(yield* snapshots.newFiles(site)), ...(yield* editedSubmodules(copyOf(site, pathOf(site, "work"))))]
  }, explained)

  const checkpoint = Effect.fnUntraced(function* (site: Site, step: Pick<StepState, "id" | "attempt" | "round">) {
    const tree = yield* snapshot(site)
    const commit = yield* worktrees.commitOf(site, tree, `Checkpoint after ${step.id}, round ${step.round}`)
    yield* git(site.repo.git_dir, ["update-ref", checkpointRef(site.run, step), commit])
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
    if (last.command === undefined || last.command !== site.settings.setup) return false
    return (
      last.tree === tree ||
      (last.made.every(isDependency) && !(yield* worktrees.manifestsDiffer(site, last.tree, tree)))
    )
  })

  /** git does not write a file again when only its attributes change, such as its line ends or its filter. */
  const attributesDiffer = (site: Site, from: string, to: string): Effect.Effect<boolean, GitFailed> =>
    Effect.map(git(site.repo.git_dir, ["diff-tree", "-r", from, to, "--", ":(glob)**/.gitattributes"]), Boolean)

  const remember = (checks: string, state: Prepared): void => {
    prepared.set(checks, state)
    for (const oldest of [...prepared.keys()].slice(0, -REMEMBERED_SETUPS)) prepared.delete(oldest)
  }

  /** If this fails, `cleanCopy` starts afresh and reports why. */
  const anticipateChecks = Effect.fnUntraced(
    function* (site: Site) {
      const checks = pathOf(site, "checks")
      yield* lock.hold(checks)
      prepared.delete(checks)
      yield* worktrees.add(site, checks)
      yield* git(checks, ["read-tree", "--reset", "-u", site.repo.base_tree])
      remember(checks, { tree: site.repo.base_tree, made: [] })
    },
    Effect.scoped,
    Effect.catch(Effect.logDebug),
    Effect.forkIn(background, { startImmediately: true }),
    Effect.asVoid
  )

  const cleanCopy = Effect.fnUntraced(function* (site: Site, tree: string) {
    const checks = pathOf(site, "checks")
    yield* lock.hold(checks)
    const known = prepared.get(checks)
    const last =
      known && (known.tree === tree || !(yield* attributesDiffer(site, known.tree, tree))) ? known : undefined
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
    yield* furnish(site, checks)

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
    remember(checks, { command, tree, made })
    return checks
  }, explainedWithSetup)

  const remove = Effect.fnUntraced(
    function* (site: Site) {
      for (const name of ["work", "checks"] as const) {
        yield* lock.hold(pathOf(site, name))
        // From here on it does not exist, so a crash cannot leave half of it to be taken for edits.
        yield* fs.remove(pathOf(site, "made.json"), { force: true })
        yield* worktrees.remove(site, pathOf(site, name))
      }
      prepared.delete(pathOf(site, "checks"))
      yield* fs.remove(dirname(pathOf(site, "work")), { recursive: true, force: true })
    },
    Effect.scoped,
    explained
  )

  return Workspaces.of({
    exists,
    remove,
    create: (site) => create(site, site.repo.base_tree),
    anticipateChecks,
    open,
    snapshot,
    unsaved,
    ignored: (site) => explained(snapshots.ignored(site)),
    checkpoint,
    restore,
    updateDependencies,
    cleanCopy
  })
})

export const layer: Layer.Layer<
  Workspaces,
  never,
  Git | Processes | Confinement | Environment | FileSystem.FileSystem
> = Layer.effect(Workspaces, make)
