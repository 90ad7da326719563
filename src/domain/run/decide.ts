/** The decider: from a run and a command to the events that follow. Pure, so ids and the time come in with the command. */
import { Result } from "effect"
import { Refused } from "../errors.ts"
import { addSteps } from "./addSteps.ts"
import type { Attempt, Command, Note } from "./commands.ts"
import { control } from "./control.ts"
import { type Fact, type RunEvent, SCHEMA_VERSION, type Source } from "./events.ts"
import { blank, evolve } from "./evolve.ts"
import { finish } from "./finish.ts"
import type { Plan } from "./plan.ts"
import { ready } from "./ready.ts"
import { isActive, isOver, type Run, type StepState, stepOf } from "./run.ts"
import { settle } from "./settle.ts"

export interface Cause {
  /** The command's id. An operator's command that is sent again changes nothing. */
  readonly id: string
  readonly source: Source
  readonly now: string
}

export interface Decision {
  readonly events: ReadonlyArray<RunEvent>
  /** The run after those events. */
  readonly run: Run
}

/** The step, if `of` is the attempt that it is running now. */
export const current = (run: Run, of: Attempt): StepState | undefined => {
  const step = stepOf(run, of.persona)
  return step?.status === "running" && step.attempt === of.attempt && step.round === of.round ? step : undefined
}

const start = (
  run: Run,
  { backends, steps: ids }: Extract<Command, { type: "start" }>,
  now: string
): ReadonlyArray<Fact> => {
  const started = ready(run, now)
    .filter((step) => ids.includes(step.id))
    .map((step): Fact => ({
      type: "persona.started",
      payload: { persona: step.id, round: run.round, attempt: step.attempt + 1, backend: backends?.get(step.id) }
    }))
  return run.status === "queued" && started.length > 0
    ? [{ type: "workflow.started", payload: {} }, ...started]
    : started
}

/** What was spent or done is recorded even when its attempt is over. Only a current attempt may begin something. */
const noted = (run: Run, of: Attempt, note: Note): Result.Result<ReadonlyArray<Fact>, string> => {
  switch (note.type) {
    case "usage": {
      const { backend, denied, usage } = note
      return Result.succeed([{ type: "ai.response.received", payload: { ...of, backend, usage, denied } }])
    }
    case "effect":
      return Result.succeed([{ type: "effect.recorded", payload: { ...of, key: note.key, result: note.result } }])
    case "conversation": {
      const payload = { ...of, conversation: note.conversation }
      return Result.succeed(current(run, of) ? [{ type: "ai.conversation.opened", payload }] : [])
    }
    case "intent":
      return current(run, of)
        ? Result.succeed([{ type: "effect.intended", payload: { ...of, key: note.key } }])
        : Result.fail(`Attempt ${of.attempt} of ${of.persona} is over.`)
  }
}

const factsFor = (run: Run, command: Command, now: string): Result.Result<ReadonlyArray<Fact>, string> => {
  switch (command.type) {
    case "start":
      return Result.succeed(start(run, command, now))
    case "finish": {
      const step = current(run, command.of)
      return Result.succeed(step ? finish(run, step, command.outcome, now) : [])
    }
    case "note":
      return noted(run, command.of, command.note)
    case "add":
      return isOver(run) ? Result.fail("The run has ended, so no step can be added.") : addSteps(run, command)
    case "attach":
      return Result.succeed(command.handlers.map((payload) => ({ type: "handler.attached", payload })))
    case "enrich":
      return isOver(run)
        ? Result.fail("The run has ended, so nothing would read that. Start a new one.")
        : Result.succeed([{ type: "context.enrichment", payload: command.enrichment }])
    case "stalled":
      return Result.succeed(
        isActive(run) && run.stalled === undefined
          ? [{ type: "workflow.stalled", payload: { reason: command.reason } }]
          : []
      )
    case "place": {
      const { node, repo, workspace } = command
      return Result.succeed([{ type: "workflow.placed", payload: { node, repo, workspace } }])
    }
    case "block":
      return Result.succeed(
        isActive(run) ? [{ type: "workflow.paused", payload: { kind: "blocked", reason: command.reason } }] : []
      )
    case "cleaned":
      return Result.succeed(
        isOver(run) && !run.cleaned ? [{ type: "workspace.removed", payload: { tree: command.tree } }] : []
      )
    default:
      return control(run, command)
  }
}

/** Gives facts their place in the run, followed by everything that they lead to. */
const record = (before: Run, facts: ReadonlyArray<Fact>, cause: Cause): Decision => {
  const events: Array<RunEvent> = []
  let run = before
  for (let next = facts; next.length > 0; next = settle(run)) {
    for (const fact of next) {
      const version = run.version + 1
      const event: RunEvent = {
        id: `${run.id}:${version}`,
        version,
        schema_version: SCHEMA_VERSION,
        timestamp: cause.now,
        correlation_id: run.id,
        causation_id: cause.id,
        source: cause.source,
        ...fact
      }
      events.push(event)
      run = evolve(run, event)
    }
  }
  return { events, run }
}

export const request = (id: string, plan: Plan, cause: Cause): Decision =>
  record(blank(id, plan, cause.now), [{ type: "workflow.requested", payload: plan }], cause)

export const decide = (run: Run, command: Command, cause: Cause): Result.Result<Decision, Refused> =>
  run.commands.includes(cause.id)
    ? Result.succeed({ events: [], run })
    : Result.mapBoth(factsFor(run, command, cause.now), {
        onSuccess: (facts) => record(run, facts, cause),
        onFailure: (message) => new Refused({ message })
      })
