<script lang="ts">
  import { isActive } from "../../../src/domain/run/run.ts"
  import Badge from "../components/Badge.svelte"
  import Markdown from "../components/Markdown.svelte"
  import Message from "../components/Message.svelte"
  import Notice from "../components/Notice.svelte"
  import { toneOf } from "../components/Status.svelte"
  import Finding from "./Finding.svelte"
  import Graph from "./Graph.svelte"
  import type { LiveRun } from "./liveRun.svelte.ts"
  import Timeline from "./Timeline.svelte"

  const { live }: { live: LiveRun } = $props()
  const { run, status } = $derived(live)

  /** While a step runs, the graph says so already. */
  const isEvident = $derived(isActive(run) && !run.stalled && status.steps.some((step) => step.status === "running"))
  const why = $derived(status.error ?? (isEvident ? null : status.waiting_on))
  const prompt = $derived(run.plan.prompt)
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (what scrolls must be reachable by keyboard) -->
<div class="body stack" role="region" aria-label="Overview" tabindex="0">
  {#if status.hint}
    <section class="card stack plan" aria-label="Plan">
      <div class="row">
        <h2 class="grow">This plan waits for your approval</h2>
        <Badge tone="warn">{Math.round(status.hint.confidence * 100)}% confident</Badge>
      </div>
      <Markdown text={status.hint.plan} />
      {#each status.hint.blockers as blocker}<Notice tone="warn" text={blocker} />{/each}
    </section>
  {:else if why && !isActive(run)}
    <Notice tone={toneOf(status.status)} text={why} />
  {/if}
  <Graph {run} {status} />
  <div class="columns">
    <div class="stack">
      <Timeline {live} />
      {#if why && isActive(run)}
        <p class="muted"><Message text={why} /></p>
      {/if}
    </div>
    <div class="stack">
      {#if run.findings.length > 0}
        <h2>Findings</h2>
        {#each run.findings as finding (finding.id)}<Finding {finding} diffOf={run.id} />{/each}
      {/if}
      <h2>Task</h2>
      <Markdown text={prompt} />
      {#if status.notes.length > 0}
        <h2>Notes</h2>
        {#each status.notes as note}
          <p class="muted"><Message text={note} /></p>
        {/each}
      {/if}
    </div>
  </div>
</div>

<style>
  .body {
    gap: 18px;
  }
  .plan {
    border-color: var(--warn);
  }
  .columns {
    display: grid;
    grid-template-columns: minmax(0, 1fr) 320px;
    gap: 24px 32px;
    overflow-wrap: anywhere;
  }
  .columns .stack {
    gap: 8px;
  }
  h2:not(:first-child) {
    margin-top: 12px;
  }
  @media (max-width: 1100px) {
    .columns {
      grid-template-columns: minmax(0, 1fr);
    }
  }
</style>
