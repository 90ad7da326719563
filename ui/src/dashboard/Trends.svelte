<!-- Figures over the runs that have ended, each with a bar for every week. -->
<script lang="ts" module>
  export const WEEKS = 12
</script>

<script lang="ts">
  import type { Figures, Stats } from "../../../src/domain/stats/stats.ts"
  import { dollars } from "../components/format.ts"

  const { stats }: { stats: Stats } = $props()

  const DAY = 86_400_000

  interface Trend {
    readonly label: string
    /** The value of a full bar. By default the largest. */
    readonly full?: number
    of(figures: Figures): number | null
    show(value: number): string
    note(figures: Figures): string
  }

  const TRENDS: ReadonlyArray<Trend> = [
    {
      label: "First-round pass",
      full: 1,
      of: ({ first_round_pass_rate }) => first_round_pass_rate,
      show: (rate) => `${Math.round(rate * 100)}%`,
      note: ({ first_round_passes, judged }) => `${first_round_passes} of ${judged} judged`
    },
    {
      label: "Spend",
      of: ({ runs, unknown_cost_runs, usd_per_run }) => usd_per_run && usd_per_run * (runs - unknown_cost_runs),
      show: dollars,
      note: ({ unknown_cost_runs, usd_per_run }) =>
        unknown_cost_runs > 0 ? `${unknown_cost_runs} of unknown cost` : `${dollars(usd_per_run)} a run`
    },
    {
      label: "Runs ended",
      of: ({ runs }) => runs,
      show: (runs) => runs.toLocaleString("en"),
      note: ({ completed }) => `${completed.toLocaleString("en")} completed`
    }
  ]

  // The period starts within a week, so it touches one more.
  const weeks = $derived(
    Array.from({ length: WEEKS + 1 }, (_, index) => {
      const day = new Date(Date.now() - (WEEKS - index) * 7 * DAY)
      const monday = new Date(day.getTime() - ((day.getUTCDay() + 6) % 7) * DAY).toISOString().slice(0, 10)
      return { monday, figures: stats.by_week.find(({ name }) => name === monday) }
    })
  )

  const shown = ({ of, show }: Trend, figures: Figures | undefined): string => {
    const value = figures ? of(figures) : null
    return value === null ? "–" : show(value)
  }
</script>

<section aria-label="The last {WEEKS} weeks">
  {#each TRENDS as trend (trend.label)}
    {const values = $derived(weeks.map(({ figures }) => (figures && trend.of(figures)) ?? 0))}
    {const labels = $derived(weeks.map(({ figures, monday }) => `Week of ${monday}: ${shown(trend, figures)}`))}
    <div class="card">
      <div>
        <h2 class="muted small">{trend.label}<span class="wide">{`, ${WEEKS} weeks`}</span></h2>
        <strong>{shown(trend, stats.total)}</strong>
        <p class="muted small wide">{trend.note(stats.total)}</p>
      </div>
      <div class="bars" role="img" aria-label={labels.join(". ")}>
        {#each values as value, index}
          <span title={labels[index]}>
            <i style:height="{(100 * value) / (trend.full ?? (Math.max(...values) || 1))}%"></i>
          </span>
        {/each}
      </div>
    </div>
  {/each}
</section>

<style>
  section {
    display: grid;
    grid-template-columns: repeat(3, minmax(0, 1fr));
    gap: calc(var(--gutter) / 2);
    padding: 16px var(--gutter) 0;
  }
  .card {
    display: flex;
    flex-wrap: wrap;
    align-items: end;
    justify-content: space-between;
    gap: 4px 16px;
  }
  h2 {
    font-weight: 500;
    white-space: nowrap;
  }
  strong {
    font-size: 22px;
    font-weight: 600;
    letter-spacing: -0.02em;
  }
  .bars {
    display: flex;
    flex: 0 1 160px;
    gap: 3px;
    height: 52px;
    margin-bottom: 3px;
  }
  .bars span {
    display: flex;
    flex: 1;
    align-items: end;
    border-bottom: 2px solid var(--line-strong);
  }
  i {
    flex: 1;
    margin-bottom: -2px;
    border-radius: 2px 2px 0 0;
    background: color-mix(in srgb, var(--accent) 45%, var(--raised));
  }
  span:last-child i,
  span:hover i {
    background: var(--accent);
  }
  @media (max-width: 720px) {
    .card {
      padding: 8px 9px;
    }
    strong {
      font-size: 17px;
    }
    .bars {
      gap: 2px;
      height: 20px;
    }
  }
</style>
