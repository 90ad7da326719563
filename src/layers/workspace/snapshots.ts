/**
 * What counts as the tree in a run's `work` checkout.
 *
 * Snapshots go through an index and an ignore file of Rick's own, kept beside the checkout, so nothing that an agent
 * stages, commits or checks out can change the answer.
 */
import { Array as Arr, Effect, FileSystem, Schema } from "effect"
import { lstatSync } from "node:fs"
import { join } from "node:path"
import { isDependency, NEVER_COMMITTED } from "../../domain/workspace/paths.ts"
import { Git, type GitFailed } from "../../services/workspace/Git.ts"
import type { Site } from "../../services/workspace/Workspaces.ts"
import { keyedLock } from "../system/keyedLock.ts"
import { splitPaths, type Worktrees } from "./worktree.ts"

/** What setup left in the checkout. A file stays out of the tree for as long as its stamp is the same. */
const Made = Schema.Struct({
  stamps: Schema.Array(Schema.Tuple([Schema.String, Schema.String])),
  ignored: Schema.Array(Schema.String)
})
const MadeJson = Schema.fromJsonString(Made)

/** Forgetting a run's latest snapshot only costs a git command. */
const REMEMBERED = 200

export const makeSnapshots = Effect.fnUntraced(function* ({ pathOf, reattach }: Worktrees) {
  const git = yield* Git
  const fs = yield* FileSystem.FileSystem
  const lock = keyedLock()
  /** The latest snapshot of each run whose index has not changed since. */
  const latest = new Map<string, { readonly tree: string; readonly began: number }>()
  let moment = 0

  const inWork = (site: Site, args: ReadonlyArray<string>, stdin?: string): Effect.Effect<string, GitFailed> =>
    git(pathOf(site, "work"), args, { env: { GIT_INDEX_FILE: pathOf(site, "index") }, stdin })

  /** One user of the index at a time. It first clears what a git or a setup that was killed leaves behind. */
  const withIndex = Effect.fnUntraced(function* <A, E>(site: Site, effect: Effect.Effect<A, E>) {
    yield* lock.hold(site.run)
    yield* fs.remove(pathOf(site, "index.lock"), { force: true })
    yield* reattach(pathOf(site, "work"))
    return yield* effect
  }, Effect.scoped)

  const madeBySetup = (site: Site): Effect.Effect<typeof Made.Type, { readonly message: string }> =>
    Effect.flatMap(fs.readFileString(pathOf(site, "made.json")), Schema.decodeEffect(MadeJson))

  const stampOf = (site: Site, path: string): string => {
    const info = lstatSync(join(pathOf(site, "work"), path), { throwIfNoEntry: false })
    return `${info?.size} ${info?.mtimeMs}`
  }

  // A project's own "!" rule outranks the ignore file, so the copies, which hold secrets, are left out here instead.
  const untracked = (site: Site, ...flags: ReadonlyArray<string>): Effect.Effect<ReadonlyArray<string>, GitFailed> =>
    inWork(site, [
      "ls-files",
      "-z",
      "--others",
      ...flags,
      "--exclude-standard",
      ...NEVER_COMMITTED.map((pattern) => `--exclude=${pattern}`)
    ]).pipe(
      Effect.map((output) =>
        splitPaths(output).filter((path) => !site.settings.copy.some((name) => `${path}/`.startsWith(join(name, "/"))))
      )
    )

  const newFiles = Effect.fnUntraced(function* (site: Site) {
    const stamps = new Map((yield* madeBySetup(site)).stamps)
    return (yield* untracked(site)).filter((path) => !stamps.has(path) || stamps.get(path) !== stampOf(site, path))
  })

  const changedFiles = Effect.fnUntraced(function* (site: Site) {
    const changes = Arr.chunksOf(
      splitPaths(yield* inWork(site, ["diff-files", "-z", "--raw", "--no-abbrev", "--ignore-submodules"])),
      2
    ).map(([header, path = ""]) => {
      const [before, after, blob, , status] = header.slice(1).split(" ")
      return {
        path,
        blob,
        isDeleted: status === "D",
        isPlain: before === after && after?.startsWith("100") && !/^"|[\n\uFFFD]/.test(path)
      }
    })
    // git would "normalise" the line ends of a file that nobody touched. One with the very bytes of its blob is unchanged.
    const plain = changes.filter(({ isPlain }) => isPlain)
    const hashes =
      plain.length === 0
        ? ""
        : yield* inWork(
            site,
            ["hash-object", "--no-filters", "--stdin-paths"],
            plain.map(({ path }) => `${path}\n`).join("")
          )
    const untouched = new Set(
      Arr.zip(plain, hashes.split("\n")).flatMap(([change, hash]) => (change.blob === hash ? [change] : []))
    )
    return changes.filter((change) => !untouched.has(change))
  })

  const update = (
    site: Site,
    flags: ReadonlyArray<string>,
    paths: ReadonlyArray<string>
  ): Effect.Effect<unknown, GitFailed> =>
    paths.length === 0
      ? Effect.void
      : inWork(site, ["update-index", ...flags, "-z", "--stdin"], `${paths.join("\0")}\0`)

  /** Steps that ask together share one look at the files, if it began after each of them asked. */
  const takeSince = Effect.fnUntraced(function* (site: Site, asked: number) {
    const last = latest.get(site.run)
    if (last !== undefined && last.began > asked) return last.tree
    latest.delete(site.run)
    const began = ++moment
    const [changes, added] = yield* Effect.all([changedFiles(site), newFiles(site)], { concurrency: 2 })
    const paths = (deleted: boolean): ReadonlyArray<string> =>
      changes.flatMap(({ isDeleted, path }) => (isDeleted === deleted ? [path] : []))
    yield* update(site, ["--force-remove"], paths(true))
    yield* update(site, ["--add", "--remove", "--replace"], [...paths(false), ...added])
    const tree = last && changes.length + added.length === 0 ? last.tree : yield* inWork(site, ["write-tree"])
    latest.set(site.run, { tree, began })
    for (const oldest of [...latest.keys()].slice(0, -REMEMBERED)) latest.delete(oldest)
    return tree
  })

  const take = (site: Site): Effect.Effect<string, { readonly message: string }> =>
    Effect.suspend(() => withIndex(site, takeSince(site, moment)))

  const forget = (site: Site): Effect.Effect<void> => Effect.sync(() => void latest.delete(site.run))

  const restore = (site: Site, tree: string): Effect.Effect<unknown, { readonly message: string }> =>
    withIndex(site, Effect.andThen(forget(site), inWork(site, ["read-tree", "--reset", "-u", tree])))

  /** Takes whatever is now untracked to be setup's. */
  const markSetup = Effect.fnUntraced(function* (site: Site) {
    yield* forget(site)
    const [files, ignored] = site.settings.setup
      ? yield* Effect.all([untracked(site), untracked(site, "--ignored", "--directory")])
      : [[], []]
    const made = { stamps: files.map((path) => [path, stampOf(site, path)] as const), ignored }
    yield* fs.writeFileString(pathOf(site, "made.json"), yield* Schema.encodeEffect(MadeJson)(made))
  })

  const ignored = Effect.fnUntraced(function* (site: Site) {
    const known = new Set((yield* madeBySetup(site)).ignored)
    return (yield* untracked(site, "--ignored", "--directory")).filter(
      (path) => !known.has(path) && !(isDependency(path) && !path.slice(0, -1).includes("/"))
    )
  })

  return { take, restore, markSetup, newFiles, ignored }
})
