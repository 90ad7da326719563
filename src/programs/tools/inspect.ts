/** `rick_workflow_inspect`: the panels, each cut to a size that an agent's context can take. */
import { Effect, Stream } from "effect"
import type { Tool } from "effect/ai"
import { Refused, type RickError } from "../../domain/errors.ts"
import type { RunEvent } from "../../domain/run/events.ts"
import { clip } from "../../domain/text.ts"
import type { Page } from "../../services/run/EventStore.ts"
import type { Operations } from "../../services/system/Api.ts"
import { asJson } from "./parameters.ts"
import type { WorkflowInspect } from "./runTools.ts"

type Arguments = Tool.Parameters<typeof WorkflowInspect>
type Panel = NonNullable<Arguments["include"]>[number]

const LONGEST_WAIT_SECONDS = 45
const PAGE_BUDGET = 40_000
const ITEM_BUDGET = 12_000
const PAGED: ReadonlyArray<Panel> = ["list", "events", "dead_letters", "output"]

/** The plan is the one large payload, and the status says what matters of it. */
const brief = (event: RunEvent): unknown => {
  if (event.type === "settings.changed") return { ...event, payload: {} }
  if (event.type !== "workflow.requested") return event
  const { prompt, repo, source, ticket, workflow } = event.payload
  return { ...event, payload: { prompt: clip(prompt, 500), dag: workflow.id, repo: repo?.path, ticket, source } }
}

/** Until the run ends or pauses, but never so long that a client gives up on the call. */
export const waitFor = (api: Operations, id: string, seconds = 0): Effect.Effect<unknown, RickError> =>
  seconds > 0
    ? Effect.timeoutOption(Stream.runDrain(api.watch({ id })), Math.min(seconds, LONGEST_WAIT_SECONDS) * 1000)
    : Effect.void

export const inspect = Effect.fnUntraced(function* (
  api: Operations,
  args: Arguments
): Effect.fn.Return<Record<string, unknown>, RickError> {
  const { limit = 20, persona, repo, source, status, ticket, wait_seconds, workflow_id: id } = args
  const panels = [...new Set<Panel>(args.include?.length ? args.include : [id === undefined ? "list" : "status"])]
  const cursor = args.cursor === undefined ? undefined : Number(args.cursor)
  if (args.cursor !== undefined && !/^\d{1,15}$/.test(args.cursor)) {
    return yield* new Refused({ message: "That is not a cursor. Pass the next_cursor of the last call." })
  }
  const pagedPanels = panels.filter((panel) => PAGED.includes(panel))
  if (cursor !== undefined && pagedPanels.length > 1) {
    return yield* new Refused({ message: `A cursor pages one panel. Include only one of ${pagedPanels.join(", ")}.` })
  }
  if (id !== undefined) yield* waitFor(api, id, wait_seconds)

  const result: Record<string, unknown> = {}
  /** Asks for fewer items until they fit. */
  const paged = Effect.fnUntraced(function* <A>(
    fetch: (paging: { cursor?: number; limit: number }) => Effect.Effect<Page<A>, RickError>,
    show: (item: A) => unknown
  ) {
    for (let size = limit; ; size = Math.ceil(size / 2)) {
      const page = yield* fetch({ cursor, limit: size })
      const items = page.items.map(show)
      if (size > 1 && JSON.stringify(items).length > PAGE_BUDGET / pagedPanels.length) continue
      const hasMore = items.length > 0 && (yield* fetch({ cursor: page.cursor, limit: 1 })).items.length > 0
      if (hasMore) result.next_cursor ??= String(page.cursor)
      return items
    }
  })
  const ofPersona = <A extends { readonly persona: string }>(entries: ReadonlyArray<A>): ReadonlyArray<A> =>
    entries.filter((entry) => entry.persona === (persona ?? entry.persona))

  const read = (panel: Panel): Effect.Effect<unknown, RickError> => {
    if (panel === "events") return paged((paging) => api.events({ id, ...paging }), brief)
    if (panel === "dead_letters") return paged(api.deadLetters, (letter) => letter)
    if (panel === "list") {
      return paged(
        (paging) => api.list({ filter: { repo, source, status, ticket }, ...paging }),
        ({ findings: _findings, notes: _notes, review: _review, steps: _steps, ...summary }) => summary
      )
    }
    if (id === undefined)
      return new Refused({ message: `The ${panel} panel needs a workflow_id. Find one with include: ["list"].` })
    switch (panel) {
      case "status":
        return api.status({ id })
      case "timeline":
        return Effect.map(api.timeline({ id }), ofPersona)
      case "tokens":
        return api.tokens({ id })
      case "verdicts":
        return Effect.map(api.verdicts({ id }), ofPersona)
      case "output":
        return paged(
          (paging) => api.logs({ id, step: persona, kind: "output", ...paging }),
          ({ round, step, text }) => ({ persona: step, round, text: clip(text, ITEM_BUDGET) })
        )
    }
  }
  for (const panel of panels) result[panel] = yield* read(panel)
  return asJson(result)
})
