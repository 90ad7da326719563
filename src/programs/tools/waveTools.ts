/** The tools for an epic: its waves, and a picture of them. */
import { Effect, Schema } from "effect"
import { Tool, Toolkit } from "effect/ai"
import type { Caller } from "../../domain/api/runs.ts"
import { clip } from "../../domain/text.ts"
import { mermaidOf, tableOf } from "../../domain/tracker/waveViews.ts"
import { Api } from "../../services/system/Api.ts"
import { count, required, result, text } from "./parameters.ts"

const BUDGET = 36_000

const epic = required("A Jira epic's key, owner/repo#7 for an issue with sub-issues, or the URL of either")

const WaveManager = Tool.make("rick_wave_manager", {
  description:
    "Work through an epic in waves of tickets that do not block each other. launch starts one run for each ticket whose blockers are merged, never a second; launch again after merging. cleanup removes finished runs' workspaces.",
  parameters: Schema.Struct({
    action: Schema.Literals(["plan", "launch", "status", "cleanup", "pr_links"]),
    epic,
    wave: count(1, 10_000, "Only this wave"),
    dag: text("For launch: another workflow"),
    repo: text("For launch: the repository's path or name. Default: the ticket's, or the current project"),
    dry_run: Schema.optionalKey(Schema.Boolean.annotate({ description: "For launch and cleanup: change nothing" })),
    offset: count(0, 100_000, "next_offset from the last call")
  }),
  ...result
})
  .annotate(Tool.Destructive, true)
  .annotate(Tool.Idempotent, true)
  .annotate(Tool.OpenWorld, true)

const ProjectSync = Tool.make("rick_project_sync", {
  description: "An epic as a Mermaid dependency graph and a Markdown status table.",
  parameters: Schema.Struct({ epic }),
  ...result
})
  .annotate(Tool.Readonly, true)
  .annotate(Tool.Destructive, false)
  .annotate(Tool.Idempotent, true)
  .annotate(Tool.OpenWorld, true)

export const WaveTools = Toolkit.make(WaveManager, ProjectSync)

const paged = (name: string, all: ReadonlyArray<object>, offset: number): Record<string, unknown> => {
  let size = 0
  const page = all.slice(offset).filter((each, index) => (size += JSON.stringify(each).length) <= BUDGET || index === 0)
  const end = offset + page.length
  return { [name]: page, ...(end < all.length && { next_offset: end }) }
}

export const waveToolHandlers = Effect.fnUntraced(function* (caller: Caller) {
  const api = yield* Api
  return yield* WaveTools.toHandlers({
    rick_wave_manager: Effect.fnUntraced(function* ({ action, dag, dry_run, offset = 0, repo, ...asked }) {
      if (action === "launch")
        return paged("tickets", yield* api.launchWaves({ ...caller, ...asked, dag, dry_run, repo }), offset)
      if (action === "cleanup") return paged("workspaces", yield* api.cleanUpWaves({ ...asked, dry_run }), offset)
      const { tickets, ...board } = yield* api.waves(asked)
      if (action !== "pr_links") return { ...board, ...paged("tickets", tickets, offset) }
      const links = tickets.flatMap(({ pr_url, state, ticket, wave }) =>
        pr_url === null || wave === null ? [] : [{ ticket, wave, state, pr_url }]
      )
      return paged("pull_requests", links, offset)
    }),

    rick_project_sync: Effect.fnUntraced(function* (asked) {
      const board = yield* api.waves(asked)
      const mermaid = [true, false].map((titles) => mermaidOf(board, titles)).find(({ length }) => length < BUDGET / 2)
      const whole = tableOf(board)
      const table = clip(whole, BUDGET - (mermaid?.length ?? 0))
      const note = "The epic is too large to show whole. Page through it with rick_wave_manager's status."
      const isWhole = mermaid !== undefined && table === whole
      return { epic: board.epic, title: board.title, mermaid: mermaid ?? null, table, ...(!isWhole && { note }) }
    })
  })
})
