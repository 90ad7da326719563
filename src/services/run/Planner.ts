import { Context, type Effect } from "effect"
import type { Refused, SandboxUnavailable } from "../../domain/errors.ts"
import type { Plan, StartRequest } from "../../domain/run/plan.ts"
import type { RunSettings } from "../../domain/settings/settings.ts"

/** Works out everything that a run needs, and refuses the run if any of it is missing. */
export class Planner extends Context.Service<
  Planner,
  {
    plan(request: StartRequest): Effect.Effect<Plan, Refused | SandboxUnavailable>
    /** The settings as they are now, for a run that keeps its workflow and base. */
    refresh(plan: Plan): Effect.Effect<RunSettings, Refused | SandboxUnavailable>
  }
>()("rick/Planner") {}
