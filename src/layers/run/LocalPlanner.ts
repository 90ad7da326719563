/** Plans a run from the files and repositories on this machine. */
import { Effect, Layer, Result } from "effect"
import { existsSync } from "node:fs"
import { redact } from "../../domain/capture/redact.ts"
import { Refused, type SandboxUnavailable } from "../../domain/errors.ts"
import { DEFAULT_DAG, MAX_PROMPT_LENGTH, type Plan, type StartRequest } from "../../domain/run/plan.ts"
import { mayAdopt } from "../../domain/run/revisit.ts"
import type { Run } from "../../domain/run/run.ts"
import { IDENTITY } from "../../domain/settings/identity.ts"
import { isOn, matching } from "../../domain/settings/variables.ts"
import { clip } from "../../domain/text.ts"
import { layers, without } from "../../domain/workflow/graph.ts"
import { BARE_WORKSPACE, jobWorkflow } from "../../domain/workflow/jobs.ts"
import { resolveWorkflow } from "../../domain/workflow/resolve.ts"
import { Catalog } from "../../services/run/Catalog.ts"
import { Handlers } from "../../services/run/Handlers.ts"
import { Planner } from "../../services/run/Planner.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Settings } from "../../services/system/Settings.ts"
import { Git } from "../../services/workspace/Git.ts"
import { Workspaces } from "../../services/workspace/Workspaces.ts"
import { describeJob } from "./jobRequest.ts"
import { findCheckout, pinBase } from "../workspace/repository.ts"

const GATE = "quality-gate"
const NO_GATE = "RICK_DISABLE_QUALITY_GATE is set, so the project's checks are not run."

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
  const workspaces = yield* Workspaces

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

  const plan = Effect.fnUntraced(function* (
    request: StartRequest
  ): Effect.fn.Return<Plan, Refused | SandboxUnavailable> {
    yield* checkPrompt(request.prompt)
    const variables = yield* settings.variables
    const place = request.repo ?? request.job?.work_dir ?? request.project
    const where = {
      cwd: request.project ?? environment.cwd,
      userHome: environment.userHome,
      reposPath: variables.RICK_REPOS_PATH
    }
    const located = place === undefined ? undefined : yield* Effect.result(findCheckout(git, place, where))
    if (located?._tag === "Failure" && request.repo !== undefined) return yield* located.failure
    const checkout = located?._tag === "Success" ? located.success : undefined

    const made = request.job ? jobWorkflow(request.job) : request.dag === BARE_WORKSPACE.id ? BARE_WORKSPACE : undefined
    const defined = yield* made
      ? Effect.fromResult(Result.mapError(resolveWorkflow(made, handlers), ({ message }) => new Refused({ message })))
      : catalog.workflow(request.dag ?? DEFAULT_DAG, checkout?.path)
    const { job, text } = request.job
      ? yield* describeJob(request.job, request.prompt, where.cwd)
      : { job: undefined, text: request.prompt }
    const needsRepo = defined.steps.some((step) => handlers.get(step.uses)?.needsRepo)
    if (checkout === undefined && needsRepo) {
      return yield* located?._tag === "Failure"
        ? located.failure
        : new Refused({ message: `Workflow "${defined.id}" works on a repository. Name one with \`repo\`.` })
    }

    const prompt = redact(text)
    const skipsGate =
      (request.skip_gate || isOn(variables.RICK_DISABLE_QUALITY_GATE)) &&
      defined.steps.some((step) => step.uses === GATE)
    const { backend, branch, key, source, ticket } = request
    const draft = {
      prompt,
      workflow: skipsGate ? { ...defined, steps: without(defined.steps, (step) => step.uses === GATE) } : defined,
      repo:
        checkout &&
        (yield* Effect.catchIf(
          pinBase(git, checkout, request.base),
          () => !needsRepo,
          () => Effect.succeed(undefined)
        )),
      job,
      ticket,
      source: source && redact(source),
      identity: request.identity && matching(request.identity, IDENTITY),
      branch,
      backend,
      key,
      notes: [
        ...(prompt === text ? [] : ["A secret in the prompt was redacted, so the agents do not see it."]),
        ...(skipsGate ? [NO_GATE] : [])
      ]
    }
    return yield* prepare(draft, checkout?.path, request.path ?? environment.variables.PATH ?? "")
  })

  // A run outlives the linked worktree that it was started from, and then keeps the settings that it has.
  const again = (pinned: Plan): Effect.Effect<Plan, Refused | SandboxUnavailable> =>
    pinned.repo && !existsSync(pinned.repo.path)
      ? Effect.succeed(pinned)
      : prepare(pinned, pinned.repo?.path, pinned.settings.path)

  const refresh = Effect.fnUntraced(function* (run: Run, backend?: string) {
    const { repo, settings } = yield* again({ ...run.plan, backend: backend ?? run.plan.backend })
    if (repo === undefined || run.workspace === undefined || !existsSync(run.workspace) || !mayAdopt(run))
      return { settings }
    const found = workspaces.checkpoint(
      { run: run.id, repo, settings, log: () => Effect.void },
      { id: "by-hand", attempt: run.version, round: run.round }
    )
    return { settings, tree: yield* Effect.mapError(found, ({ message }) => new Refused({ message })) }
  })

  const followUp = Effect.fnUntraced(function* (
    { commit, guidance: standing, id, plan: earlier }: Run,
    guidance: string
  ) {
    if (commit === undefined || earlier.repo === undefined)
      return yield* new Refused({ message: "The run made no commit to follow up. Start a new one with `rick run`." })
    yield* checkPrompt(guidance)
    // The branch may have moved on since, by an earlier follow-up or by hand, or have been deleted.
    const { repo: checkout } = earlier
    const repo = yield* Effect.firstSuccessOf(
      [`refs/heads/${commit.branch}`, commit.commit].map((ref) => pinBase(git, checkout, ref))
    )
    const task = [earlier.prompt, ...standing.map(({ content }) => content)]
      .map((text) => clip(text, 20_000))
      .join("\n\n")
    const prompt = `${redact(guidance).trim()}\n\nThis follows up a task that is done and committed:\n\n${task}`
    const hadGate = !earlier.notes.includes(NO_GATE)
    const keepsGraph = hadGate || isOn((yield* settings.variables).RICK_DISABLE_QUALITY_GATE)
    return yield* again({
      ...earlier,
      prompt,
      repo,
      branch: commit.branch,
      follows: id,
      key: undefined,
      workflow: keepsGraph ? earlier.workflow : yield* catalog.workflow(earlier.workflow.id, repo.path),
      notes: keepsGraph && !hadGate ? [NO_GATE] : []
    })
  })

  return Planner.of({ plan, refresh, followUp })
})

export const layer: Layer.Layer<Planner, never, Environment | Settings | Catalog | Handlers | Git | Workspaces> =
  Layer.effect(Planner, make)
