/** The runs whose end one stream wants to hear of. */
import { Effect } from "effect"
import { Refused, type StoreFailed } from "../../domain/errors.ts"
import { LIMITS, pastLimit } from "../../domain/limits.ts"
import { ENDINGS, type RunEvent } from "../../domain/run/events.ts"
import { isOver } from "../../domain/run/run.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { notification } from "./notification.ts"
import type { Outbox } from "./outbox.ts"
import { tidyId } from "./wire.ts"

const UUID_LENGTH = 36

const isEnd = ({ type }: RunEvent): boolean => ENDINGS.includes(type)

export interface Watches {
  hear(event: RunEvent): void
  watch(ids: ReadonlyArray<string>): Effect.Effect<void, Refused | StoreFailed>
  unwatch(ids: ReadonlyArray<string>): void
}

export const makeWatches = Effect.fnUntraced(function* (outbox: Outbox): Effect.fn.Return<Watches, never, EventStore> {
  const store = yield* EventStore
  const watched = new Set<string>()
  let watchesAll = false

  const notify = (id: string, version: number): void =>
    outbox.send(Effect.suspend(() => notification(store, id, version)))

  const watchOne = Effect.fnUntraced(function* (id: string) {
    // A whole id may be that of a run which is about to be requested.
    if (id.length !== UUID_LENGTH) return notify(id.slice(0, 200), 0)
    if (watched.size >= LIMITS.watches.most && !watched.has(id))
      return yield* new Refused({ message: pastLimit("One more watch", LIMITS.watches) })
    // Added before the store is asked, so that an end in between is heard. Whichever takes it out reports the end.
    watched.add(id)
    const status = yield* store.status(id)
    if (status === undefined || !isOver(status)) return
    const end = (yield* store.stream(id)).findLast(isEnd)
    if (end && watched.delete(id)) notify(id, end.version)
  })

  return {
    hear: (event) => {
      if (isEnd(event) && (watched.delete(event.correlation_id) || watchesAll))
        notify(event.correlation_id, event.version)
    },
    watch: (ids) =>
      ids.length === 0
        ? Effect.sync(() => void (watchesAll = true))
        : Effect.forEach(ids.map(tidyId), watchOne, { discard: true }),
    unwatch: (ids) => {
      for (const id of ids) watched.delete(tidyId(id))
      if (ids.length > 0) return
      watched.clear()
      watchesAll = false
    }
  }
})
