/** Runs the decider against the event store. */
import { Effect, Layer, Queue, Result, type Scope } from "effect"
import { randomUUID } from "node:crypto"
import { redact } from "../../domain/capture/redact.ts"
import { Refused, type RickError, StoreFailed, unknownRun } from "../../domain/errors.ts"
import { unattached } from "../../domain/external/attach.ts"
import type { Command, Control } from "../../domain/run/commands.ts"
import { canPublish } from "../../domain/run/control.ts"
import { decide, type Decision, request } from "../../domain/run/decide.ts"
import type { RunEvent } from "../../domain/run/events.ts"
import type { LogText } from "../../domain/run/logText.ts"
import type { Plan } from "../../domain/run/plan.ts"
import { redactCommand } from "../../domain/run/redactCommand.ts"
import { canRetry, isActive, isWaiting, type Run } from "../../domain/run/run.ts"
import { type RunStatus, statusOf } from "../../domain/run/status.ts"
import { ticketIn } from "../../domain/tracker/request.ts"
import { EventBus } from "../../services/run/EventBus.ts"
import { type Conflict, EventStore } from "../../services/run/EventStore.ts"
import { ExternalHandlers } from "../../services/run/ExternalHandlers.ts"
import { Placement } from "../../services/run/Placement.ts"
import { Planner } from "../../services/run/Planner.ts"
import { type Rival, type Transaction, Workflows } from "../../services/run/Workflows.ts"
import { isoNow } from "../../services/system/now.ts"
import { keyedLock } from "../system/keyedLock.ts"
import type { RunCache } from "./runCache.ts"

export const letsItGoOn = (run: Run, control: Control): boolean => {
  if (control.type === "retry") return canRetry(run)
  if (control.type === "resume") return run.status === "paused" || isWaiting(run)
  return run.status === "paused" && control.type === "guide" && control.resume
}

const make = Effect.fnUntraced(function* (cache: RunCache) {
  const store = yield* EventStore
  const bus = yield* EventBus
  const planner = yield* Planner
  const externals = yield* ExternalHandlers
  const placement = yield* Placement
  const runLock = keyedLock()
  const ticketLock = keyedLock()

  const get = (id: string): Effect.Effect<Run, Refused | StoreFailed> =>
    Effect.flatMap(cache.find(id), (run) => (run ? Effect.succeed(run) : unknownRun(id)))

  /** Uninterruptible, so that memory and the bus never miss what reached the disk. */
  const commit = (
    decision: Decision,
    texts: ReadonlyArray<LogText> = []
  ): Effect.Effect<void, Conflict | StoreFailed> =>
    Effect.uninterruptible(
      Effect.flatMap(
        store.append(
          decision,
          texts.map((each) => ({ ...each, text: redact(each.text) }))
        ),
        () => {
          cache.keep(decision.run)
          return bus.publish(decision)
        }
      )
    )

  /** Comes before every change, so that nothing is decided without the handlers that are connected by then. */
  const attach = (run: Run, now: string): Decision => {
    const handlers = placement.isHere(run.id) ? unattached(run, externals.connected()) : []
    return handlers.length === 0
      ? { events: [], run }
      : Result.getOrThrow(decide(run, { type: "attach", handlers }, { id: randomUUID(), source: "system", now }))
  }

  const attempt = Effect.fnUntraced(function* (id: string, { commands, source, texts, ...given }: Transaction) {
    const found = yield* get(id)
    const cause = { id: given.id ?? randomUUID(), source, now: yield* isoNow }
    const first = attach(found, cause.now)
    const events: Array<RunEvent> = [...first.events]
    let { run } = first
    for (const each of commands) {
      const decision = decide(run, redactCommand(typeof each === "function" ? each(run, cause.now) : each), cause)
      if (Result.isFailure(decision)) return yield* decision.failure
      events.push(...decision.success.events)
      run = decision.success.run
    }
    if (events.length > 0) yield* commit({ events, run }, texts)
    else cache.keep(run)
    return run
  })

  const transact = (id: string, transaction: Transaction, tries = 1): Effect.Effect<Run, Refused | StoreFailed> =>
    Effect.catchTag(runLock.around(id, attempt(id, transaction)), "Conflict", () => {
      cache.forget(id)
      return cache.mayTryAgain(id, tries)
        ? Effect.delay(transact(id, transaction, tries + 1), "50 millis")
        : new StoreFailed({ message: `Run ${id} was changed by another process at the same moment. Try again.` })
    })

  const begin = Effect.fnUntraced(function* (
    plan: Effect.Effect<Plan, RickError>,
    given?: string,
    key?: string,
    unless: Rival = Effect.undefined
  ): Effect.fn.Return<RunStatus, RickError> {
    const id = given ?? randomUUID()
    const earlier = Effect.gen(function* () {
      const keyed = key === undefined ? undefined : yield* store.runWithKey(key)
      const known = keyed ?? given
      return known === undefined ? undefined : yield* store.status(known)
    })
    const existing = (yield* earlier) ?? (yield* unless)
    if (existing) return existing

    const planned = yield* plan
    // Planning takes seconds, in which another node may have started one.
    const rival = yield* unless
    if (rival) return rival
    const requested = request(id, planned, { id, source: "operator", now: yield* isoNow })
    const { events, run } = attach(requested.run, requested.run.created_at)
    const decision = { events: [...requested.events, ...events], run }
    const lost = yield* commit(decision).pipe(Effect.catchTag("Conflict", () => earlier))
    return lost ?? statusOf(decision.run)
  })

  const start: Workflows["Service"]["start"] = (asked, id, unless) => {
    const ticket = ticketIn(asked)
    const started = begin(planner.plan(asked), id, asked.key, unless)
    return ticket === undefined ? started : ticketLock.around(ticket.toLowerCase(), started)
  }

  const control = Effect.fnUntraced(function* (id: string, command: Control, commandId?: string) {
    const run = yield* get(id)
    if (command.type === "guide" && run.status === "completed") {
      if (command.target !== undefined)
        return yield* new Refused({
          message: "The run is complete, so guidance starts a follow-up for all its steps. Name no step."
        })
      return yield* begin(planner.followUp(run, command.content), commandId)
    }
    if (command.type === "publish" && canPublish(run)) {
      const found = yield* planner.pullRequest(run)
      const destination = found?.pull && {
        ...found,
        pull: { ...found.pull, title: command.title && redact(command.title), draft: command.draft ?? true }
      }
      return statusOf(
        yield* transact(id, { source: "operator", id: commandId, commands: [{ ...command, destination }] })
      )
    }
    const present = letsItGoOn(run, command)
      ? yield* planner.refresh(run, command.type === "retry" ? command.backend : undefined)
      : {}
    // Files read before another command changed the run are no longer news.
    const fresh = (latest: Run): Command => ({
      ...command,
      ...present,
      ...(latest.version !== run.version && { tree: undefined })
    })
    return statusOf(yield* transact(id, { source: "operator", id: commandId, commands: [fresh] }))
  })

  const wait = Effect.fnUntraced(function* (id: string) {
    const changes = yield* bus.subscribe(id)
    let run = yield* get(id)
    while (isActive(run)) {
      const heard = (yield* Queue.take(changes)).run
      if (heard.version > run.version) run = heard
    }
    return statusOf(run)
  }, Effect.scoped)

  return Workflows.of({ start, control, wait, get, transact })
})

export const layer = (
  cache: Effect.Effect<RunCache, never, EventStore | EventBus | Scope.Scope>
): Layer.Layer<Workflows, never, EventStore | EventBus | ExternalHandlers | Planner> =>
  Layer.effect(Workflows, Effect.flatMap(cache, make))
