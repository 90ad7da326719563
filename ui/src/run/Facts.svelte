<script lang="ts">
  import { addUsage, noUsage, tokensOf } from "../../../src/domain/agent/usage.ts"
  import { elapsed } from "../../../src/domain/run/elapsed.ts"
  import type { RunStatus } from "../../../src/domain/run/status.ts"
  import { duration, shortId } from "../../../src/domain/text.ts"
  import { baseName, compact, dollars, now } from "../components/format.ts"
  import Link from "../components/Link.svelte"
  import Status from "../components/Status.svelte"

  const { status }: { status: RunStatus } = $props()

  // The steps' figures include what a running agent has used so far.
  const usage = $derived(status.steps.reduce((sum, step) => addUsage(sum, step.usage ?? noUsage), noUsage))
  const took = $derived(elapsed(status, now()))
</script>

<div class="row wrap muted">
  <span role="status" aria-label="Run status"><Status badge status={status.status} /></span>
  <span class="mono" title={status.workflow_id}>{shortId(status.workflow_id)}</span>
  <span>{status.dag}</span>
  {#if status.repo}<span title={status.repo}>{baseName(status.repo)}</span>{/if}
  {#if status.ticket}<span>{status.ticket}</span>{/if}
  {#if status.follows}<a href="/runs/{status.follows}">Follows {shortId(status.follows)}</a>{/if}
  {#if status.commit}<span class="mono truncate">{shortId(status.commit)} on {status.branch}</span>{/if}
  {#if status.pr_url}<Link href={status.pr_url}>Pull request</Link>{/if}
  <span class="grow wide"></span>
  <span>Round {status.round}</span>
  <span class="number">{duration(took)}</span>
  {#if tokensOf(usage) > 0}<span class="number">{compact(tokensOf(usage))} tokens</span>{/if}
  {#if status.usage.usd}<span class="number">{dollars(status.usage.usd)}</span>{/if}
</div>

<style>
  div {
    gap: 2px 14px;
    padding: 0 var(--gutter) 4px;
  }
</style>
