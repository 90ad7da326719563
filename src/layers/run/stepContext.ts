/** What a handler is given for one attempt: its inputs, and its only ways to write. */
import { Clock, Effect, Option, Schema, Stream } from "effect"
import { redact } from "../../domain/capture/redact.ts"
import type { StoreFailed } from "../../domain/errors.ts"
import type { Note } from "../../domain/run/commands.ts"
import { attemptOf } from "../../domain/run/facts.ts"
import type { LogText } from "../../domain/run/logText.ts"
import type { Run, StepState } from "../../domain/run/run.ts"
import { headline } from "../../domain/text.ts"
import { upstream } from "../../domain/workflow/graph.ts"
import type { Catalog } from "../../services/run/Catalog.ts"
import type { Activity } from "../../services/run/Dispatcher.ts"
import type { EventStore } from "../../services/run/EventStore.ts"
import type { OutsideEffect, StepContext } from "../../services/run/Handlers.ts"
import type { PlacementService } from "../../services/run/Placement.ts"
import type { Workflows } from "../../services/run/Workflows.ts"

export interface Engine {
  readonly workflows: Workflows["Service"]
  readonly store: EventStore["Service"]
  readonly catalog: Catalog["Service"]
  readonly placement: PlacementService
}

export const textOf = (step: StepState, kind: LogText["kind"], text: string): LogText => ({
  step: step.id,
  round: step.round,
  attempt: step.attempt,
  kind,
  text
})

const outputsOf = (store: Engine["store"], run: string): Effect.Effect<ReadonlyArray<LogText>, StoreFailed> =>
  Stream.paginate(0, (from) =>
    Effect.map(
      store.texts(run, { kind: "output" }, { cursor: from, limit: 1000 }),
      ({ cursor, items }) => [items, items.length > 0 ? Option.some(cursor) : Option.none()] as const
    )
  ).pipe(Stream.runCollect)

export const stepContext = (
  { catalog, placement, store, workflows }: Engine,
  run: Run,
  step: StepState,
  onActivity: (activity: Activity) => void
): StepContext => {
  /** A refusal means that the attempt is over, so the step stops where it stands. */
  const note = (what: Note): Effect.Effect<void, StoreFailed> =>
    workflows.transact(run.id, { source: "step", commands: [{ type: "note", of: attemptOf(step), note: what }] }).pipe(
      Effect.asVoid,
      Effect.catchTag("Refused", () => Effect.interrupt)
    )

  const once = Effect.fnUntraced(function* <A, E, R>(key: string, { act, find, result }: OutsideEffect<A, E, R>) {
    const known = (yield* Effect.catchTag(workflows.get(run.id), "Refused", Effect.die)).effects.get(key)
    if (known?.result !== undefined) return yield* Effect.orDie(Schema.decodeEffect(result)(known.result))
    let value = known ? yield* find : undefined
    if (value === undefined) {
      yield* note({ type: "intent", key })
      // A node may have been frozen since the intent was stored, while another carried the effect out.
      yield* placement.confirm(run.id)
      value = yield* act
    }
    yield* note({ type: "effect", key, result: yield* Effect.orDie(Schema.encodeEffect(result)(value)) })
    return value
  })

  /** The run's texts are searched once, however many steps come before this one. */
  const inputs: StepContext["inputs"] = Effect.gen(function* () {
    const earlier = upstream(run.steps, step.id)
    const passed = run.steps.filter(
      (each) => (earlier.has(each.id) || step.trigger !== undefined) && each.status === "passed"
    )
    const outputs = Map.groupBy(passed.length === 0 ? [] : yield* outputsOf(store, run.id), (text) => text.step)
    return passed.flatMap((each) => {
      const output = outputs.get(each.id)?.find(({ attempt }) => attempt === each.attempt)
      return output ? [{ step: each, text: output.text }] : []
    })
  })

  return {
    prompt: run.plan.prompt,
    run,
    step,
    persona: Effect.suspend(() => {
      const pinned = run.plan.settings.personas[step.persona ?? step.id]
      return pinned === undefined
        ? catalog.persona(step.persona ?? step.id, run.plan.repo?.path)
        : Effect.succeed(pinned)
    }),
    inputs,
    progress: ({ doing, usage, waits }) =>
      Effect.map(Clock.currentTimeMillis, (at) =>
        onActivity({ at, waits, ...(doing && { doing: headline(redact(doing), 200) }), ...(usage && { usage }) })
      ),
    // The text is queued at once, in order. Only the wait for the disk is left to the background.
    log: (text, kind = "log") =>
      Effect.suspend(() => store.appendTexts(run.id, [textOf(step, kind, redact(text))])).pipe(
        Effect.catch((error) => Effect.logWarning(error.message)),
        Effect.forkDetach({ startImmediately: true }),
        Effect.asVoid
      ),
    record: note,
    once
  }
}
