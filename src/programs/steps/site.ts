/** The repository and workspace of a step's run. */
import { Effect } from "effect"
import { type StepContext, StepFailed } from "../../services/run/Handlers.ts"
import type { Site } from "../../services/workspace/Workspaces.ts"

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

export const workplaceOf = (context: StepContext): Effect.Effect<Workplace, StepFailed> =>
  Effect.flatMap(siteOf(context), (site) => {
    const { tree, workspace } = context.run
    return workspace === undefined || tree === undefined
      ? new StepFailed({ message: "This run has no workspace. Put a `workspace` step before this one." })
      : Effect.succeed({ ...site, workspace, tree })
  })
