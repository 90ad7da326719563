/** What a node does before it works on a run that another node had. */
import { Effect, FileSystem } from "effect"
import { Refused, type StoreFailed } from "../../domain/errors.ts"
import type { Run } from "../../domain/run/run.ts"
import { Placement } from "../../services/run/Placement.ts"
import { Workflows } from "../../services/run/Workflows.ts"
import { Environment } from "../../services/system/Environment.ts"
import { quietSite } from "../../services/workspace/quietSite.ts"
import { type Site, Workspaces } from "../../services/workspace/Workspaces.ts"
import { keyedLock } from "../system/keyedLock.ts"
import { workspacePath } from "../../services/workspace/workspacePath.ts"

/** Each is refused with what this node lacks. */
export interface Arrival {
  /** Makes the run's repository and workspace this node's. */
  place(run: string): Effect.Effect<Run, Refused | StoreFailed>
  /** Makes the workspace of a placed run, if it is not there. Its setup may take minutes. */
  furnish(run: Run): Effect.Effect<void, Refused>
}

export const makeArrival = Effect.fnUntraced(function* (
  node: string
): Effect.fn.Return<Arrival, never, Workflows | Workspaces | Environment | FileSystem.FileSystem> {
  const workflows = yield* Workflows
  const workspaces = yield* Workspaces
  const placement = yield* Placement
  const fs = yield* FileSystem.FileSystem
  const { home } = yield* Environment
  const lock = keyedLock()

  const refusing = Effect.mapError(
    ({ message }: { readonly message: string }) =>
      new Refused({ message: `Node ${node} cannot make the run's workspace. ${message}` })
  )

  /** A workspace from an earlier stay is behind the run, and would be taken for someone's edits. */
  const clearAway = Effect.fnUntraced(function* (site: Site, { round, version }: Run) {
    if (!(yield* workspaces.exists(site))) return
    yield* workspaces.checkpoint(site, { id: "earlier-stay", attempt: version, round })
    yield* workspaces.remove(site)
  }, refusing)

  const place = Effect.fnUntraced(function* (id: string) {
    yield* lock.hold(id)
    const run = yield* workflows.get(id)
    const directory = run.plan.job?.work_dir
    if (directory !== undefined && !(yield* Effect.orElseSucceed(fs.exists(directory), () => false)))
      return yield* new Refused({ message: `Node ${node} has no directory ${directory}. Put the job's files there.` })
    const site = run.node === node ? undefined : quietSite(yield* placement.bring(run))
    if (site === undefined) return run
    yield* clearAway(site, run)
    const workspace = run.workspace && workspacePath(home, id, "work")
    return yield* workflows.transact(id, {
      source: "dispatcher",
      commands: [{ type: "place", node, repo: site.repo, workspace }]
    })
  }, Effect.scoped)

  const furnish: Arrival["furnish"] = (run) => {
    const site = quietSite(run)
    const tree = run.leftover ?? run.tree
    return site && tree && run.workspace ? refusing(workspaces.open(site, tree)) : Effect.void
  }

  return { place, furnish }
})
