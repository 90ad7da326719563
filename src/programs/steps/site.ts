/** The repository and workspace of a step's run. */
import { Effect, Schema } from "effect"
import type { StoreFailed } from "../../domain/errors.ts"
import { putAsideKey } from "../../domain/run/putAside.ts"
import { checkpointRef } from "../../domain/workspace/commit.ts"
import { type StepContext, StepFailed } from "../../services/run/Handlers.ts"
import { type SetupFailed, type Site, type WorkspaceFailed, Workspaces } from "../../services/workspace/Workspaces.ts"

export interface Workplace extends Site {
  readonly workspace: string
  readonly tree: string
}

export const siteOf = (context: StepContext): Effect.Effect<Site, StepFailed> => {
  const { id, plan } = context.run
  if (plan.repo === undefined) return new StepFailed({ message: "This run has no repository. Start it with one." })
  const log = (text: string): Effect.Effect<void> =>
    Effect.andThen(context.log(text), context.progress({ doing: text }))
  return Effect.succeed({ run: id, repo: plan.repo, settings: plan.settings, log })
}

export const workplaceOf = Effect.fnUntraced(function* (
  context: StepContext
): Effect.fn.Return<Workplace, StepFailed | StoreFailed | WorkspaceFailed | SetupFailed, Workspaces> {
  const site = yield* siteOf(context)
  const { tree, workspace } = context.run
  if (workspace === undefined || tree === undefined) {
    return yield* new StepFailed({ message: "This run has no workspace. Put a `workspace` step before this one." })
  }
  const workspaces = yield* Workspaces
  yield* workspaces.open(site, context.run.leftover ?? tree)
  const { rewound } = context.run
  if (rewound !== undefined) {
    // What is put aside is checkpointed first, so going back loses nothing.
    const step = { id: `before-retry-${rewound}`, attempt: context.step.attempt, round: context.run.round }
    const putBack = Effect.tap(workspaces.checkpoint(site, step), () => workspaces.restore(site, tree))
    yield* context.once(putAsideKey(rewound), {
      result: Schema.Union([Schema.String, Schema.Boolean]),
      find: Effect.succeed(undefined),
      act: Effect.map(putBack, (found) => found !== tree && checkpointRef(site.run, step))
    })
  }
  return { ...site, workspace, tree }
})
