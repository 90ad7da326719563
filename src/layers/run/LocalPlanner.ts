/** Plans a run from the files and repositories on this machine. */
import { Effect, Layer } from "effect"
import { existsSync } from "node:fs"
import { asRefused, Refused, type SandboxUnavailable } from "../../domain/errors.ts"
import { erasedRefusal, isErased } from "../../domain/run/erase.ts"
import type { Plan, StartRequest } from "../../domain/run/plan.ts"
import { mayAdopt } from "../../domain/run/revisit.ts"
import type { Run } from "../../domain/run/run.ts"
import type { RunSettings } from "../../domain/settings/settings.ts"
import { layers } from "../../domain/workflow/graph.ts"
import { Catalog } from "../../services/run/Catalog.ts"
import { Handlers } from "../../services/run/Handlers.ts"
import { Planner } from "../../services/run/Planner.ts"
import { Settings } from "../../services/system/Settings.ts"
import { quietSite } from "../../services/workspace/quietSite.ts"
import { Workspaces } from "../../services/workspace/Workspaces.ts"
import { mainRemote, newBranch } from "./destination.ts"
import { draftPlan } from "./draftPlan.ts"
import { draftFollowUp } from "./followUp.ts"

type DraftServices = Effect.Services<ReturnType<typeof draftPlan | typeof draftFollowUp>>

const make = Effect.gen(function* () {
  const settings = yield* Settings
  const catalog = yield* Catalog
  const handlers = yield* Handlers
  const workspaces = yield* Workspaces

  const services = yield* Effect.context<DraftServices>()

  const refusing = <A>(
    effect: Effect.Effect<A, { readonly message: string }, DraftServices>
  ): Effect.Effect<A, Refused> => Effect.provideContext(Effect.mapError(effect, asRefused), services)

  /** Lets each step's handler check and complete the settings. */
  const prepare = Effect.fnUntraced(function* (
    draft: Omit<Plan, "settings">,
    project: string | undefined,
    loaded: RunSettings
  ): Effect.fn.Return<Plan, Refused | SandboxUnavailable> {
    const personas: Record<string, string> = {}
    for (const { persona } of draft.workflow.steps) {
      if (persona !== undefined) personas[persona] = yield* catalog.persona(persona, project)
    }
    let plan: Plan = {
      ...draft,
      settings: {
        ...loaded,
        personas,
        steps: draft.job?.model ? { ...loaded.steps, job: { model: draft.job.model } } : loaded.steps,
        backend: draft.backend ?? loaded.backend
      }
    }
    for (const step of layers(draft.workflow.steps).flat()) {
      const check = handlers.get(step.uses)?.prepare
      if (check) plan = yield* check(plan, step)
    }
    return plan
  })

  const preflight = Effect.fnUntraced(function* (prepared: Plan): Effect.fn.Return<Plan, Refused> {
    for (const step of prepared.workflow.steps) {
      const check = handlers.get(step.uses)?.preflight
      if (check) yield* refusing(check(prepared, step))
    }
    return prepared
  })

  const plan = Effect.fnUntraced(function* (
    request: StartRequest
  ): Effect.fn.Return<Plan, Refused | SandboxUnavailable> {
    const { draft, loaded, project } = yield* refusing(draftPlan(request))
    return yield* preflight(yield* prepare(draft, project, loaded))
  })

  // A run outlives the linked worktree that it was started from, and then keeps the settings that it has.
  const again = (pinned: Plan): Effect.Effect<Plan, Refused | SandboxUnavailable> =>
    pinned.repo && !existsSync(pinned.repo.path)
      ? Effect.succeed(pinned)
      : Effect.flatMap(settings.load(pinned.repo?.path, pinned.settings.path), (loaded) =>
          prepare(pinned, pinned.repo?.path, loaded)
        )

  const refresh = Effect.fnUntraced(function* (run: Run, backend?: string) {
    const plan = yield* again({ ...run.plan, backend: backend ?? run.plan.backend })
    const { settings } = plan
    const site = quietSite({ id: run.id, plan })
    if (site === undefined || run.workspace === undefined || !existsSync(run.workspace) || !mayAdopt(run))
      return { settings }
    // The files that a clean-up has deleted so far, now or before a crash, are not a person's edits.
    const isWhole = Effect.mapError(workspaces.exists(site), asRefused)
    if (!(yield* isWhole)) return { settings }
    const found = workspaces.checkpoint(site, { id: "by-hand", attempt: run.version, round: run.round })
    const tree = yield* Effect.mapError(found, asRefused)
    return (yield* isWhole) ? { settings, tree } : { settings }
  })

  const followUp = Effect.fnUntraced(function* (run: Run, guidance: string) {
    if (isErased(run)) return yield* new Refused({ message: erasedRefusal(run) })
    return yield* preflight(yield* again(yield* refusing(draftFollowUp(run, guidance))))
  })

  const pullRequest = Effect.fnUntraced(function* ({ plan: { destination, repo, subject, base_ref }, published }: Run) {
    if (repo === undefined) return undefined
    const remote = yield* mainRemote(repo)
    const github = subject?.kind === "issue" ? subject.repo : undefined
    const found = yield* newBranch(repo, { publish: "pr", from: destination?.base.branch ?? base_ref, remote, github })
    return found && { ...found, branch: found.remote === destination?.remote ? published?.branch : undefined }
  }, refusing)

  return Planner.of({ plan, refresh, followUp, pullRequest })
})

export const layer: Layer.Layer<Planner, never, DraftServices | Workspaces> = Layer.effect(Planner, make)
