/** The streams that follow the store. Each subscribes before it reads, so nothing falls between the two. */
import { Effect, Option, Queue, Stream } from "effect"
import type { EventFilter, LiveApi, RunNews } from "../../domain/api/live.ts"
import type { RunEvent } from "../../domain/run/events.ts"
import { isActive } from "../../domain/run/run.ts"
import type { Dispatcher } from "../../services/run/Dispatcher.ts"
import { EventBus } from "../../services/run/EventBus.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { Subscribers } from "../../services/run/Subscribers.ts"
import type { OperationsOf } from "../../services/system/Api.ts"
import { ACTIVITY_INTERVAL, statuses } from "./lookUp.ts"

const PAGE = 1000

/** Most texts are single lines, and the store also bounds a page of them in bytes. */
const TEXT_PAGE = 10_000

/** The log is searched this many events at a time, so that runs go on in between. */
const STRETCH = 500
const ENOUGH = 200

/** A burst of changes becomes one element. */
const SETTLE = "50 millis"

export const liveOperations: Effect.Effect<
  OperationsOf<typeof LiveApi>,
  never,
  EventBus | EventStore | Subscribers | Dispatcher
> = Effect.gen(function* () {
  const { status } = yield* statuses
  const bus = yield* EventBus
  const store = yield* EventStore
  const { lettersChanged } = yield* Subscribers

  /** Notes which runs change, without holding their events for a client that is slow to read. */
  const subscribe = Effect.fnUntraced(function* (run?: string) {
    const published = yield* bus.subscribe(run)
    const wakeUp = yield* Queue.sliding<void>(1)
    const changed = new Set<string>()
    yield* Effect.forkScoped(
      Stream.runForEach(Stream.fromQueue(published), ({ run: { id } }) => {
        changed.add(id)
        return Queue.offer(wakeUp, undefined)
      })
    )
    return Effect.map(Effect.andThen(Queue.take(wakeUp), Effect.sleep(SETTLE)), () => {
      const ids = [...changed]
      changed.clear()
      return ids
    })
  })

  const readerFor = Effect.fnUntraced(function* ({ run, ...filter }: EventFilter) {
    const id = run === undefined ? undefined : (yield* status(run)).workflow_id
    return (cursor: number, until: number) =>
      Effect.andThen(
        Effect.yieldNow,
        store.events(id, { ...filter, cursor, until, limit: Math.max(STRETCH, until - cursor) })
      )
  })

  const feed = Effect.fnUntraced(function* (filter: EventFilter, from: number | undefined) {
    const read = yield* readerFor(filter)
    const change = yield* subscribe()
    return Stream.paginate(
      { cursor: from ?? (yield* store.lastPosition), isFirst: true },
      Effect.fnUntraced(function* ({ cursor, isFirst }) {
        const until = Math.min(cursor + STRETCH, yield* store.lastPosition)
        const { items } = yield* read(cursor, until)
        if (until === cursor && !isFirst) yield* change
        const pages = isFirst || items.length > 0 ? [{ items, cursor: until }] : []
        return [pages, Option.some({ cursor: until, isFirst: false })] as const
      })
    )
  })

  const earlierEvents = Effect.fnUntraced(function* (filter: EventFilter, from: number) {
    const read = yield* readerFor(filter)
    let items: ReadonlyArray<RunEvent> = []
    let cursor = Math.min(from, yield* store.lastPosition)
    for (let stretch = STRETCH; cursor > 0 && items.length < ENOUGH;) {
      const page = yield* read(cursor - stretch, cursor)
      items = [...page.items, ...items]
      cursor -= stretch
      // One run's events have an index, so passing over the others costs nothing.
      if (filter.run !== undefined) stretch *= 2
    }
    return { items, cursor: Math.max(0, cursor) }
  })

  const changes = Effect.gen(function* () {
    const change = yield* subscribe()
    return Stream.concat(Stream.fromEffect(store.liveRuns), Stream.fromEffectRepeat(change)).pipe(
      Stream.mapEffect((ids) => Effect.forEach(ids, status))
    )
  })

  const followRun = Effect.fnUntraced(function* (prefix: string, version: number, position: number) {
    const id = (yield* status(prefix)).workflow_id
    const change = yield* subscribe(id)
    return Stream.paginate(
      { cursor: 0, position, shown: "" },
      Effect.fnUntraced(function* (seen) {
        const now = yield* status(id)
        const events = yield* store.events(id, { cursor: seen.cursor, limit: PAGE })
        const texts = yield* store.texts(id, {}, { cursor: seen.position, limit: TEXT_PAGE })
        const shown = JSON.stringify(now)
        const isNews = shown !== seen.shown || events.items.length + texts.items.length > 0
        if (!isNews) yield* isActive(now) ? Effect.timeoutOption(change, ACTIVITY_INTERVAL) : change
        const news: RunNews = {
          status: now,
          events: events.items.filter((event) => event.version > version),
          texts: texts.items
        }
        return [isNews ? [news] : [], Option.some({ cursor: events.cursor, position: texts.cursor, shown })] as const
      })
    )
  })

  return {
    feed: ({ cursor, filter }) => Stream.unwrap(feed(filter, cursor)),
    earlierEvents: ({ cursor, filter }) => earlierEvents(filter, cursor),
    changes: () => Stream.unwrap(changes),
    followDeadLetters: () =>
      Stream.mapEffect(lettersChanged, () =>
        Effect.map(store.deliveries.deadLetters({ limit: 200 }), ({ items }) => items)
      ),
    followRun: ({ id, position, version }) => Stream.unwrap(followRun(id, version, position))
  }
})
