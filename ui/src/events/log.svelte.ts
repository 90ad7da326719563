/** The events that match one filter, newest first: those that arrive, and those before them as they are asked for. */
import { Stream } from "effect"
import type { EventFilter } from "../../../src/domain/api/live.ts"
import type { RunEvent } from "../../../src/domain/run/events.ts"
import { follow } from "../api/client.svelte.ts"

export interface Log {
  readonly events: ReadonlyArray<RunEvent>
  /** How many have arrived while the list was held still. */
  readonly waiting: number
  readonly isComplete: boolean
  readonly error: string | undefined
  hold(isHeld: boolean): void
  loadOlder(): void
  retry(): void
}

export const openLog = (filter: EventFilter): Log => {
  let events = $state.raw<ReadonlyArray<RunEvent>>([])
  let waiting = $state.raw<ReadonlyArray<RunEvent>>([])
  let isHeld = false
  /** Everything between these two cursors has been received, so a reconnect neither skips nor repeats. */
  let newest: number | undefined
  let oldest = $state<number>()
  let wanted = $state<number>()

  const release = (): void => {
    if (isHeld || waiting.length === 0) return
    events = waiting.concat(events)
    waiting = []
  }

  const live = follow(
    (api) => api.feed({ filter, cursor: newest }),
    ({ cursor, items }) => {
      if (newest === undefined) wanted = oldest = cursor
      newest = cursor
      waiting = items.toReversed().concat(waiting)
      release()
    }
  )
  const older = follow(
    (api) => (wanted ? Stream.fromEffect(api.earlierEvents({ filter, cursor: wanted })) : undefined),
    ({ cursor, items }) => {
      events = events.concat(items.toReversed())
      oldest = cursor
      wanted = undefined
    }
  )

  return {
    get events() {
      return events
    },
    get waiting() {
      return waiting.length
    },
    get isComplete() {
      return oldest === 0
    },
    get error() {
      return live.error ?? older.error
    },
    hold: (value) => {
      isHeld = value
      release()
    },
    loadOlder: () => void (wanted = oldest),
    retry: () => {
      live.reload()
      older.reload()
    }
  }
}
