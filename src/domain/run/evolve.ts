/** How each event changes a run. Replaying a run's events through `evolve` gives its state exactly. */
import { noUsage } from "../agent/usage.ts"
import { attached, heard } from "../external/attach.ts"
import { afterVerdict, isStanding } from "../review/ledger.ts"
import type { Step } from "../workflow/definition.ts"
import { guardCommit } from "../workflow/graph.ts"
import { NO_SPEND } from "./budget.ts"
import type { RunEvent } from "./events.ts"
import { type Change, changeForStep, changeSteps } from "./evolveStep.ts"
import type { Plan } from "./plan.ts"
import { maxIterations, type Run, type StepState, stepOf } from "./run.ts"

const pending = (step: Step, depth: number): StepState => ({
  ...step,
  status: "pending",
  attempt: 0,
  round: 0,
  failures: 0,
  waits: 0,
  depth,
  owesWork: true,
  approved: false,
  usage: noUsage
})

/** A run before its first event. */
export const blank = (id: string, plan: Plan, now: string): Run => ({
  id,
  version: 0,
  plan,
  status: "queued",
  steps: plan.workflow.steps.map((step) => pending(step, 0)),
  round: 1,
  granted: 0,
  feedback: [],
  findings: [],
  overrides: [],
  spend: NO_SPEND,
  resets: new Map(),
  dispatched: false,
  guidance: [],
  enrichments: [],
  handlers: [],
  due: [],
  fired: new Map(),
  effects: new Map(),
  denied: [],
  commands: [],
  created_at: now,
  updated_at: now
})

const voided: Partial<StepState> = {
  status: "pending",
  failures: 0,
  waits: 0,
  approved: false,
  input: undefined,
  intention: undefined,
  waived: undefined,
  summary: undefined,
  wait: undefined,
  verdict: undefined,
  conversation: undefined
}

const carryOn = (run: Run): Change => ({
  status: run.steps.some((step) => step.attempt > 0) ? "running" : "queued",
  reason: undefined,
  pause: undefined,
  // Whoever continues a run that stopped on its failures has seen them, so they do not stop it again.
  excused: run.pause === "stuck" || run.steps.some(({ status }) => status === "rejected") ? run.round : run.excused,
  // A person may have added quota, so every backend is tried afresh.
  resets: new Map()
})

/** A person has answered the feedback in an idle editor's place. */
const unstick = (step: StepState): StepState =>
  step.role === "edit" && step.status === "rejected" ? { ...step, status: "passed", verdict: undefined } : step

