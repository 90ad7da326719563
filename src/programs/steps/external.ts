/** Steps that an external handler does: waits for it, sends it the work, and holds its answer to the rules of any step. */
import { Clock, Deferred, Duration, Effect, Queue, Result, type Scope } from "effect"
import { attachmentOf } from "../../domain/external/attach.ts"
import { type Answer, type Dispatch, firstStart, type Report, withEvent } from "../../domain/external/dispatch.ts"
import { readHint } from "../../domain/review/hint.ts"
import { evolve } from "../../domain/run/evolve.ts"
import { owesHint } from "../../domain/run/ready.ts"
import { clip } from "../../domain/text.ts"
import { EXTERNAL_HANDLER } from "../../domain/workflow/resolve.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { ExternalHandlers } from "../../services/run/ExternalHandlers.ts"
import { type Handler, type StepContext, type StepError, StepFailed, StepYields } from "../../services/run/Handlers.ts"
import type { Git } from "../../services/workspace/Git.ts"
import { Workspaces } from "../../services/workspace/Workspaces.ts"
import { onRunsTree } from "./judge.ts"
import { workplaceOf } from "./site.ts"

type Services = EventStore | ExternalHandlers | Workspaces | Git

/** How long a step that the run can do without waits for its handler: twice the client's longest backoff. */
const OPTIONAL_PATIENCE = Duration.minutes(1)

/** Characters for all upstream outputs together, so that a dispatch fits the 4 MiB that gRPC clients accept. */
const INPUTS_BUDGET = 250_000

const ATTEMPTS = (["started", "hinted", "completed", "failed", "interrupted", "waiting"] as const).map(
  (what) => `persona.${what}` as const
)

const nameOf = ({ step }: StepContext): string => step.external ?? step.id

const showPresence = (context: StepContext, isPresent: boolean): Effect.Effect<void> =>
  context.progress(
    isPresent
      ? { doing: "Sent to its handler" }
      : { doing: `${context.step.id} waits for the handler "${nameOf(context)}" to connect`, waits: true }
  )

const whileAway = <A>(context: StepContext, arrival: Effect.Effect<A>): Effect.Effect<A, StepFailed> =>
  Effect.timeoutOrElse(arrival, {
    duration: context.step.optional ? OPTIONAL_PATIENCE : Duration.infinity,
    orElse: () => new StepFailed({ message: `The handler "${nameOf(context)}" is not connected.` })
  })

const followPresence = Effect.fnUntraced(function* (
  context: StepContext,
  changes: Queue.Dequeue<boolean>
): Effect.fn.Return<never, StepFailed> {
  let isPresent = true
  while (true) {
    isPresent = yield* isPresent ? Queue.take(changes) : whileAway(context, Queue.take(changes))
    yield* showPresence(context, isPresent)
  }
})

const awaitHandler = Effect.fnUntraced(function* (context: StepContext) {
  const name = nameOf(context)
  yield* showPresence(context, false)
  const { hints } = yield* whileAway(context, (yield* ExternalHandlers).arrival(name))
  if (hints && !context.step.hint && !attachmentOf(context.run, name)?.hints)
    return yield* new StepYields({ message: "Its handler gives a hint first" })
})

const dispatchFor = Effect.fnUntraced(function* (context: StepContext) {
  const { prompt, run, step } = context
  const store = yield* EventStore
  const own = yield* store.events(run.id, { types: ATTEMPTS, text: step.id, limit: Number.MAX_SAFE_INTEGER })
  const start = firstStart(own.items, step)
  if (start === undefined) return yield* Effect.interrupt
  const inputs = yield* context.inputs
  // More may have been said while the step waited for its handler.
  const { enrichments, guidance } = (yield* store.stream(run.id, run.version)).reduce(evolve, run)
  const [trigger] = step.trigger === undefined ? [] : yield* store.stream(run.id, step.trigger - 1)
  const dispatch: Dispatch = {
    id: start.id,
    hintOnly: owesHint(step),
    deadline: (yield* Clock.currentTimeMillis) + run.plan.settings.timeouts.step,
    event: trigger ?? start,
    context: {
      step: step.id,
      workflow_id: run.plan.workflow.id,
      prompt,
      ticket: run.plan.ticket ?? null,
      repo: run.plan.repo?.path ?? null,
      base: run.plan.repo?.base ?? null,
      workspace: run.workspace ?? null,
      tree: run.tree ?? null,
      round: step.round,
      outputs: Object.fromEntries(
        inputs.map((each) => [each.step.id, clip(each.text, Math.floor(INPUTS_BUDGET / inputs.length))])
      ),
      guidance: guidance.filter(({ target = step.id }) => target === step.id).map(({ content }) => content),
      enrichments
    }
  }
  return dispatch
})

const ask = Effect.fnUntraced(function* (
  context: StepContext
): Effect.fn.Return<Report, StepError, Services | Scope.Scope> {
  const { run, step } = context
  const dispatch = yield* dispatchFor(context)
  const outcome = yield* Deferred.make<Report, StepFailed>()
  const presence = yield* Queue.sliding<boolean>(1)
  let report: Report = { said: [] }

  const settle = (result: Effect.Effect<Report, StepFailed>): void => void Deferred.doneUnsafe(outcome, result)
  const fail = (message: string): void => settle(Effect.fail(new StepFailed({ message })))
  const onAnswer = ({ error, events, incomplete }: Answer): void => {
    if (error !== "") return fail(error)
    for (const event of events) {
      const next = withEvent(report, event, run, step)
      if (Result.isFailure(next)) return fail(next.failure)
      report = next.success
    }
    if (incomplete) Queue.offerUnsafe(presence, true)
    else settle(Effect.succeed(report))
  }

  yield* (yield* ExternalHandlers).offer(nameOf(context), dispatch, {
    onAnswer,
    onPresence: (isPresent) => void Queue.offerUnsafe(presence, isPresent)
  })
  const limit = Duration.millis(run.plan.settings.timeouts.step)
  return yield* Effect.timeoutOrElse(Effect.raceFirst(Deferred.await(outcome), followPresence(context, presence)), {
    duration: limit,
    orElse: () =>
      new StepFailed({
        message: `The handler "${nameOf(context)}" gave no result in ${Duration.format(limit)}. Check it, or raise \`timeouts.step\`.`
      })
  })
}, Effect.scoped)

export const external: Handler<Services> = {
  name: EXTERNAL_HANDLER,
  hint: Effect.fnUntraced(function* (context) {
    yield* awaitHandler(context)
    return (yield* ask(context)).hint ?? readHint("The handler gave no hint.")
  }),
  run: Effect.fnUntraced(function* (context) {
    yield* awaitHandler(context)
    const result = Effect.map(ask(context), ({ output, said, summary, verdict }) => ({
      output,
      said,
      summary,
      verdict
    }))
    if (context.step.role !== "judge" || context.run.workspace === undefined) return yield* result
    const site = yield* workplaceOf(context)
    return yield* onRunsTree(context, site, yield* (yield* Workspaces).snapshot(site), result)
  })
}
