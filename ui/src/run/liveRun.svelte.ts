/** One run as it happens. Its state comes from the engine's own `evolve`, and a reconnect goes on from the last event and text. */
import { Stream } from "effect"
import type { RunEvent } from "../../../src/domain/run/events.ts"
import { evolve, replay } from "../../../src/domain/run/evolve.ts"
import type { StoredText } from "../../../src/domain/run/logText.ts"
import type { Run } from "../../../src/domain/run/run.ts"
import type { RunStatus } from "../../../src/domain/run/status.ts"
import { follow, type Query } from "../api/client.svelte.ts"

export interface LiveRun {
  readonly run: Run
  readonly status: RunStatus
  readonly events: ReadonlyArray<RunEvent>
  readonly texts: ReadonlyArray<StoredText>
}

/** What has not changed keeps its identity, so that it is not worked out again. */
const extended = <A>(old: ReadonlyArray<A> = [], more: ReadonlyArray<A>): ReadonlyArray<A> =>
  more.length === 0 ? old : old.concat(more)

export const liveRun = (id: string): Query<LiveRun> => {
  let seen: LiveRun | undefined
  return follow((api) =>
    Stream.map(
      api.followRun({ id, version: seen?.run.version ?? 0, position: seen?.texts.at(-1)?.position ?? 0 }),
      ({ events, status, texts }) => {
        const run = seen ? events.reduce(evolve, seen.run) : replay(events)
        seen = run && { run, status, events: extended(seen?.events, events), texts: extended(seen?.texts, texts) }
        return seen
      }
    ).pipe(Stream.filter((live) => live !== undefined))
  )
}
