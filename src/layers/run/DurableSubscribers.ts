/** A fiber per subscriber, reading the log from its stored position. The bus only tells it when to look. */
import { Cause, Effect, Layer, Queue, Schedule, SubscriptionRef } from "effect"
import { redact } from "../../domain/capture/redact.ts"
import { Refused, type StoreFailed } from "../../domain/errors.ts"
import type { RunEvent } from "../../domain/run/events.ts"
import { headline } from "../../domain/text.ts"
import { EventBus } from "../../services/run/EventBus.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { nameOn, Placement } from "../../services/run/Placement.ts"
import { type Subscriber, Subscribers } from "../../services/run/Subscribers.ts"
import { isoNow } from "../../services/system/now.ts"

type Delivery<R> = Effect.Effect<void, string, R>

const withTimeout = <R>(delivery: Delivery<R>): Delivery<R> =>
  Effect.timeoutOrElse(delivery, { duration: "2 minutes", orElse: () => Effect.fail("It did not finish in 2 minutes") })

const withLogging = <R>(delivery: Delivery<R>, what: string): Delivery<R> =>
  delivery.pipe(
    Effect.tap(Effect.logDebug(`${what}: delivered`)),
    Effect.tapError((error) => Effect.logWarning(`${what}: ${error}`))
  )

const withRetries = <R>(delivery: Delivery<R>): Delivery<R> =>
  Effect.retry(delivery, { times: 2, schedule: Schedule.exponential("500 millis", 4) })

/** Returns why it failed, if it did. */
const deliver = <R>({ handle, name }: Subscriber<R>, event: RunEvent): Effect.Effect<string | undefined, never, R> =>
  Effect.suspend(() => handle(event)).pipe(
    Effect.catchDefect((defect) => Effect.fail({ message: Cause.pretty(Cause.die(defect)) })),
    Effect.mapError(({ message }) => headline(redact(message), 500)),
    withTimeout,
    (delivery) => withLogging(delivery, `${name} on ${event.type} ${event.id}`),
    withRetries,
    Effect.match({ onSuccess: () => undefined, onFailure: (error) => error })
  )

const make = Effect.fnUntraced(function* <R>(subscribers: ReadonlyArray<Subscriber<R>>) {
  const store = yield* EventStore
  const bus = yield* EventBus
  const services = yield* Effect.context<R>()
  const revision = yield* SubscriptionRef.make(0)
  const announce = SubscriptionRef.update(revision, (count) => count + 1)
  const placement = yield* Placement
  const nameOf = ({ anywhere, name }: Subscriber<R>): string => (anywhere ? name : nameOn(placement, name))

  const follow = Effect.fnUntraced(function* (subscriber: Subscriber<R>) {
    const { anywhere, types } = subscriber
    const name = nameOf(subscriber)
    const published = yield* bus.subscribe()
    let cursor = yield* store.deliveries.position(name)
    while (true) {
      const page = yield* store.events(undefined, { cursor, limit: 1, types, own: !anywhere })
      const [event] = page.items
      if (event === undefined) {
        while (
          !(yield* Queue.takeAll(published)).some(({ events }) => events.some(({ type }) => types.includes(type)))
        );
        continue
      }
      if (anywhere) yield* placement.confirm(name)
      const error = yield* deliver(subscriber, event)
      const { correlation_id: workflow_id, type, version } = event
      yield* store.deliveries.advance(
        name,
        page.cursor,
        error === undefined ? undefined : { subscriber: name, workflow_id, version, type, error, at: yield* isoNow }
      )
      cursor = page.cursor
      if (error !== undefined) yield* announce
      // SQLite never waits, so a subscriber that is far behind would otherwise hold the thread.
      yield* Effect.yieldNow
    }
  }, Effect.scoped)

  for (const subscriber of subscribers) {
    const name = nameOf(subscriber)
    // A new one gets its position before anything else can be stored.
    yield* store.deliveries.position(name)
    const work = follow(subscriber).pipe(
      Effect.catch(({ message }) => Effect.delay(Effect.logError(`${name}: ${message}`), "10 seconds")),
      Effect.forever
    )
    yield* subscriber.anywhere ? placement.onOneNode(name, work) : Effect.forkScoped(work)
  }

  return Subscribers.of({
    lettersChanged: SubscriptionRef.changes(revision),
    replay: Effect.fnUntraced(function* (id) {
      const letter = (yield* store.deliveries.deadLetters({ cursor: id - 1, limit: 1 })).items.find(
        (each) => each.id === id
      )
      const subscriber = subscribers.find((each) => nameOf(each) === letter?.subscriber)
      if (letter?.subscriber.includes("@") && !subscriber)
        return yield* new Refused({ message: `Dead letter ${id} is for ${letter.subscriber}. Replay it on that node.` })
      const event = letter && (yield* store.stream(letter.workflow_id))[letter.version - 1]
      if (!subscriber || !event)
        return yield* new Refused({ message: `There is no dead letter ${id}. List them with \`rick dead-letters\`.` })
      const error = yield* Effect.provideContext(deliver(subscriber, event), services)
      yield* store.deliveries.settle(id, error)
      yield* announce
      if (error !== undefined)
        return yield* new Refused({ message: `Dead letter ${id} failed again, and is kept: ${error}` })
    })
  })
})

export const layer = <R>(
  subscribers: ReadonlyArray<Subscriber<R>>
): Layer.Layer<Subscribers, StoreFailed, EventStore | EventBus | R> => Layer.effect(Subscribers, make(subscribers))
