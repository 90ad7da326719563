/** A run's trees and commits travel between clones as git bundles against its base, kept in the database. */
import { Effect, FileSystem, Option, Predicate } from "effect"
import type { PlatformError } from "effect/PlatformError"
import { basename, join } from "node:path"
import { Refused, type StoreFailed } from "../../domain/errors.ts"
import type { Decision } from "../../domain/run/decide.ts"
import type { Repository } from "../../domain/run/plan.ts"
import type { Run } from "../../domain/run/run.ts"
import { RICK_IDENTITY } from "../../domain/workspace/commit.ts"
import type { PlacementService } from "../../services/run/Placement.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Git } from "../../services/workspace/Git.ts"
import { Postgres } from "../store/postgres.ts"
import { keyedLock } from "../system/keyedLock.ts"
import { findCheckout, reposUnder } from "../workspace/repository.ts"

export interface Checkpoints extends Pick<PlacementService, "bring"> {
  /** Stores the objects that the decision names, so it must come before the decision is stored. */
  share(decision: Decision): Effect.Effect<void, StoreFailed>
}

type Failure = StoreFailed | PlatformError

const NAMES_OBJECTS = /^(workspace|commit|base|effect)\./

const FETCH_PATIENCE = "20 seconds"

const refOf = (run: string, object: string): string => `refs/rick/${run}/shared/${object}`

/** A commit is named by its outside effect before it is the run's. */
const commitsOf = ({ effects }: Run): ReadonlyArray<string> =>
  [...effects].flatMap(([key, { result }]) =>
    key.startsWith("commit:") && Predicate.hasProperty(result, "commit") && Predicate.isString(result.commit)
      ? [result.commit]
      : []
  )

const objectsOf = (run: Run, repo: Repository): ReadonlyArray<string> =>
  [run.tree, run.leftover, repo.merges, ...commitsOf(run)].flatMap((object) =>
    object === undefined || object === repo.base_tree ? [] : [object]
  )

