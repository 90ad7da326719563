<!-- What memory told each agent, word for word. -->
<script lang="ts">
  import { memoryProblem } from "../../../src/domain/run/briefings.ts"
  import Empty from "../components/Empty.svelte"
  import Notice from "../components/Notice.svelte"
  import type { LiveRun } from "./liveRun.svelte.ts"

  const { live }: { live: LiveRun } = $props()

  const briefings = $derived(live.texts.filter(({ kind }) => kind === "briefing"))
  const problem = $derived(memoryProblem(live.run))
</script>

<div class="body stack">
  {#if problem}<Notice tone="warn" text={problem} />{/if}
  {#each briefings as { position, round, step, text }, index (position)}
    <details class="card" open={index === 0}>
      <summary><b>{step}</b> <span class="muted">round {round}</span></summary>
      <pre>{text}</pre>
    </details>
  {:else}
    <Empty title="No briefing">
      Memory has given this run's agents nothing. It learns from each run, and from the project after
      <code>rick init</code>.
    </Empty>
  {/each}
</div>

<style>
  b {
    font-weight: 600;
  }
  pre {
    max-width: 120ch;
    margin-top: 10px;
  }
</style>
