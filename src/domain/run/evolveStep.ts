/** How the events of one step's attempts change a run: their starts and ends, what they spend and do, and their hints. */
import { addUsage } from "../agent/usage.ts"
import { addSpend } from "./budget.ts"
import type { RunEvent } from "./events.ts"
import { type Run, type StepState, stepOf } from "./run.ts"

type StepEvent = Extract<RunEvent, { type: `${"persona" | "ai" | "effect" | "hint"}.${string}` }>

export type Change = Partial<Run>

export const changeSteps = (
  run: Run,
  ids: ReadonlyArray<string>,
  change: (step: StepState) => Partial<StepState>
): Pick<Run, "steps"> => ({
  steps: run.steps.map((step) => (ids.includes(step.id) ? { ...step, ...change(step) } : step))
})

export const changeForStep = (run: Run, event: StepEvent): Change => {
  const ended_at = event.timestamp
  switch (event.type) {
    case "persona.started": {
      const { attempt, backend, persona, round } = event.payload
      return changeSteps(run, [persona], (step) => ({
        started_at: event.timestamp,
        ended_at: undefined,
        summary: undefined,
        wait: undefined,
        status: "running",
        attempt,
        round,
        backend,
        verdict: undefined,
        input: run.tree,
        conversation: backend === step.backend ? step.conversation : undefined
      }))
    }
    case "persona.hinted":
      return changeSteps(run, [event.payload.persona], () => ({
        status: "pending",
        failures: 0,
        waits: 0,
        conversation: undefined,
        ended_at
      }))
    case "persona.completed":
      return {
        ...changeSteps(run, [event.payload.persona], (step) => ({
          status: step.verdict?.verdict === "fail" ? "rejected" : "passed",
          summary: event.payload.summary,
          owesWork: false,
          failures: 0,
          waits: 0,
          conversation: undefined,
          ended_at
        })),
        rewound: stepOf(run, event.payload.persona)?.role === "edit" ? undefined : run.rewound
      }
    case "persona.failed": {
      const { error, persona, retry_at } = event.payload
      return changeSteps(run, [persona], (step) =>
        retry_at === undefined
          ? { status: step.optional ? "skipped" : "failed", summary: error, ended_at }
          : { status: "waiting", wait: { reason: error, until: retry_at }, failures: step.failures + 1, ended_at }
      )
    }
    case "persona.interrupted":
      return changeSteps(run, [event.payload.persona], () => ({ status: "pending", waits: 0, ended_at }))
    case "persona.waiting": {
      const { backend, persona, reason, until } = event.payload
      return {
        ...changeSteps(run, [persona], (step) => ({
          status: "waiting",
          wait: { reason, until, backend },
          waits: step.waits + 1,
          ended_at
        })),
        resets: backend === undefined ? run.resets : new Map(run.resets).set(backend, until)
      }
    }

    case "ai.conversation.opened":
      return changeSteps(run, [event.payload.persona], () => ({ conversation: event.payload.conversation }))
    case "ai.response.received":
      return {
        ...changeSteps(run, [event.payload.persona], (step) => ({ usage: addUsage(step.usage, event.payload.usage) })),
        spend: addSpend(run.spend, event.payload.usage),
        denied: [...new Set([...run.denied, ...event.payload.denied])]
      }
    case "effect.intended":
      return { effects: new Map(run.effects).set(event.payload.key, {}) }
    case "effect.recorded":
      return { effects: new Map(run.effects).set(event.payload.key, { result: event.payload.result }) }

    case "hint.emitted":
      return changeSteps(run, [event.payload.persona], () => ({ intention: event.payload.hint }))
    case "hint.approved":
      return changeSteps(run, [event.payload.persona], () => ({ approved: true }))
    case "hint.rejected": {
      const { action, persona, reason } = event.payload
      return changeSteps(run, [persona], () => ({ status: action === "skip" ? "skipped" : "failed", summary: reason }))
    }
  }
}
