/** The streams that follow the store. Each subscribes before it reads, so nothing falls between the two. */
import { Effect, Option, Queue, Stream } from "effect"
import type { LiveApi, RunNews } from "../../domain/api/live.ts"
import type { RickError } from "../../domain/errors.ts"
import { isActive } from "../../domain/run/run.ts"
import type { RunStatus } from "../../domain/run/status.ts"
import { EventBus } from "../../services/run/EventBus.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import type { OperationsOf } from "../../services/system/Api.ts"

const PAGE = 1000

/** A burst of changes becomes one element. */
const SETTLE = "50 millis"

/** What a running step prints and does is not an event, so it is looked at this often. */
const ACTIVITY_INTERVAL = "250 millis"

export const liveOperations = Effect.fnUntraced(function* (
  status: (id: string) => Effect.Effect<RunStatus, RickError>
): Effect.fn.Return<OperationsOf<typeof LiveApi>, never, EventBus | EventStore> {
  const bus = yield* EventBus
  const store = yield* EventStore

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

  const feed = Effect.fnUntraced(function* (from: number | undefined, back: number) {
    const change = yield* subscribe()
    const start = from ?? Math.max(0, (yield* store.lastPosition) - back)
    return Stream.paginate(
      { cursor: start, isFirst: true },
      Effect.fnUntraced(function* ({ cursor, isFirst }) {
        const page = yield* store.events(undefined, { cursor, limit: PAGE })
        const isNews = isFirst || page.items.length > 0
        if (!isNews) yield* change
        return [isNews ? [page] : [], Option.some({ cursor: page.cursor, isFirst: false })] as const
      })
    )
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
        const texts = yield* store.texts(id, {}, { cursor: seen.position, limit: PAGE })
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
    feed: ({ back = 0, cursor }) => Stream.unwrap(feed(cursor, back)),
    changes: () => Stream.unwrap(changes),
    followRun: ({ id, position, version }) => Stream.unwrap(followRun(id, version, position))
  }
})
