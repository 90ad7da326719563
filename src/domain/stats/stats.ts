/** How runs have gone, in all and by week, workflow and backend. */
import { Schema } from "effect"
import { recurring, RecurringFinding, type Sighting } from "./recurring.ts"

/** Null where no run has the figure. */
const Mean = Schema.NullOr(Schema.Finite)

export const Figures = Schema.Struct({
  runs: Schema.Int,
  completed: Schema.Int,
  /** The runs whose change was accepted or rejected, and those of them that completed with no rejection. */
  judged: Schema.Int,
  first_round_passes: Schema.Int,
  first_round_pass_rate: Mean,
  rounds_per_run: Mean,
  /** The time that its steps worked, added up. */
  ms_per_run: Mean,
  /** Over the runs whose whole cost is known. */
  usd_per_run: Mean,
  unknown_cost_runs: Schema.Int
})
export type Figures = typeof Figures.Type

const Breakdown = Schema.Array(Schema.Struct({ name: Schema.String, ...Figures.fields }))

export const Stats = Schema.Struct({
  total: Figures,
  /** Oldest first, each named by its Monday in UTC. */
  by_week: Breakdown,
  by_workflow: Breakdown,
  by_backend: Breakdown,
  findings: Schema.Array(RecurringFinding)
})
export type Stats = typeof Stats.Type

type Sum = "runs" | "completed" | "judged" | "passes" | "rounds" | "millis" | "priced" | "usd"
type Dimension = "week" | "dag" | "backend"

/** Sums over the runs that share a week, a workflow and a backend. */
export type Tally = Readonly<Record<Sum, number> & Record<Dimension, string>>

const ratio = (part: number, whole: number): number | null => (whole === 0 ? null : part / whole)

const figuresOf = (tallies: ReadonlyArray<Tally>): Figures => {
  const sum = (field: Sum): number => tallies.reduce((total, tally) => total + tally[field], 0)
  const runs = sum("runs")
  return {
    runs,
    completed: sum("completed"),
    judged: sum("judged"),
    first_round_passes: sum("passes"),
    first_round_pass_rate: ratio(sum("passes"), sum("judged")),
    rounds_per_run: ratio(sum("rounds"), runs),
    ms_per_run: ratio(sum("millis"), runs),
    usd_per_run: ratio(sum("usd"), sum("priced")),
    unknown_cost_runs: runs - sum("priced")
  }
}

export const statsOf = (tallies: ReadonlyArray<Tally>, sightings: ReadonlyArray<Sighting>): Stats => {
  const by = (dimension: Dimension): typeof Breakdown.Type =>
    [...Map.groupBy(tallies, (tally) => tally[dimension])]
      .map(([name, some]) => ({ name, ...figuresOf(some) }))
      .toSorted((a, b) => a.name.localeCompare(b.name))
  return {
    total: figuresOf(tallies),
    by_week: by("week"),
    by_workflow: by("dag"),
    by_backend: by("backend"),
    findings: recurring(sightings)
  }
}
