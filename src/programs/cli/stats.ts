/** `rick stats`. */
import { Effect } from "effect"
import { Command } from "effect/cli"
import { resolve } from "node:path"
import type { Figures, Stats } from "../../domain/stats/stats.ts"
import { duration, headline } from "../../domain/text.ts"
import { expandHome } from "../../domain/workspace/paths.ts"
import { Api } from "../../services/system/Api.ts"
import { Environment } from "../../services/system/Environment.ts"
import { harmless, table } from "./format.ts"
import { option, report } from "./root.ts"

const LEGEND = `First-round pass: of the runs whose change was judged, those that completed with no check or reviewer rejecting it.
Rounds, time and cost are means over runs that have ended. Time leaves out pauses. Jobs and bare workspaces do not count.`

const passes = ({ first_round_pass_rate: rate, first_round_passes, judged }: Figures): string =>
  rate === null ? "-" : `${Math.round(rate * 100)}% (${first_round_passes}/${judged})`

const cost = ({ unknown_cost_runs: unknown, usd_per_run: usd }: Figures): string => {
  // A mean of zero beside unknown costs comes from runs that ended before any agent began.
  if (usd === null || (usd === 0 && unknown > 0)) return "unknown"
  const amount = usd > 0 && usd < 0.005 ? "<$0.01" : `$${usd.toFixed(2)}`
  return unknown === 0 ? amount : `${amount} (${unknown} unknown)`
}

const row = (each: Figures & { readonly name: string }): ReadonlyArray<string> => [
  each.name,
  String(each.runs),
  String(each.completed),
  passes(each),
  each.rounds_per_run?.toFixed(1) ?? "-",
  duration(each.ms_per_run ?? 0),
  cost(each)
]

const describe = ({ by_backend, by_week, by_workflow, findings, total }: Stats): string => {
  const sections = Object.entries({ WEEK: by_week, WORKFLOW: by_workflow, BACKEND: by_backend })
  const figures = table([
    ["", "RUNS", "COMPLETED", "FIRST-ROUND PASS", "ROUNDS", "TIME", "COST"],
    row({ name: "All", ...total }),
    ...sections.flatMap(([title, rows]) => [[], [title], ...rows.map(row)])
  ])
  const recurring = table([
    ["RUNS", "FROM", "RECURRING FINDING"],
    ...findings.map(({ persona, runs, text }) => [String(runs), persona, headline(text, 100)])
  ])
  return harmless([figures, findings.length > 0 ? recurring : "No finding has recurred.", LEGEND].join("\n\n"))
}

export const stats = Command.make(
  "stats",
  {
    repo: option("repo", "PATH", "Only this repository's runs (default: all)"),
    since: option("since", "WHEN", "Only runs started since a date or an age, such as 2026-03-01, 30d or 8w")
  },
  Effect.fnUntraced(function* ({ repo, since }) {
    const { cwd, userHome } = yield* Environment
    const path = repo === undefined ? undefined : resolve(cwd, expandHome(repo, userHome))
    const found = yield* (yield* Api).stats({ repo: path, since })
    const none = (repo ?? since) ? "No run that has ended matches. Widen --repo or --since." : "No run has ended yet."
    yield* report(found, () => (found.total.runs === 0 ? none : describe(found)))
  })
).pipe(Command.withDescription("Show pass rate, rounds, time and cost per run, and the findings that recur"))
