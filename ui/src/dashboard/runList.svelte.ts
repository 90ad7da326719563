/** The runs that match a filter: all that have not ended, the rest a page at a time, and every change as it happens. */
import { Effect, Stream } from "effect"
import { isOver } from "../../../src/domain/run/run.ts"
import type { RunFilter, RunStatus } from "../../../src/domain/run/status.ts"
import { action, follow, type Query } from "../api/client.svelte.ts"

const FIRST_PAGE = 100
const LATER_PAGE = 500

export interface RunList {
  readonly query: Query<unknown>
  /** Newest first. A run that has changed is here whether or not it matches. */
  readonly runs: ReadonlyArray<RunStatus>
  readonly hasMore: boolean
  readonly error: string | undefined
  loadMore(): Promise<void>
}

export const runList = (filter: () => RunFilter, onEnded: () => void): RunList => {
  let known = new Map<string, RunStatus>()
  let runs = $state.raw<ReadonlyArray<RunStatus>>([])
  let cursor = $state<number>()

  const add = (some: ReadonlyArray<RunStatus>): void => {
    for (const run of some) known.set(run.workflow_id, run)
    runs = [...known.values()].sort((a, b) => Number(a.created_at < b.created_at) - Number(a.created_at > b.created_at))
  }

  const query = follow(
    (api) => {
      const firstPage = api.list({ filter: filter(), limit: FIRST_PAGE })
      return Stream.mapEffect(api.changes({}), (changed, index) =>
        Effect.map(index === 0 ? firstPage : Effect.succeed(undefined), (page) => ({ changed, page }))
      )
    },
    ({ changed, page }) => {
      if (page) {
        known = new Map()
        cursor = page.items.length < FIRST_PAGE ? undefined : page.cursor
      }
      add([...changed, ...(page?.items ?? [])])
      if (changed.some(isOver)) onEnded()
    }
  )

  const more = action((api, from: number) => api.list({ filter: filter(), cursor: from, limit: LATER_PAGE }))

  const loadMore = async (): Promise<void> => {
    if (cursor === undefined || more.busy) return
    const asked = known
    const page = (await more.run(cursor))?.value
    if (page === undefined) return
    if (asked !== known) return loadMore()
    cursor = page.items.length < LATER_PAGE ? undefined : page.cursor
    add(page.items.filter(({ workflow_id }) => !known.has(workflow_id)))
  }

  return {
    query,
    loadMore,
    get runs() {
      return runs
    },
    get hasMore() {
      return cursor !== undefined
    },
    get error() {
      return more.error
    }
  }
}
