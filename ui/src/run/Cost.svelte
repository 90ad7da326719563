<script lang="ts">
  import type { Usage } from "../../../src/domain/agent/usage.ts"
  import { historyEntry, tokenReport } from "../../../src/domain/run/history.ts"
  import Empty from "../components/Empty.svelte"
  import { compact, dollars } from "../components/format.ts"
  import type { LiveRun } from "./liveRun.svelte.ts"

  const { live }: { live: LiveRun } = $props()

  const entries = $derived(
    live.events.map(historyEntry).flatMap((each) => (each?.model === "tokens" ? each.entry : []))
  )
  const report = $derived(tokenReport(entries))
</script>

{#snippet table(title: string, rows: Readonly<Record<string, Usage>>)}
  <table>
    <thead>
      <tr>
        <th>{title}</th>
        {#each ["Input", "Cached", "Output", "Cost"] as name}<th class="number">{name}</th>{/each}
      </tr>
    </thead>
    <tbody>
      {#each [...Object.entries(rows), ["Total", report.total] as const] as [name, { cached, input, output, usd }]}
        <tr>
          <td>{name}</td>
          {#each [input, cached, output] as count}<td class="number" title={String(count)}>{compact(count)}</td>{/each}
          <td class="number">{dollars(usd)}</td>
        </tr>
      {/each}
    </tbody>
  </table>
{/snippet}

<div class="body stack">
  {#if entries.length === 0}
    <Empty title="Nothing spent">Tokens and cost appear when an agent has answered.</Empty>
  {:else}
    {@render table("Step", report.by_step)}
    {@render table("Agent", report.by_backend)}
    <p class="muted small">A dash is a cost that the agent did not report. On a subscription, cost is an estimate.</p>
  {/if}
</div>

<style>
  .body {
    gap: 24px;
  }
  table {
    max-width: 760px;
    table-layout: fixed;
  }
  th:first-child {
    width: 30%;
  }
  tbody tr:last-child {
    font-weight: 600;
  }
</style>
