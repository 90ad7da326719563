/**
 * One supervised fiber per live run, with a child fiber per running step.
 *
 * A run's fiber takes turns. In each it stores the results that have arrived together with the starts that they allow,
 * then makes its children match the stored state, then sleeps until a result, a command, a free agent or a deadline.
 */
import { Cause, Effect, Fiber, FiberMap, Latch, Layer, Option, Queue, Schedule, type Scope } from "effect"
import type { Refused, StoreFailed } from "../../domain/errors.ts"
import type { Command } from "../../domain/run/commands.ts"
import { current } from "../../domain/run/decide.ts"
import type { RunEvent } from "../../domain/run/events.ts"
import { attemptOf, RESTARTED } from "../../domain/run/facts.ts"
import { nextDeadline } from "../../domain/run/ready.ts"
import { isActive, isOver, type Run, type StepState, stepsThatAre } from "../../domain/run/run.ts"
import { Catalog } from "../../services/run/Catalog.ts"
import { type Activity, Dispatcher } from "../../services/run/Dispatcher.ts"
import { EventBus } from "../../services/run/EventBus.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { Handlers } from "../../services/run/Handlers.ts"
import { Placement } from "../../services/run/Placement.ts"
import { Workflows } from "../../services/run/Workflows.ts"
import { isoNow } from "../../services/system/now.ts"
import { Processes } from "../../services/system/Processes.ts"
import { agentSlots } from "./agentSlots.ts"
import { type Ending, runStep } from "./runStep.ts"
import { stepContext, textOf } from "./stepContext.ts"

interface Child {
  readonly step: StepState
  fiber?: Fiber.Fiber<void>
  activity: Activity
  /** Set when the step has ended. The child is kept until its ending is stored. */
  ending?: Ending
}

interface Supervised {
  readonly wake: Latch.Latch
  readonly children: Map<string, Child>
  active: boolean
}

/** Timers stand still while a machine sleeps, so a long wait looks at the clock this often. */
const LONGEST_SLEEP_MS = 60_000

const retryForever = Schedule.min([Schedule.exponential("100 millis"), Schedule.spaced("10 seconds")])

/** Any event can trigger an external handler, even a start, after which its turn has nothing left to start it with. */
export const makesWork = ({ source, type }: RunEvent): boolean => source === "operator" || type === "steps.added"

/** A dispatcher that drives the runs that it is told to. */
export interface Supervisor {
  readonly dispatcher: Dispatcher["Service"]
  /** Gives the run a turn, and takes it on if need be. */
  wake(run: string): void
  /** Interrupts the run's steps and stores nothing, as a stop does. */
  release(run: string): Effect.Effect<void>
  /** Every running step. */
  activities(): ReadonlyArray<{ readonly run: string; readonly step: string; readonly activity: Activity }>
}

type Services = Workflows | EventStore | Catalog | Handlers | Processes