const changeFor = (run: Run, event: RunEvent): Change => {
  switch (event.type) {
    case "workflow.requested":
    case "workflow.stalled":
    case "handler.emitted":
      return {}
    case "workflow.started":
      return { status: "running" }
    case "workflow.paused":
      return { status: "paused", pause: event.payload.kind, reason: event.payload.reason }
    case "workflow.resumed":
      return carryOn(run)
    case "workflow.retried":
      return {
        ...carryOn(run),
        steps: run.steps.map((step) =>
          step.status === "failed" || step.status === "waiting" ? { ...step, ...voided, input: step.input } : step
        ),
        plan: { ...run.plan, backend: event.payload.backend ?? run.plan.backend },
        cleaned: false
      }
    case "workflow.completed":
      return { status: "completed", pause: undefined, reason: undefined }
    case "workflow.failed":
      return { status: "failed", pause: undefined, reason: event.payload.reason }
    case "workflow.cancelled":
      return { status: "cancelled", pause: undefined, reason: event.payload.reason }
    case "settings.changed":
      return { plan: { ...run.plan, settings: event.payload.settings } }
    case "round.granted":
      return { granted: run.granted + Math.max(1, run.round - maxIterations(run)) }
    case "budget.granted":
      return { spend: NO_SPEND }
    case "steps.added": {
      const { before, depth, steps } = event.payload
      const ids = steps.map((step) => step.id)
      const held = run.steps.map((step) =>
        before.includes(step.id) ? { ...step, after: [...step.after, ...ids] } : step
      )
      return { steps: guardCommit([...held, ...steps.map((step) => pending(step, depth))]) }
    }

    case "steps.skipped":
      return changeSteps(run, event.payload.steps, () => ({ status: "skipped", summary: event.payload.reason }))

    case "workflow.placed": {
      const { node, repo, workspace } = event.payload
      // An agent's conversation stays on the host that had it.
      const steps = run.steps.map((step) => ({ ...step, conversation: undefined }))
      return { node, workspace, steps, plan: { ...run.plan, repo } }
    }
    case "workspace.ready":
      return { workspace: event.payload.path, tree: event.payload.tree }
    case "workspace.edited":
      return { tree: event.payload.tree, edited: run.round, leftover: undefined }
    case "workspace.adopted": {
      const steps = changeSteps(run, event.payload.voided, () => voided).steps.map(unstick)
      return { steps, tree: event.payload.tree, round: run.round + 1, leftover: undefined }
    }
    case "workspace.rewound": {
      const { tree } = event.payload
      const steps = changeSteps(run, event.payload.voided, (step) => ({
        ...voided,
        owesWork: step.owesWork || tree !== undefined
      }))
      const round = run.round + 1
      return {
        ...steps,
        ...(tree !== undefined && { tree, rewound: event.version, leftover: undefined }),
        round,
        excused: round
      }
    }
    case "workspace.removed":
      return { cleaned: true, leftover: event.payload.tree ?? run.leftover }
    case "verdict.rendered":
      return {
        ...changeSteps(run, [event.payload.persona], () => ({
          verdict: event.payload,
          judged: event.payload.tree ?? undefined
        })),
        findings: afterVerdict(run.findings, event.payload)
      }
    case "finding.disputed": {
      const { id, reason } = event.payload
      return {
        findings: run.findings.map((each) => (each.id === id ? { ...each, state: "disputed", dispute: reason } : each))
      }
    }
    case "review.overridden": {
      const { personas, reason, tree } = event.payload
      return {
        steps: changeSteps(run, personas, () => voided).steps.map(unstick),
        overrides: [...run.overrides, ...personas.map((persona) => ({ persona, reason, tree }))]
      }
    }
    case "review.waived": {
      const { persona, reason } = event.payload
      return {
        ...changeSteps(run, [persona], () => ({
          status: "passed",
          waived: reason,
          summary: `Waived: ${reason}`,
          wait: undefined
        })),
        findings: run.findings.map((each) =>
          each.persona === persona && isStanding(each) ? { ...each, state: "waived" } : each
        )
      }
    }
    case "feedback.generated": {
      const { failures, round, targets } = event.payload
      // Whoever granted this round may have mended a check or a hook, and then the same files deserve another try.
      const objections = [...run.feedback, ...failures].filter(
        ({ persona, tree }) => tree === run.tree && stepOf(run, persona)?.role !== "edit"
      )
      const mayBeMended =
        (run.granted > 0 || run.excused === run.round) &&
        objections.length > 0 &&
        objections.every(({ persona }) => stepOf(run, persona)?.persona === undefined)
      return {
        ...changeSteps(run, event.payload.voided, (step) => ({
          ...voided,
          owesWork: step.owesWork || (targets.includes(step.id) && !mayBeMended)
        })),
        round,
        feedback: [...run.feedback, ...failures]
      }
    }
    case "commit.created":
      return { commit: { branch: event.payload.branch, commit: event.payload.commit } }

    case "publish.requested":
      return { plan: { ...run.plan, destination: event.payload.destination }, cleaned: false }
    case "base.moved": {
      const { destination, repo: old } = run.plan
      const { repo, seen = destination?.seen, tree } = event.payload
      // Going back to files from before the move would make a commit that undoes what the remote brought.
      const moved = (input: string): string =>
        input === old?.base_tree && repo.merges === undefined ? repo.base_tree : tree
      return {
        plan: { ...run.plan, repo, destination: destination && { ...destination, seen } },
        steps: run.steps.map((step) => ({ ...step, input: step.input && moved(step.input) })),
        tree,
        leftover: undefined,
        commit: undefined,
        superseded: run.commit
      }
    }
    case "commit.published":
      return { published: event.payload }

    case "handler.attached":
      return attached(run, event.payload)
    case "context.enrichment": {
      const { kind, source } = event.payload
      return {
        enrichments: [...run.enrichments.filter((old) => old.kind !== kind || old.source !== source), event.payload]
      }
    }

    case "operator.guidance":
      return { guidance: [...run.guidance, event.payload] }
    default:
      return changeForStep(run, event)
  }
}

const advance = (run: Run, event: RunEvent): Run => ({
  ...run,
  ...changeFor(run, event),
  version: event.version,
  updated_at: event.timestamp,
  stalled: event.type === "workflow.stalled" ? event.payload.reason : undefined,
  dispatched: event.source === "dispatcher" || (event.source !== "operator" && run.dispatched),
  commands:
    event.source === "operator" && run.commands.at(-1) !== event.causation_id
      ? [...run.commands, event.causation_id]
      : run.commands
})

export const evolve = (run: Run, event: RunEvent): Run =>
  run.handlers.length === 0 ? advance(run, event) : heard(advance(run, event), event)

/** The run that a whole stream describes, or nothing for an empty stream. */
export const replay = (events: ReadonlyArray<RunEvent>): Run | undefined => {
  const [first] = events
  if (first?.type !== "workflow.requested") return undefined
  return events.reduce(evolve, blank(first.correlation_id, first.payload, first.timestamp))
}
