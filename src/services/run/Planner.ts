import { Context, type Effect } from "effect"
import type { Refused, SandboxUnavailable } from "../../domain/errors.ts"
import type { Present } from "../../domain/run/commands.ts"
import type { Plan, StartRequest } from "../../domain/run/plan.ts"
import type { Run } from "../../domain/run/run.ts"
import type { Destination } from "../../domain/tracker/subject.ts"

/** Works out everything that a run needs, and refuses the run if any of it is missing. */
export class Planner extends Context.Service<
  Planner,
  {
    plan(request: StartRequest): Effect.Effect<Plan, Refused | SandboxUnavailable>
    /** The settings and the files as they are now, for a run that keeps its workflow and base. */
    refresh(run: Run, backend?: string): Effect.Effect<Present, Refused | SandboxUnavailable>
    /** Where a completed run's commit would go as a pull request. */
    pullRequest(run: Run): Effect.Effect<Destination | undefined, Refused>
    /** A run that carries on from a completed one's commit, on its branch. */
    followUp(run: Run, guidance: string): Effect.Effect<Plan, Refused | SandboxUnavailable>
  }
>()("rick/Planner") {}
