/** The event bus of one node among several. It follows the log, so it tells of every node's events, once and in order. */
import { Effect, Latch, Layer, Queue } from "effect"
import type { StoreFailed } from "../../domain/errors.ts"
import type { RunEvent } from "../../domain/run/events.ts"
import { evolve, replay } from "../../domain/run/evolve.ts"
import { isOver, type Run } from "../../domain/run/run.ts"
import { EventBus } from "../../services/run/EventBus.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import * as LocalEventBus from "../run/LocalEventBus.ts"
import { Postgres } from "../store/postgres.ts"
import { EVENTS_CHANNEL } from "../store/PostgresEventStore.ts"

const PAGE = 1000

/** Announcements are lost while the connection is down, so the log is also read this often. */
const POLL = "1 second"

const make = Effect.gen(function* () {
  const { sql } = yield* Postgres
  const store = yield* EventStore
  const local = yield* EventBus
  const hasNews = yield* Latch.make()
  const live = new Map<string, Run>()
  let cursor = yield* store.lastPosition

  const stateAfter = Effect.fnUntraced(function* (id: string, events: ReadonlyArray<RunEvent>) {
    const known = live.get(id)
    if (known) return events.reduce(evolve, known)
    return replay(events) ?? replay((yield* store.stream(id)).slice(0, events.at(-1)?.version))
  })

  const catchUp = Effect.gen(function* () {
    const page = yield* store.events(undefined, { cursor, limit: PAGE })
    // Everything is read before anything is told, so that a failure repeats nothing.
    const decisions = yield* Effect.forEach(
      Map.groupBy(page.items, (event) => event.correlation_id),
      ([id, events]) => Effect.map(stateAfter(id, events), (run) => (run ? [{ events, run }] : []))
    )
    for (const decision of decisions.flat()) {
      if (isOver(decision.run)) live.delete(decision.run.id)
      else live.set(decision.run.id, decision.run)
      yield* local.publish(decision)
    }
    cursor = page.cursor
    if (page.items.length === PAGE) yield* hasNews.open
  })

  yield* Effect.timeoutOption(hasNews.await, POLL).pipe(
    Effect.andThen(hasNews.close),
    Effect.andThen(catchUp),
    Effect.catch(({ message }) => Effect.logWarning(message)),
    Effect.forever,
    Effect.forkScoped
  )
  yield* sql.listen(EVENTS_CHANNEL).pipe(
    Effect.flatMap((announced) => Effect.forever(Effect.andThen(Queue.takeAll(announced), hasNews.open))),
    Effect.scoped,
    Effect.catch(() => Effect.sleep(POLL)),
    Effect.forever,
    Effect.forkScoped
  )
  return EventBus.of({ subscribe: local.subscribe, publish: () => Effect.asVoid(hasNews.open) })
})

export const layer: Layer.Layer<EventBus, StoreFailed, Postgres | EventStore> = Layer.effect(EventBus, make).pipe(
  Layer.provide(LocalEventBus.layer)
)
