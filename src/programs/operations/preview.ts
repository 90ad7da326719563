/** The dry run: plans a run exactly as a start does, and describes the plan instead of storing it. */
import { Effect } from "effect"
import { promptFor } from "../../domain/agent/prompt.ts"
import type { Preview } from "../../domain/api/preview.ts"
import { redact } from "../../domain/capture/redact.ts"
import { request as requestRun } from "../../domain/run/decide.ts"
import type { Run, StepState } from "../../domain/run/run.ts"
import { backendOf } from "../../domain/settings/settings.ts"
import { upstream } from "../../domain/workflow/graph.ts"
import { Planner } from "../../services/run/Planner.ts"
import type { Operations } from "../../services/system/Api.ts"
import { isoNow } from "../../services/system/now.ts"
import { qualityGate } from "../steps/checks.ts"
import { commandsFor, developer } from "../steps/developer.ts"
import { job } from "../steps/job.ts"
import { persona, qa, reviewer } from "../steps/judge.ts"
import { workspace } from "../steps/workspace.ts"

/** Any other handler decides only as it runs what else to show its agent, and how it is to answer. */
const FORESEEABLE = new Set([developer, job, persona, qa, reviewer].map(({ name }) => name))
const UNFORESEEN = "<the step's own material, and the form of its answer>"

const CHANGE = { stat: "<the changed files>", patch: "<the diff>", sensitive: [], ignored: [] }

const firstPrompt = (run: Run, step: StepState, role: string): string => {
  const earlier = upstream(run.steps, step.id)
  const before = run.steps.filter(({ id }) => earlier.has(id))
  const edits = step.role === "edit" || run.plan.job?.access === "edit"
  return promptFor({
    persona: run.plan.settings.personas[role] ?? "",
    run,
    step,
    inputs: before
      .filter(({ uses }) => uses !== workspace.name)
      .map((each) => ({ step: each, text: `<what ${each.id} hands on>` })),
    commands: edits && !step.hint ? commandsFor(run.plan.settings) : [],
    change: step.role === "judge" && before.some(({ uses }) => uses === workspace.name) ? CHANGE : undefined,
    format: FORESEEABLE.has(step.uses) ? undefined : UNFORESEEN
  })
}

const previewOf = (run: Run): Preview => {
  const { destination, notes, repo, settings, subject, workflow } = run.plan
  const has = (handler: string): boolean => run.steps.some(({ uses }) => uses === handler)
  const checks = [
    ...Object.entries((has(qualityGate.name) && settings.checks) || {}),
    ...run.steps.flatMap(({ id, run: command }) => (command === undefined ? [] : [[id, command] as const]))
  ]
  const agentOf = (step: StepState, role: string): Preview["agents"][number] => ({
    step: step.id,
    backend: backendOf(settings, step.id) ?? null,
    model: settings.steps[step.id]?.model ?? null,
    prompt: redact(firstPrompt(run, step, role))
  })
  return {
    workflow: { ...workflow, max_iterations: workflow.max_iterations ?? settings.max_iterations },
    repo: repo?.path ?? null,
    base: repo?.base ?? null,
    subject: subject?.url ?? null,
    setup: (has(workspace.name) && settings.setup && redact(settings.setup)) || null,
    checks: Object.fromEntries(checks.map(([name, command]) => [name, redact(command)])),
    sandbox: settings.sandbox,
    publish: destination ?? null,
    fallback: settings.fallback,
    agents: run.steps.flatMap((step) => (step.persona === undefined ? [] : [agentOf(step, step.persona)])),
    notes
  }
}

export const previewOperations: Effect.Effect<Pick<Operations, "preview">, never, Planner> = Effect.map(
  Planner,
  (planner) => ({
    preview: Effect.fnUntraced(function* ({ request }) {
      const cause = { id: "dry-run", source: "operator", now: yield* isoNow } as const
      return previewOf(requestRun(cause.id, yield* planner.plan(request), cause).run)
    })
  })
)
