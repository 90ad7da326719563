/** An epic's tickets in waves: what blocks what, and which blockers have cleared. */
import { Graph, Result, Schema } from "effect"
import { Refused } from "../errors.ts"
import { ERASED } from "../run/erase.ts"
import { canRetry, isOver } from "../run/run.ts"
import { type RunStatus, StatusName } from "../run/status.ts"
import { NullableText } from "../schemas.ts"
import { shortId } from "../text.ts"
import type { Pull } from "./github.ts"

export const WaveTicket = Schema.Struct({
  ticket: Schema.String,
  title: Schema.String,
  /** From 1. Null for a blocker outside the epic. */
  wave: Schema.NullOr(Schema.Int),
  blocked_by: Schema.Array(Schema.String),
  state: Schema.Literals([
    ...StatusName.pick(["queued", "running", "paused", "failed", "cancelled"]).literals,
    "ready",
    "blocked",
    "open",
    "in review",
    "unmerged",
    "merged",
    "done",
    "unknown"
  ]),
  /** What it needs next. */
  detail: NullableText,
  workflow_id: NullableText,
  pr_url: NullableText
})
export type WaveTicket = typeof WaveTicket.Type

export const Board = Schema.Struct({
  epic: Schema.String,
  title: Schema.String,
  /** How many the whole epic has. */
  waves: Schema.Int,
  /** By wave, and then their blockers outside the epic. */
  tickets: Schema.Array(WaveTicket)
})
export type Board = typeof Board.Type

/** A Jira ticket or a GitHub issue, named as runs name it. */
export interface Item {
  readonly ticket: string
  readonly title: string
  readonly done: boolean
  readonly isChild: boolean
  readonly blockedBy: ReadonlyArray<string>
}

export interface Epic {
  readonly epic: string
  readonly title: string
  /** Its children, and what blocks them from outside. */
  readonly items: ReadonlyArray<Item>
}

export interface Evidence {
  /** The runs that develop the ticket, newest first. */
  readonly runs: ReadonlyArray<RunStatus>
  /** The last commit that they made is in the base. */
  readonly isInBase: boolean
  readonly pulls: ReadonlyArray<Pick<Pull, "url" | "state"> & { readonly isForBase: boolean }>
}

export type Progress = Pick<WaveTicket, "state" | "detail" | "workflow_id" | "pr_url">

export const hasCleared = ({ state }: Pick<Progress, "state">): boolean => state === "merged" || state === "done"

export const progressOf = ({ done }: Pick<Item, "done">, { isInBase, pulls, runs }: Evidence): Progress => {
  const live = runs.find((each) => !isOver(each))
  const run = live ?? runs.find(({ commit }) => commit !== null) ?? runs[0]
  const open = pulls.find(({ state }) => state === "open")
  const merged = pulls.filter(({ isForBase, state }) => state === "merged" && isForBase)
  const is = (state: Progress["state"], detail: string | null = null): Progress => ({
    state,
    detail,
    workflow_id: run?.workflow_id ?? null,
    pr_url: (open ?? merged[0])?.url ?? run?.pr_url ?? pulls[0]?.url ?? null
  })
  if (live && live.status !== "completed" && !merged.some(({ url }) => url === live.pr_url))
    return is(live.status, live.waiting_on)
  if (isInBase || (merged.length > 0 && !open)) return is("merged")
  if (run && run.status !== "completed" && canRetry(run))
    return run.title === ERASED
      ? is(run.status, "Its run was erased. Start a new one with `rick run`.")
      : is(run.status, `Continue it with \`rick retry ${shortId(run.workflow_id)}\`.`)
  if (open) return is("in review", "Merge its pull request.")
  if (run) return is("unmerged", `Its code is not in the base. Merge ${run.branch ?? "it"}.`)
  return is(done ? "done" : "open")
}

/** Each edge leads from a blocker to what it blocks. */
export const graphOf = <A extends { readonly ticket: string }>(
  nodes: ReadonlyArray<A>,
  blockersOf: (node: A) => ReadonlyArray<string>
): Graph.DirectedGraph<A, string> =>
  Graph.directed<A, string>((draft) => {
    const indices = new Map(nodes.map((node) => [node.ticket, Graph.addNode(draft, node)]))
    for (const [to, node] of nodes.entries())
      for (const from of blockersOf(node).flatMap((ticket) => indices.get(ticket) ?? []))
        Graph.addEdge(draft, from, to, "")
  })

/** A child's wave follows the last wave that it waits for. Blockers outside the epic add none of their own. */
export const wavesOf = ({ items }: Epic): Result.Result<ReadonlyMap<string, number>, Refused> => {
  const graph = graphOf(items, ({ blockedBy }) => blockedBy)
  const cycle = Graph.findCycle(graph)
  if (cycle._tag === "Some") {
    const path = cycle.value.path.map((index) => items[index]?.ticket).join(" blocks ")
    return Result.fail(new Refused({ message: `Tickets block each other in a cycle: ${path}. Remove one link.` }))
  }
  const waves = new Map<string, number>()
  for (const { blockedBy, isChild, ticket } of Graph.values(Graph.topo(graph)))
    waves.set(ticket, Math.max(0, ...blockedBy.map((blocker) => waves.get(blocker) ?? 0)) + Number(isChild))
  return Result.succeed(waves)
}

/** The children in `wave`, or all of them, and what they wait for. */
export const itemsIn = (
  { items }: Epic,
  waves: ReadonlyMap<string, number>,
  wave: number | undefined
): Record<"children" | "blockers", ReadonlyArray<Item>> => {
  const waveOf = ({ ticket }: Item): number => waves.get(ticket) ?? 0
  const children = items.filter((item) => item.isChild && (wave === undefined || waveOf(item) === wave))
  const needed = new Set(children.flatMap(({ blockedBy }) => blockedBy))
  return {
    children: children.toSorted((a, b) => waveOf(a) - waveOf(b)),
    blockers: items.filter((item) => needed.has(item.ticket) && !children.includes(item))
  }
}

/** A child that nobody has begun is ready once all of its blockers have cleared. */
export const placed = (
  { blockedBy, isChild, ticket, title }: Item,
  waves: ReadonlyMap<string, number>,
  progress: (ticket: string) => Progress
): WaveTicket => {
  const own = progress(ticket)
  if (!isChild) return { ticket, title, wave: null, blocked_by: blockedBy, ...own }
  const entry = { ticket, title, wave: waves.get(ticket) ?? null, blocked_by: blockedBy, ...own }
  if (own.state !== "open") return entry
  const awaited = blockedBy
    .filter((each) => !hasCleared(progress(each)))
    .map((each) => `${each} (${progress(each).state})`)
  return awaited.length === 0
    ? { ...entry, state: "ready" }
    : { ...entry, state: "blocked", detail: `It waits for ${awaited.join(", ")}.` }
}
