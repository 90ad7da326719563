/** Tells when something has happened in a checkout and gone quiet again. It does not tell what: events get lost. */
import { Clock, Deferred, Effect, FileSystem, Option, Queue, Schedule, ScopedRef, type Scope, Stream } from "effect"
import { basename } from "node:path"
import { MEMORY_DIRECTORY } from "../../../domain/capture/turn.ts"
import { Refused } from "../../../domain/errors.ts"
import { isDependency } from "../../../domain/workspace/paths.ts"
import type { GitFailed } from "../../../services/workspace/Git.ts"
import { type Checkout, IGNORE_RULES, orEmpty, paths } from "../scan/checkout.ts"

const QUIET_MS = 300
/** Writing that never pauses is still looked at this often. */
const LONGEST_WAIT_MS = 5000
/** The native watcher compares every path with each of them. */
const MAX_UNWATCHED = 1000

/** Left to choose, the library prefers Watchman, which writes into the repository. */
const BACKEND = process.platform === "darwin" ? "fs-events" : process.platform === "win32" ? "windows" : "inotify"

/** Git and the library both fail on files that vanish under them, as they do during a build. */
export const AGAIN = { times: 3, schedule: Schedule.exponential("250 millis") }

const cannotWatch = (root: string, cause: unknown): Refused =>
  new Refused({
    message: `Cannot watch ${root}: ${String(cause)}. Ignore large generated directories in .gitignore, or on Linux raise fs.inotify.max_user_watches.`
  })

/** Ignored paths and other repositories, directories first. */
const unwatched = Effect.fnUntraced(function* ({ git }: Checkout) {
  const list = (...args: ReadonlyArray<string>): Effect.Effect<ReadonlyArray<string>, GitFailed> =>
    Effect.map(git(["ls-files", "-z", ...args]), paths)
  const isDirectory = (path: string): boolean => path.endsWith("/")
  const ignored = yield* list("--others", "--ignored", "--directory", ...IGNORE_RULES)
  const directories = ignored.filter(isDirectory)
  // Git also lists a directory that merely holds nothing but ignored files so far.
  const confirmed = yield* orEmpty(
    git(["check-ignore", "-z", "--stdin"], directories.map((path) => `./${path.slice(0, -1)}\0`).join(""))
  )
  return [
    ...paths(confirmed),
    ...directories.filter(isDependency),
    ...(yield* list("--others", ...IGNORE_RULES)).filter(isDirectory),
    ...(yield* list("--stage")).flatMap((entry) => /^160000 [^\t]*\t(.*)/s.exec(entry)?.[1] ?? []),
    ...ignored.filter((path) => !isDirectory(path))
  ]
    .filter((path) => !/[*?[\]{}()!\\]/.test(path)) // The library would take these for patterns.
    .slice(0, MAX_UNWATCHED)
}, Effect.retry(AGAIN))

/** Starts watching, and returns the effect that waits for the end of the next burst. */
export const watchActivity = Effect.fnUntraced(function* (
  checkout: Checkout
): Effect.fn.Return<
  Effect.Effect<void, Refused | GitFailed>,
  Refused | GitFailed,
  FileSystem.FileSystem | Scope.Scope
> {
  const { gitDir, root } = checkout
  const fs = yield* FileSystem.FileSystem
  const { default: parcel } = yield* Effect.tryPromise({
    try: () => import("@parcel/watcher"),
    catch: (cause) =>
      new Refused({
        message: `Cannot load the file watcher: ${String(cause)}. Reinstall Rick with its optional dependencies.`
      })
  })
  const signals = yield* Queue.sliding<void, Refused>(1)
  const created = new Set<string>()
  let isStale = false

  const subscribe = (ignore: ReadonlyArray<string>): Effect.Effect<unknown, Refused, Scope.Scope> =>
    Effect.acquireRelease(
      Effect.tryPromise({
        try: () =>
          parcel.subscribe(
            root,
            (error, events) => {
              for (const { path, type } of events) if (type === "create") created.add(path)
              isStale ||= error !== null || events.some(({ path }) => basename(path) === ".gitignore")
              Queue.offerUnsafe(signals, undefined)
            },
            { backend: BACKEND, ignore: [".git", MEMORY_DIRECTORY, "node_modules", ...ignore] }
          ),
        catch: (cause) => cannotWatch(root, cause)
      }).pipe(Effect.retry(AGAIN)),
      // It fails where the directory is gone, and with it the watches.
      (subscription) =>
        Effect.ignore(
          Effect.tryPromise(() => subscription.unsubscribe()),
          { log: "Debug" }
        )
    )

  let ignored = yield* unwatched(checkout)
  const subscription = yield* ScopedRef.fromAcquire(subscribe(ignored))

  // A switch of branch, a commit or a soft reset need not change any file.
  if (gitDir !== undefined) {
    const ready = yield* Deferred.make<void, Refused>()
    yield* fs.watch(gitDir, { onReady: () => Deferred.doneUnsafe(ready, Effect.void) }).pipe(
      Stream.filter(({ path }) => /^(ORIG_)?HEAD(\.lock)?$/.test(path)),
      Stream.runForEach(() => Queue.offer(signals, undefined)),
      Effect.mapError(({ message }) => cannotWatch(gitDir, message)),
      Effect.catch((error) => Effect.andThen(Deferred.fail(ready, error), Queue.fail(signals, error))),
      Effect.forkScoped
    )
    yield* Deferred.await(ready)
  }

  /** On Linux the library misses what a new directory already holds, and it watches new ignored directories too. */
  const renew = Effect.gen(function* () {
    const [fresh, wasStale] = [[...created], isStale]
    created.clear()
    isStale = false
    if (!wasStale && fresh.length === 0) return
    const directory = yield* Effect.findFirst(fresh, (path) =>
      Effect.match(fs.lstat(path), { onSuccess: ({ type }) => type === "Directory", onFailure: () => false })
    )
    const known = new Set(ignored)
    const now = yield* unwatched(checkout)
    if (!wasStale && Option.isNone(directory) && now.every((path) => known.has(path))) return
    ignored = now
    // Overlapping subscriptions would share the old listing of the tree.
    yield* ScopedRef.set(subscription, Effect.void)
    yield* ScopedRef.set(subscription, subscribe(now))
  })

  return Effect.gen(function* () {
    yield* Queue.take(signals)
    const deadline = (yield* Clock.currentTimeMillis) + LONGEST_WAIT_MS
    while ((yield* Clock.currentTimeMillis) < deadline) {
      if (Option.isNone(yield* Effect.timeoutOption(Queue.take(signals), QUIET_MS))) break
    }
    yield* renew
  })
})
