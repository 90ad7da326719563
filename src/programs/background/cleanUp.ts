/** Removes finished workspaces, and never work that exists nowhere else. */
import { Effect, FileSystem } from "effect"
import { Refused, type StoreFailed } from "../../domain/errors.ts"
import { isOver } from "../../domain/run/run.ts"
import { Dispatcher } from "../../services/run/Dispatcher.ts"
import type { Subscriber } from "../../services/run/Subscribers.ts"
import { Workflows } from "../../services/run/Workflows.ts"
import { Git } from "../../services/workspace/Git.ts"
import { Workspaces } from "../../services/workspace/Workspaces.ts"

export type CleanUpServices = Workflows | Dispatcher | Workspaces | Git | FileSystem.FileSystem

/** Returns why the workspace was kept, if it was. With `force`, uncommitted work is checkpointed instead. */
export const cleanUp = Effect.fnUntraced(
  function* (id: string, force = false) {
    const workflows = yield* Workflows
    const workspaces = yield* Workspaces
    const dispatcher = yield* Dispatcher
    const git = yield* Git
    const run = yield* workflows.get(id)
    const { repo, settings } = run.plan
    if (repo === undefined || run.workspace === undefined || run.cleaned) return undefined
    if (!isOver(run) || run.steps.some((step) => dispatcher.activity(id, step.id))) return "The run is still live."

    const site = { run: id, repo, settings, log: (): Effect.Effect<void> => Effect.void }
    if (yield* (yield* FileSystem.FileSystem).exists(run.workspace)) {
      const tree = yield* workspaces.snapshot(site)
      const { unsaved } = yield* workspaces.leftOut(site)
      if (unsaved.length > 0) return `It holds files that git cannot keep: ${unsaved.slice(0, 5).join(", ")}.`
      // Commits made by hand on no branch would go with the worktree.
      const [head, headTree] = (yield* git(run.workspace, ["rev-parse", "HEAD", "HEAD^{tree}"])).split("\n")
      const isHeadKept =
        head === repo.base ||
        head === run.commit?.commit ||
        (yield* git(repo.git_dir, ["for-each-ref", "--count=1", `--contains=${head}`])) !== ""
      const isKept = tree === headTree && isHeadKept
      if (!isKept && !force)
        return "It holds work that is on no branch. With force, that is kept under refs/rick/ and the workspace goes."
      if (!isKept) yield* workspaces.checkpoint(site, { id: "clean-up", attempt: run.version, round: run.round })
      if (!isHeadKept) yield* git(repo.git_dir, ["update-ref", `refs/rick/${id}/head-${run.version}`, head ?? ""])
    }
    if (!isOver(yield* workflows.get(id))) return "The run is live again."
    yield* workspaces.remove(site)
    yield* workflows.transact(id, { source: "system", commands: [{ type: "cleaned" }] })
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
    const dispatcher = yield* Dispatcher
    if (run.commit === undefined) return
    // The dispatcher lets go of the last step just after it has stored the run's end.
    while (run.steps.some((step) => dispatcher.activity(id, step.id))) yield* Effect.sleep("10 millis")
    const kept = yield* cleanUp(id)
    if (kept !== undefined) yield* Effect.logInfo(`The workspace of run ${id} is kept. ${kept}`)
  })
}
