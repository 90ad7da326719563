/** What a run has changed. */
import { Effect } from "effect"
import { existsSync } from "node:fs"
import { diffArguments, type Revisions } from "../../domain/api/runs.ts"
import { asRefused, Refused, type RickError } from "../../domain/errors.ts"
import { checkpointRef } from "../../domain/workspace/commit.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { Placement } from "../../services/run/Placement.ts"
import { Workflows } from "../../services/run/Workflows.ts"
import type { Operations } from "../../services/system/Api.ts"
import { Git } from "../../services/workspace/Git.ts"
import { resolveRun } from "./lookUp.ts"

const LARGEST_DIFF = 4_000_000

export const diffOperations: Effect.Effect<
  Pick<Operations, "revisions" | "diff">,
  never,
  Workflows | EventStore | Git
> = Effect.gen(function* () {
  const workflows = yield* Workflows
  const store = yield* EventStore
  const git = yield* Git
  const placement = yield* Placement

  const revisions = Effect.fnUntraced(function* (prefix: string): Effect.fn.Return<Revisions | null, RickError> {
    const {
      id,
      plan: { repo },
      steps,
      tree
    } = yield* placement.bring(yield* workflows.get(yield* resolveRun(store, prefix)))
    if (repo === undefined || tree === undefined) return null
    if (!existsSync(repo.git_dir))
      return yield* new Refused({
        message: `The run's repository is no longer at ${repo.path}. Move it back, or use git where it is now.`
      })
    // A step that was cut short has left a checkpoint that is newer than the run's tree.
    const cutShort = steps.find(
      (step) => step.role === "edit" && step.attempt > 0 && step.verdict === undefined && step.status !== "passed"
    )
    const to =
      cutShort === undefined
        ? tree
        : yield* Effect.orElseSucceed(
            git(repo.git_dir, ["rev-parse", "--verify", checkpointRef(id, cutShort)]),
            () => tree
          )
    return { git_dir: repo.git_dir, from: repo.base, to }
  })

  const diff = Effect.fnUntraced(function* (prefix: string, stat: boolean): Effect.fn.Return<string, RickError> {
    const found = yield* revisions(prefix)
    if (found === null) return ""
    const text = yield* Effect.mapError(git(found.git_dir, diffArguments(found, stat)), asRefused)
    return text.length <= LARGEST_DIFF
      ? text
      : yield* new Refused({ message: "The diff is too large to send as JSON. Use `rick diff` without --json." })
  })

  return { revisions: ({ id }) => revisions(id), diff: ({ id, stat }) => diff(id, stat) }
})
