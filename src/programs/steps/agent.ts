/** What every step that uses an agent shares: choosing the backend, asking, and accounting for the call. */
import { Clock, Effect, Latch } from "effect"
import { type Brief, followUpFor, promptFor, sectionsFor } from "../../domain/agent/prompt.ts"
import { unknownUsage } from "../../domain/agent/usage.ts"
import type { Refused } from "../../domain/errors.ts"
import { type Hint, readHint } from "../../domain/review/hint.ts"
import { addSpend, spentBudget } from "../../domain/run/budget.ts"
import type { Plan } from "../../domain/run/plan.ts"
import { backendOf } from "../../domain/settings/settings.ts"
import type { Step } from "../../domain/workflow/definition.ts"
import { type AgentFailed, type AgentProgress, Backends } from "../../services/agent/Backends.ts"
import type { EventStore } from "../../services/run/EventStore.ts"
import {
  NeedsPerson,
  type StepContext,
  type StepError,
  StepFailed,
  StepWaits,
  StepYields
} from "../../services/run/Handlers.ts"
import { Environment } from "../../services/system/Environment.ts"
import type { Git } from "../../services/workspace/Git.ts"
import { isOutsiders } from "../background/learn.ts"
import { briefingFor } from "./briefing.ts"
import { type Conversation, digestOf } from "./conversation.ts"

export type AgentServices = Backends | Environment | EventStore | Git

/** A reset time that has already passed must not turn into a tight loop. */
const SHORTEST_QUOTA_WAIT_MS = 5000
const UNKNOWN_QUOTA_WAIT_MS = 30 * 60_000

/** An agent that passes the budget with its last report gets this long to hand in its answer. */
const LAST_WORD = "2 seconds"

const KEY_BEGINS = /-----BEGIN [A-Z ]*PRIVATE KEY/
const KEY_ENDS = /-----END [A-Z ]*PRIVATE KEY/

export const prepareAgent = Effect.fnUntraced(function* (
  plan: Plan,
  step: Step
): Effect.fn.Return<Plan, Refused, Backends> {
  const { settings } = plan
  const backends = yield* Backends
  const backend = yield* backends.choose(backendOf(settings, step.id), settings, plan.repo?.path)
  for (const other of settings.fallback) yield* backends.choose(other, settings, plan.repo?.path)
  const warnings = yield* Effect.forEach(
    [backend, ...settings.fallback],
    (name) => backends.warning?.(name, settings) ?? Effect.undefined
  )
  const noted = { ...plan, notes: [...new Set([...plan.notes, ...warnings.flatMap((each) => each ?? [])])] }
  return settings.steps[step.id]?.backend === undefined ? { ...noted, settings: { ...settings, backend } } : noted
})

const consequence = (backend: string, { kind, message, resetsAt }: AgentFailed, now: number): StepError => {
  if (kind === "quota") {
    return new StepWaits({
      message,
      backend,
      until: new Date(Math.max(resetsAt ?? now + UNKNOWN_QUOTA_WAIT_MS, now + SHORTEST_QUOTA_WAIT_MS)).toISOString()
    })
  }
  return kind === "auth"
    ? new NeedsPerson({ message })
    : new StepFailed({ message, transient: kind === "transient" || kind === "idle" })
}

/** Only an agent that is given `commands` may edit. */
export interface Question extends Pick<Brief, "change" | "commands" | "material" | "format" | "reminder"> {
  /** To be continued with only what is new. */
  readonly earlier?: Conversation | undefined
}

export interface Answer {
  readonly text: string
  readonly denied: ReadonlyArray<string>
  /** Absent if the backend keeps none. */
  readonly conversation: Conversation | undefined
}

