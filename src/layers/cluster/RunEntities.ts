/**
 * A run as an entity: the node that has its shard dispatches it and takes its commands, for as long as the entity lives.
 * Messages are not stored. Each node wakes the live runs of its own shards, which is also how it takes over.
 */
import { Cause, Clock, Context, Effect, Latch, Layer, Queue, Schema, type Scope } from "effect"
import * as Entity from "effect/cluster/Entity"
import { Sharding } from "effect/cluster/Sharding"
import { Rpc } from "effect/rpc"
import { randomUUID } from "node:crypto"
import { RickError, ServerUnavailable } from "../../domain/errors.ts"
import { Control } from "../../domain/run/commands.ts"
import { isActive, type Run } from "../../domain/run/run.ts"
import { RunStatus } from "../../domain/run/status.ts"
import { shortId } from "../../domain/text.ts"
import { Dispatcher } from "../../services/run/Dispatcher.ts"
import { EventBus } from "../../services/run/EventBus.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { Placement } from "../../services/run/Placement.ts"
import { Workflows } from "../../services/run/Workflows.ts"
import { makeSupervisor, makesWork } from "../run/FiberDispatcher.ts"
import { letsItGoOn } from "../run/StoredWorkflows.ts"
import { shareActivity } from "./activity.ts"
import { makeArrival } from "./arrival.ts"

const RunEntity = Entity.make("Run", [
  Rpc.make("Wake"),
  Rpc.make("KeepAlive"),
  Rpc.make("Control", { payload: { control: Control, id: Schema.String }, success: RunStatus, error: RickError })
])

const SWEEP = "500 millis"

/** An entity that hears nothing for a minute is put away. `Entity.keepAlive` would need stored messages. */
const KEEP_ALIVE_MS = 15_000

/** Three tries outlast a takeover. */
const ANSWER_PATIENCE = "10 seconds"

const needsRepository = (run: Run, control: Control): boolean =>
  letsItGoOn(run, control) || (run.status === "completed" && ["guide", "publish"].includes(control.type))

const make = Effect.fnUntraced(function* (node: string) {
  const workflows = yield* Workflows
  const store = yield* EventStore
  const placement = yield* Placement
  const published = yield* (yield* EventBus).subscribe()
  const supervisor = yield* makeSupervisor
  const arrival = yield* makeArrival(node)
  const shared = yield* shareActivity(node, supervisor)
  /** The entities on this node, and when each last heard something. */
  const residents = new Map<string, number>()

  /** Pauses the run if this node cannot work on it. Returns whether it is ready to. */
  const settleIn = Effect.fnUntraced(
    function* (id: string) {
      if (!isActive(yield* workflows.get(id))) return false
      yield* arrival.furnish(yield* arrival.place(id))
      return true
    },
    (effect, id) =>
      Effect.catchTag(effect, "Refused", ({ message }) => {
        const reason = `${message} Then continue with \`rick resume ${shortId(id)}\`.`
        return Effect.as(workflows.transact(id, { source: "dispatcher", commands: [{ type: "block", reason }] }), false)
      })
  )

  const entity = Effect.gen(function* () {
    const id = (yield* Entity.CurrentAddress).entityId
    const woken = yield* Latch.make()
    const keepAlive = Effect.map(Clock.currentTimeMillis, (now) => void residents.set(id, now))
    yield* Effect.addFinalizer(() => Effect.map(supervisor.release(id), () => residents.delete(id)))

    // Outside the handlers, so that a long setup holds up no command.
    let isReady = false
    yield* Effect.gen(function* () {
      yield* Effect.andThen(woken.await, woken.close)
      isReady ||= yield* settleIn(id)
      supervisor.wake(id)
    }).pipe(
      Effect.catch(({ message }) =>
        Effect.andThen(
          Effect.logWarning(`Run ${id} cannot go on yet: ${message}`),
          Effect.delay(woken.open, "1 second")
        )
      ),
      Effect.forever,
      Effect.forkScoped
    )
    yield* Effect.andThen(keepAlive, woken.open)

    return RunEntity.of({
      Wake: () => Effect.asVoid(woken.open),
      KeepAlive: () => keepAlive,
      Control: Effect.fnUntraced(function* ({ payload }) {
        if (needsRepository(yield* workflows.get(id), payload.control)) yield* arrival.place(id)
        return yield* workflows.control(id, payload.control, payload.id)
      })
    })
  })
  yield* (yield* Sharding).registerEntity(RunEntity, entity, { concurrency: "unbounded", disableFatalDefects: true })
  const client = yield* RunEntity.client

  /** A message that is lost here is one to a run that has left, and its next node wakes it. */
  const tell = (id: string, message: "Wake" | "KeepAlive"): Effect.Effect<unknown, never, Scope.Scope> =>
    client(id)[message]().pipe(Effect.timeout(ANSWER_PATIENCE), Effect.catchCause(Effect.logDebug), Effect.forkScoped)

  yield* Effect.gen(function* () {
    const { events, run } = yield* Queue.take(published)
    if (placement.isHere(run.id) && events.some(makesWork)) yield* tell(run.id, "Wake")
  }).pipe(Effect.forever, Effect.forkScoped)

  yield* Effect.gen(function* () {
    const now = yield* Clock.currentTimeMillis
    for (const id of yield* store.liveRuns)
      if (placement.isHere(id) && now - (residents.get(id) ?? 0) > KEEP_ALIVE_MS) yield* tell(id, "KeepAlive")
  }).pipe(Effect.catch(Effect.logDebug), Effect.delay(SWEEP), Effect.forever, Effect.forkScoped)

  const control: Workflows["Service"]["control"] = (run, command, id = randomUUID()) => {
    const unanswered = Effect.fail(
      new ServerUnavailable({
        message: `The node that has run ${shortId(run)} does not answer. Check that the nodes can reach each other's --node-addr, and see from \`rick status\` whether the command took effect.`
      })
    )
    return client(run)
      .Control({ control: command, id })
      .pipe(
        Effect.catchTag(
          ["MailboxFull", "AlreadyProcessingMessage", "PersistenceError", "EntityNotAssignedToRunner"],
          () => unanswered
        ),
        // The entity was stopped in the middle of the command.
        Effect.catchCauseIf(Cause.hasInterruptsOnly, () => unanswered),
        Effect.timeoutOrElse({ duration: ANSWER_PATIENCE, orElse: () => unanswered }),
        Effect.retry({ times: 2, while: (error) => error._tag === "ServerUnavailable" })
      )
  }

  return Context.make(Workflows, { ...workflows, control }).pipe(
    Context.add(Dispatcher, { ...supervisor.dispatcher, ...shared })
  )
})

/** Takes this node's own `Workflows`, and gives one whose commands go to the node that has the run. */
export const layer = (
  node: string
): Layer.Layer<Workflows | Dispatcher, never, Exclude<Effect.Services<ReturnType<typeof make>>, Scope.Scope>> =>
  Layer.effectContext(make(node))
