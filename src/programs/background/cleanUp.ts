/** Removes finished workspaces, and never work that exists nowhere else. */
import { Effect } from "effect"
import { join } from "node:path"
import { Refused, type StoreFailed } from "../../domain/errors.ts"
import { canRetry, isOver, type Run } from "../../domain/run/run.ts"
import { isCache } from "../../domain/workspace/paths.ts"
import { Dispatcher } from "../../services/run/Dispatcher.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { Placement } from "../../services/run/Placement.ts"
import type { Subscriber } from "../../services/run/Subscribers.ts"
import { Workflows } from "../../services/run/Workflows.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Git } from "../../services/workspace/Git.ts"
import { quietSite } from "../../services/workspace/quietSite.ts"
import { workspacePath } from "../../services/workspace/workspacePath.ts"
import { type Site, Workspaces } from "../../services/workspace/Workspaces.ts"

export type CleanUpServices = Workflows | Dispatcher | EventStore | Workspaces | Git | Environment

export interface Means {
  /** Work that is on no branch goes under `refs/rick/`, and no longer keeps the workspace. */
  readonly checkpoint?: boolean | undefined
  /** Files outside git are deleted. */
  readonly discard?: boolean | undefined
  /** Only says whether it would be kept. */
  readonly dryRun?: boolean | undefined
}

export const UNNAMED = "It was set up on request and may be in use, so it goes only when it is named."

const isInUse = Effect.fnUntraced(function* (id: string, workspace: string) {
  const workflows = yield* Workflows
  const dispatcher = yield* Dispatcher
  const run = yield* workflows.get(id)
  // The steps of a run that failed or was cancelled take a moment to stop. A completed run's have all ended.
  const isStopping = canRetry(run) && run.steps.some((step) => dispatcher.activity(id, step.id))
  if (!isOver(run) || isStopping) return true
  const others = yield* Effect.forEach(yield* (yield* EventStore).liveRuns, workflows.get)
  return others.some(({ plan }) =>
    [plan.job?.work_dir, plan.repo?.path].some((path) => `${path}/`.startsWith(`${workspace}/`))
  )
})

/** Files outside git that may be a person's. In a run that reached its commit with nobody's help, ignored ones are scratch. */
const privateFiles = Effect.fnUntraced(function* (
  run: Run,
  site: Site,
  workspace: string,
  ignored: ReadonlyArray<string>
) {
  const git = yield* Git
  const editedCopies = yield* Effect.filter(site.settings.copy, (name) =>
    Effect.isFailure(git(workspace, ["diff", "--no-index", "--quiet", "--", join(site.repo.path, name), name]))
  )
  return [
    ...editedCopies,
    ...(run.commit !== undefined && run.commands.length === 1 ? [] : ignored.filter((path) => !isCache(path)))
  ]
})

const some = (names: ReadonlyArray<string>): string => names.slice(0, 5).join(", ")

/** Gives the tree that the workspace holds, once that is safe in the repository, or else why the workspace must stay. */
const secure = Effect.fnUntraced(function* (run: Run, site: Site, workspace: string, means: Means) {
  const workspaces = yield* Workspaces
  const git = yield* Git
  const { base, git_dir } = site.repo
  const tree = yield* workspaces.snapshot(site)
  const unsaved = yield* workspaces.unsaved(site)
  if (unsaved.length > 0) return { kept: `It holds files that git cannot keep: ${some(unsaved)}.` }
  const outside = means.discard ? [] : yield* privateFiles(run, site, workspace, yield* workspaces.ignored(site))
  if (outside.length > 0) return { kept: `It holds files outside git, which force would delete: ${some(outside)}.` }

  // Commits made by hand on no branch would go with the worktree.
  const [head = "", headTree] = (yield* git(workspace, ["rev-parse", "HEAD", "HEAD^{tree}"])).split("\n")
  const isHeadKept =
    head === base ||
    head === run.commit?.commit ||
    (yield* git(git_dir, ["for-each-ref", "--count=1", `--contains=${head}`])) !== ""
  if (tree === headTree && isHeadKept) return { tree }
  if (!means.checkpoint)
    return { kept: `It holds work that is on no branch, which force would keep under refs/rick/${run.id}/.` }
  if (means.dryRun) return { tree }
  yield* workspaces.checkpoint(site, { id: "clean-up", attempt: run.version, round: run.round })
  if (!isHeadKept) yield* git(git_dir, ["update-ref", `refs/rick/${run.id}/head-${run.version}`, head])
  return { tree }
})

/** Returns why the workspace was kept, if it was. */
export const cleanUp = Effect.fnUntraced(
  function* (id: string, means: Means = {}) {
    const workflows = yield* Workflows
    const workspaces = yield* Workspaces
    const run = yield* workflows.get(id)
    const site = quietSite(run)
    if (site === undefined || run.cleaned) return undefined
    // A run whose setup failed has a checkout, and no event that says so.
    const workspace = run.workspace ?? workspacePath((yield* Environment).home, id, "work")
    if (run.node !== undefined && run.node !== (yield* Placement).node)
      return `The run has moved to node ${run.node}. This copy is out of date.`
    const IN_USE = "A run or job is still using it."
    if (yield* isInUse(id, workspace)) return IN_USE

    const found = (yield* workspaces.exists(site)) ? yield* secure(run, site, workspace, means) : undefined
    if (found?.kept !== undefined) return found.kept
    if (yield* isInUse(id, workspace)) return IN_USE
    if (means.dryRun) return undefined
    yield* workspaces.remove(site)
    if (run.workspace !== undefined)
      yield* workflows.transact(id, { source: "system", commands: [{ type: "cleaned", tree: found?.tree }] })
    return undefined
  },
  Effect.mapError((error): Refused | StoreFailed =>
    error._tag === "StoreFailed" ? error : new Refused({ message: error.message })
  )
)

export const cleanUpAfterCommit: Subscriber<CleanUpServices> = {
  name: "clean-up",
  types: ["workflow.completed"],
  handle: Effect.fnUntraced(function* ({ correlation_id: id }) {
    const run = yield* (yield* Workflows).get(id)
    // Any other run without a commit, such as a job, has its workspace as its result.
    if (run.workspace === undefined || (run.commit === undefined && run.plan.subject === undefined)) return
    const kept = yield* cleanUp(id)
    if (kept !== undefined) yield* Effect.logInfo(`The workspace of run ${id} is kept. ${kept}`)
  })
}