export const askAgent = Effect.fnUntraced(function* (
  context: StepContext,
  { earlier, ...question }: Question = {}
): Effect.fn.Return<Answer, StepError, AgentServices> {
  const { run, step } = context
  const { repo, settings } = run.plan
  const backends = yield* Backends
  const backend = step.backend ?? (yield* backends.choose(undefined, settings, repo?.path))
  const briefing = yield* briefingFor(context)
  const brief = { ...question, briefing, persona: yield* context.persona, run, step, inputs: yield* context.inputs }
  const prompt = promptFor(brief)
  // A repeat goes on with the conversation that was cut short, which may not have heard its prompt.
  const isCurrent = question.reminder !== undefined || (step.conversation ?? earlier?.id) === earlier?.id
  const continued = isCurrent && earlier?.backend === backend ? earlier : undefined
  const followUp = continued && followUpFor(brief, (section) => continued.told.includes(digestOf(section)))
  yield* context.log(followUp ?? prompt, "prompt")

  let conversation: string | undefined
  let usage = unknownUsage
  let isInKey = false
  const overspent = Latch.makeUnsafe()
  const denied: Array<string> = []
  const onProgress = (progress: AgentProgress): Effect.Effect<void> => {
    switch (progress.type) {
      case "conversation":
        conversation = progress.id
        return Effect.andThen(
          continued && continued.id !== conversation ? context.log(prompt, "prompt") : Effect.void,
          // Without it a repeat starts afresh, which is no reason to stop now.
          Effect.catch(context.record({ type: "conversation", conversation }), Effect.logWarning)
        )
      case "activity": {
        // A key that arrives line by line would get past redaction, which needs to see it whole.
        const isKey = isInKey || (KEY_BEGINS.test(progress.text) && !KEY_ENDS.test(progress.text))
        isInKey =
          isKey && !KEY_ENDS.test(progress.text) && /^[\w\s+/=:,-]*$/.test(progress.text.replace(/^[^]*-----BEGIN/, ""))
        if (isKey) return Effect.void
        const text = progress.text.replaceAll(`${run.workspace}/`, "")
        return Effect.andThen(context.log(text), context.progress({ doing: text }))
      }
      case "usage":
        usage = progress.usage
        if (spentBudget(run, addSpend(run.spend, usage)) !== undefined) overspent.openUnsafe()
        return context.progress({ usage })
      case "denied":
        denied.push(progress.tool)
        return context.log(`Denied: ${progress.tool}`)
    }
  }
  const account = Effect.suspend(() => context.record({ type: "usage", backend, usage, denied })).pipe(
    Effect.andThen(context.progress({ usage: unknownUsage }))
  )

  const request = {
    backend,
    // A model's name means nothing to a fallback.
    model: backend === backendOf(settings, step.id) ? settings.steps[step.id]?.model : undefined,
    prompt,
    cwd: run.workspace ?? run.plan.job?.work_dir ?? repo?.path ?? (yield* Environment).cwd,
    access: question.commands === undefined ? "read" : "edit",
    allow: question.commands ?? [],
    conversation: continued?.id ?? step.conversation,
    followUp,
    run: run.id,
    step: step.id,
    round: step.round,
    project: repo?.path,
    withoutMemory: yield* isOutsiders(run),
    settings
  } as const
  const text = yield* backends.ask(request, onProgress).pipe(
    Effect.catch((failure) =>
      Effect.flatMap(Clock.currentTimeMillis, (now) => Effect.fail(consequence(backend, failure, now)))
    ),
    Effect.raceFirst(
      Effect.andThen(overspent.await, Effect.delay(new StepYields({ message: "The budget is spent" }), LAST_WORD))
    ),
    Effect.onExit(() => account)
  )
  const heard = (id: string): Conversation => ({ id, backend, told: sectionsFor(brief).map(digestOf) })
  return { text, denied, conversation: conversation === undefined ? undefined : heard(conversation) }
})

export const askForHint = (context: StepContext): Effect.Effect<Hint, StepError, AgentServices> =>
  Effect.map(askAgent(context), ({ text }) => readHint(text))