export const makeCheckpoints = Effect.fnUntraced(function* (
  node: string
): Effect.fn.Return<Checkpoints, never, Postgres | Git | Environment | FileSystem.FileSystem> {
  const { explain, sql } = yield* Postgres
  const git = yield* Git
  const fs = yield* FileSystem.FileSystem
  const { cwd, home, userHome, variables } = yield* Environment
  const where = { cwd, userHome, reposPath: variables.RICK_REPOS_PATH }
  const lock = keyedLock()

  const scratchFile = Effect.map(fs.makeTempDirectoryScoped({ directory: home, prefix: "bundle-" }), (directory) =>
    join(directory, "bundle")
  )
  const has = (gitDir: string, object: string): Effect.Effect<boolean> =>
    Effect.isSuccess(git(gitDir, ["cat-file", "-e", object]))
  const stored = (run: string): Effect.Effect<ReadonlyArray<string>, StoreFailed> =>
    Effect.mapBoth(sql<{ object: string }>`SELECT object FROM checkpoints WHERE run = ${run}`, {
      onSuccess: (rows) => rows.map(({ object }) => object),
      onFailure: explain
    })

  const pack = Effect.fnUntraced(function* (run: string, { base, git_dir }: Repository, object: string) {
    const wrap = ["commit-tree", "--no-gpg-sign", "-p", base, "-m", "Checkpoint", object]
    const isTree = (yield* git(git_dir, ["cat-file", "-t", object])) === "tree"
    const commit = isTree ? yield* git(git_dir, wrap, { env: RICK_IDENTITY }) : object
    const file = yield* scratchFile
    yield* git(git_dir, ["update-ref", refOf(run, object), commit])
    yield* git(git_dir, ["bundle", "create", "--quiet", file, refOf(run, object), `^${base}`])
    return yield* fs.readFile(file)
  }, Effect.scoped)

  const share = Effect.fnUntraced(function* ({ events, run }: Decision) {
    const { repo } = run.plan
    if (repo === undefined || !events.some(({ type }) => NAMES_OBJECTS.test(type))) return
    for (const object of new Set(objectsOf(run, repo)).difference(new Set(yield* stored(run.id)))) {
      // The run can still go on here. Another node would say what it lacks.
      const bundle = yield* pack(run.id, repo, object).pipe(
        Effect.tapError(({ message }) => Effect.logWarning(`Run ${run.id} cannot share ${object}: ${message}`)),
        Effect.option
      )
      if (Option.isNone(bundle)) continue
      yield* Effect.mapError(
        sql`INSERT INTO checkpoints VALUES (${run.id}, ${object}, ${repo.base}, ${bundle.value}) ON CONFLICT DO NOTHING`,
        explain
      )
    }
  })

  const fetch = (gitDir: string, from: string, what: string): Effect.Effect<void> =>
    git(gitDir, ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", from, what]).pipe(
      Effect.asVoid,
      Effect.catch(Effect.logDebug)
    )

  /** Whatever cannot be unpacked shows afterwards, as an object that is missing. */
  const unpack = Effect.fnUntraced(function* (gitDir: string, run: string) {
    for (const object of yield* stored(run)) {
      if (yield* has(gitDir, refOf(run, object))) continue
      const rows = yield* Effect.mapError(
        sql<{ bundle: Uint8Array }>`SELECT bundle FROM checkpoints WHERE run = ${run} AND object = ${object}`,
        explain
      )
      for (const { bundle } of rows) {
        const file = yield* scratchFile
        yield* fs.writeFile(file, bundle)
        yield* fetch(gitDir, file, `+${refOf(run, object)}:${refOf(run, object)}`)
      }
    }
  }, Effect.scoped)

  /** The base of a follow-up is the commit of an earlier run, whose own base may be one too. Any other is origin's. */
  const fetchBase = Effect.fnUntraced(function* (gitDir: string, base: string): Effect.fn.Return<void, Failure> {
    if (yield* has(gitDir, base)) return
    const [maker] = yield* Effect.mapError(
      sql<{ run: string; base: string }>`SELECT run, base FROM checkpoints WHERE object = ${base}`,
      explain
    )
    if (maker === undefined)
      return yield* Effect.asVoid(Effect.timeoutOption(fetch(gitDir, "origin", base), FETCH_PATIENCE))
    yield* fetchBase(gitDir, maker.base)
    yield* unpack(gitDir, maker.run)
  })

  const bring = Effect.fnUntraced(
    function* (run: Run) {
      const { repo } = run.plan
      if (repo === undefined) return run
      const name = basename(repo.path)
      const clone = yield* Effect.mapError(
        Effect.firstSuccessOf([repo.path, ...reposUnder(where, name)].map((path) => findCheckout(git, path, where))),
        () =>
          new Refused({
            message: `Node ${node} has no clone of ${name}. Clone it there, at ${repo.path} or under RICK_REPOS_PATH.`
          })
      )
      yield* lock.hold(run.id)
      yield* fetchBase(clone.git_dir, repo.base)
      if (!(yield* has(clone.git_dir, repo.base)))
        return yield* new Refused({
          message: `Node ${node} lacks the run's base, ${repo.base}. Push that commit to origin, or fetch it into ${clone.path} there.`
        })
      yield* unpack(clone.git_dir, run.id)
      for (const object of objectsOf(run, repo))
        if (!(yield* has(clone.git_dir, object)))
          return yield* new Refused({
            message: `Node ${node} cannot get the run's checkpoint ${object}. Fetch refs/rick/${run.id}/* from node ${run.node} into ${clone.path}.`
          })
      return { ...run, plan: { ...run.plan, repo: { ...repo, ...clone } } }
    },
    Effect.scoped,
    Effect.catchTag("PlatformError", ({ message }) =>
      Effect.fail(
        new Refused({ message: `Node ${node} cannot unpack a checkpoint (${message}). Make room in ${home}.` })
      )
    )
  )

  return { share, bring }
})
