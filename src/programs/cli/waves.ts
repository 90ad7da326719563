/** `rick waves`. */
import { Effect } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { Refused } from "../../domain/errors.ts"
import { headline, shortId } from "../../domain/text.ts"
import type { WaveTicket } from "../../domain/tracker/waves.ts"
import { waveName } from "../../domain/tracker/waveViews.ts"
import { Api } from "../../services/system/Api.ts"
import { harmless, table } from "./format.ts"
import { callerIn, Exit, option, report, toggle } from "./root.ts"

const epic = Argument.String("epic").pipe(
  Argument.withDescription("A Jira epic's key, owner/repo#7 for an issue with sub-issues, or the URL of either")
)
const wave = Flag.Int("wave").pipe(Flag.withDescription("Only this wave"), Flag.withDefault(undefined))

const show = Effect.fnUntraced(function* (
  asked: { readonly epic: string; readonly wave: number | undefined },
  columns: Readonly<Record<string, (ticket: WaveTicket) => string>>
) {
  const board = yield* (yield* Api).waves(asked)
  const rows = [
    ["WAVE", "TICKET", "STATE", ...Object.keys(columns)],
    ...board.tickets.map((each) => [
      waveName(each),
      each.ticket,
      each.state,
      ...Object.values(columns).map((cell) => cell(each))
    ])
  ]
  yield* report(board, () => harmless(`${board.epic}: ${board.title}\n\n${table(rows)}`))
})

const PLAN = {
  "BLOCKED BY": ({ blocked_by }: WaveTicket): string => blocked_by.join(", "),
  TITLE: ({ title }: WaveTicket): string => headline(title, 60)
}

const plan = Command.make("plan", { epic, wave }, (asked) => show(asked, PLAN)).pipe(
  Command.withDescription("Show the waves, and what blocks each ticket")
)

const status = Command.make("status", { epic, wave }, (asked) =>
  show(asked, {
    RUN: ({ workflow_id }) => shortId(workflow_id ?? ""),
    "PULL REQUEST": ({ pr_url }) => pr_url ?? "",
    NEXT: ({ detail }) => headline(detail ?? "", 300)
  })
).pipe(Command.withDescription("Show each ticket's run and pull request, and what it needs next"))

const launch = Command.make(
  "launch",
  {
    epic,
    wave,
    dag: option("dag", "ID", "The workflow (default: jira-dev or github-dev)"),
    repo: option("repo", "PATH", "The repository's path or name (default: the ticket's, or the current one)"),
    dry_run: toggle("dry-run", "Say what would start, and start nothing")
  },
  Effect.fnUntraced(function* (asked) {
    const tickets = yield* (yield* Api).launchWaves({ ...(yield* callerIn()), ...asked })
    const rows = tickets.map((each) => [each.ticket, each.outcome, shortId(each.workflow_id ?? ""), each.detail ?? ""])
    yield* report({ tickets }, () => harmless(table(rows)) || "Every ticket is merged or done.")
    if (tickets.some(({ outcome }) => outcome === "refused")) return yield* new Exit({ code: 1 })
  })
).pipe(Command.withDescription("Start one run for each ticket whose blockers are merged"))

export const waves = Command.make(
  "waves",
  { epic: Argument.withDefault(epic, undefined), wave },
  Effect.fnUntraced(function* (asked) {
    if (asked.epic === undefined) return yield* new Refused({ message: "Name an epic, as in `rick waves SHOP-1`." })
    yield* show({ ...asked, epic: asked.epic }, PLAN)
  })
).pipe(
  Command.withDescription("Plan and launch an epic's tickets in waves"),
  Command.withSubcommands([plan, launch, status])
)