export const makeSupervisor: Effect.Effect<Supervisor, never, Services | Scope.Scope> = Effect.gen(function* () {
  const engine = {
    workflows: yield* Workflows,
    store: yield* EventStore,
    catalog: yield* Catalog,
    placement: yield* Placement
  }
  const handlers = yield* Handlers
  const fibers = yield* FiberMap.make<string>()
  const launch = yield* FiberMap.runtime(fibers)()
  const supervised = new Map<string, Supervised>()
  const slots = agentSlots()
  let draining = false

  const startStep = Effect.fnUntraced(function* (self: Supervised, run: Run, step: StepState) {
    const child: Child = { step, activity: {} }
    self.children.set(step.id, child)
    const context = stepContext(engine, run, step, (activity) => (child.activity = { ...child.activity, ...activity }))
    child.fiber = yield* Effect.forkChild(
      Effect.flatMap(runStep(handlers, context), (ending) => {
        child.ending = ending
        // The run wakes on the next tick, so steps that end together share a commit.
        return Effect.asVoid(self.wake.open)
      })
    )
  })

  /** A step that is running in the log and has no fiber here was cut off by a stop or a crash. */
  const recover = (self: Supervised, run: Run): ReadonlyArray<Command> =>
    stepsThatAre(run, "running")
      .filter((step) => !self.children.has(step.id))
      .map((step) => ({
        type: "finish",
        of: attemptOf(step),
        outcome: { type: "interrupted", reason: RESTARTED }
      }))

  const turn = Effect.fnUntraced(function* (
    id: string,
    self: Supervised
  ): Effect.fn.Return<Run, Refused | StoreFailed> {
    const ended = [...self.children.values()].flatMap(({ ending, step }) => (ending ? [{ ...ending, step }] : []))
    const run = yield* engine.workflows.transact(id, {
      source: "dispatcher",
      commands: [
        ...recover(self, yield* engine.workflows.get(id)),
        ...ended.map(({ outcome, step }): Command => ({ type: "finish", of: attemptOf(step), outcome })),
        (latest, now) => (draining ? { type: "start", steps: [] } : slots.claim(latest, now))
      ],
      texts: ended.flatMap(({ output, step }) => (output ? [textOf(step, "output", output)] : []))
    })

    const stale = [...self.children.values()].filter(({ step }) => !current(run, attemptOf(step)))
    const unfinished = stale.flatMap(({ ending, fiber }) => (fiber && !ending ? [fiber] : []))
    if (unfinished.length > 0) yield* Fiber.interruptAll(unfinished)
    for (const { step } of stale) self.children.delete(step.id)
    for (const step of stepsThatAre(run, "running")) if (!self.children.has(step.id)) yield* startStep(self, run, step)
    return run
  })

  const supervise = Effect.fnUntraced(function* (id: string, self: Supervised): Effect.fn.Return<void> {
    const nextTurn = Effect.suspend(() => turn(id, self)).pipe(
      Effect.sandbox,
      Effect.tapError((cause) => Effect.logError(`Run ${id} cannot go on yet: ${Cause.pretty(cause)}`)),
      Effect.retry(retryForever),
      Effect.orDie
    )
    while (true) {
      self.wake.closeUnsafe()
      const before = yield* isoNow
      const run = yield* nextTurn
      const now = yield* isoNow
      self.active = isActive(run)
      if (!draining) for (const other of slots.update(run, now)) supervised.get(other)?.wake.openUnsafe()
      if (isOver(run) && !self.wake.isOpen()) return void supervised.delete(id)
      // Counted from before the turn, so that a deadline that passed during it is not missed.
      const deadline = nextDeadline(run, before)
      yield* deadline === undefined
        ? self.wake.await
        : Effect.timeoutOption(self.wake.await, Math.min(Date.parse(deadline) - Date.parse(now), LONGEST_SLEEP_MS))
    }
  })

  const wake = (id: string): void => {
    const known = supervised.get(id)
    if (known) return void known.wake.openUnsafe()
    const self: Supervised = { wake: Latch.makeUnsafe(), children: new Map(), active: true }
    supervised.set(id, self)
    launch(id, supervise(id, self))
  }

  const release = Effect.fnUntraced(function* (id: string) {
    yield* FiberMap.remove(fibers, id)
    supervised.delete(id)
    for (const other of slots.forget(id, yield* isoNow)) supervised.get(other)?.wake.openUnsafe()
  })

  const activities: Supervisor["activities"] = () =>
    [...supervised].flatMap(([run, { children }]) =>
      [...children].map(([step, { activity }]) => ({ run, step, activity }))
    )

  yield* (yield* Processes).endOrphans

  const isWorking = (): boolean => supervised.values().some((self) => self.children.size > 0)
  const dispatcher = Dispatcher.of({
    activity: (run, step) => supervised.get(run)?.children.get(step)?.activity,
    whenStopped: (run) =>
      Effect.flatMap(FiberMap.get(fibers, run), (fiber) => Effect.asVoid(Fiber.awaitAll(Option.toArray(fiber)))),
    whyQueued: slots.whyQueued,
    isWorking: Effect.sync(isWorking),
    isIdle: Effect.sync(() => !isWorking() && !supervised.values().some((self) => self.active)),
    drain: Effect.gen(function* () {
      draining = true
      while (isWorking()) yield* Effect.sleep("20 millis")
    })
  })
  return { dispatcher, wake, release, activities }
})

const make = Effect.gen(function* () {
  const published = yield* (yield* EventBus).subscribe()
  const { dispatcher, wake } = yield* makeSupervisor
  for (const id of yield* (yield* EventStore).liveRuns) wake(id)
  yield* Queue.takeAll(published).pipe(
    Effect.map((decisions) => {
      for (const { events, run } of decisions) if (events.some(makesWork)) wake(run.id)
    }),
    Effect.forever({ disableYield: true }),
    Effect.forkScoped
  )
  return dispatcher
})

export const layer: Layer.Layer<Dispatcher, StoreFailed, Services | EventBus> = Layer.effect(Dispatcher, make)
