/** Plans a run from the files and repositories on this machine. */
import { Effect, Layer } from "effect"
import { existsSync } from "node:fs"
import { redact } from "../../domain/capture/redact.ts"
import { Refused, type SandboxUnavailable } from "../../domain/errors.ts"
import { DEFAULT_DAG, MAX_PROMPT_LENGTH, type Plan, type StartRequest } from "../../domain/run/plan.ts"
import { IDENTITY } from "../../domain/settings/identity.ts"
import { isOn, matching } from "../../domain/settings/variables.ts"
import { layers, without } from "../../domain/workflow/graph.ts"
import { Catalog } from "../../services/run/Catalog.ts"
import { Handlers } from "../../services/run/Handlers.ts"
import { Planner } from "../../services/run/Planner.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Settings } from "../../services/system/Settings.ts"
import { Git } from "../../services/workspace/Git.ts"
import { findCheckout, pinBase } from "../workspace/repository.ts"

const GATE = "quality-gate"

const checkPrompt = (prompt: string): Effect.Effect<void, Refused> => {
  if (prompt.trim() === "") return new Refused({ message: "The prompt is empty. Say what the agents should do." })
  if (prompt.length <= MAX_PROMPT_LENGTH) return Effect.void
  return new Refused({
    message: `The prompt has ${prompt.length} characters, and the limit is ${MAX_PROMPT_LENGTH}. Commit the long part and name its file.`
  })
}

const make = Effect.gen(function* () {
  const environment = yield* Environment
  const settings = yield* Settings
  const catalog = yield* Catalog
  const handlers = yield* Handlers
  const git = yield* Git

  /** Reads the settings, and lets each step's handler check and complete them. */
  const prepare = Effect.fnUntraced(function* (
    draft: Omit<Plan, "settings">,
    project: string | undefined,
    path: string
  ): Effect.fn.Return<Plan, Refused | SandboxUnavailable> {
    const loaded = yield* settings.load(project, path)
    const personas: Record<string, string> = {}
    for (const { persona } of draft.workflow.steps) {
      if (persona !== undefined) personas[persona] = yield* catalog.persona(persona, project)
    }
    let plan: Plan = { ...draft, settings: { ...loaded, personas, backend: draft.backend ?? loaded.backend } }
    for (const step of layers(draft.workflow.steps).flat()) {
      const check = handlers.get(step.uses)?.prepare
      if (check) plan = yield* check(plan, step)
    }
    return plan
  })

  const plan = Effect.fnUntraced(function* (
    request: StartRequest
  ): Effect.fn.Return<Plan, Refused | SandboxUnavailable> {
    yield* checkPrompt(request.prompt)
    const variables = yield* settings.variables
    const place = request.repo ?? request.project
    const where = {
      cwd: request.project ?? environment.cwd,
      userHome: environment.userHome,
      reposPath: variables.RICK_REPOS_PATH
    }
    const located = place === undefined ? undefined : yield* Effect.result(findCheckout(git, place, where))
    if (located?._tag === "Failure" && request.repo !== undefined) return yield* located.failure
    const checkout = located?._tag === "Success" ? located.success : undefined

    const defined = yield* catalog.workflow(request.dag ?? DEFAULT_DAG, checkout?.path)
    if (checkout === undefined && defined.steps.some((step) => handlers.get(step.uses)?.needsRepo)) {
      return yield* located?._tag === "Failure"
        ? located.failure
        : new Refused({ message: `Workflow "${defined.id}" works on a repository. Name one with \`repo\`.` })
    }

    const prompt = redact(request.prompt)
    const skipsGate =
      (request.skip_gate || isOn(variables.RICK_DISABLE_QUALITY_GATE)) &&
      defined.steps.some((step) => step.uses === GATE)
    const { backend, branch, key, source, ticket } = request
    const draft = {
      prompt,
      workflow: skipsGate ? { ...defined, steps: without(defined.steps, (step) => step.uses === GATE) } : defined,
      repo: checkout && (yield* pinBase(git, checkout, request.base)),
      ticket,
      source: source && redact(source),
      identity: request.identity && matching(request.identity, IDENTITY),
      branch,
      backend,
      key,
      notes: [
        ...(prompt === request.prompt ? [] : ["A secret in the prompt was redacted, so the agents do not see it."]),
        ...(skipsGate ? ["RICK_DISABLE_QUALITY_GATE is set, so the project's checks are not run."] : [])
      ]
    }
    return yield* prepare(draft, checkout?.path, request.path ?? environment.variables.PATH ?? "")
  })

  return Planner.of({
    plan,
    // A run outlives the linked worktree that it was started from, and then keeps the settings that it has.
    refresh: (pinned) =>
      pinned.repo && !existsSync(pinned.repo.path)
        ? Effect.succeed(pinned.settings)
        : Effect.map(prepare(pinned, pinned.repo?.path, pinned.settings.path), (fresh) => fresh.settings)
  })
})

export const layer: Layer.Layer<Planner, never, Environment | Settings | Catalog | Handlers | Git> = Layer.effect(
  Planner,
  make
)
