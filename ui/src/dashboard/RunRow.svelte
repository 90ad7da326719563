<script lang="ts">
  import type { RunStatus } from "../../../src/domain/run/status.ts"
  import { headline, shortId } from "../../../src/domain/text.ts"
  import Badge from "../components/Badge.svelte"
  import { baseName, dollars } from "../components/format.ts"
  import Message from "../components/Message.svelte"
  import Status, { toneOf } from "../components/Status.svelte"
  import Time from "../components/Time.svelte"

  const { explained, run }: { run: RunStatus; explained: boolean } = $props()
  const why = $derived(run.hint ? `Approve its plan: ${run.hint.plan}` : (run.error ?? run.waiting_on))
</script>

<a href="/runs/{run.workflow_id}" data-run>
  <div class="row">
    <Status status={run.status} />
    <span class="mono muted wide">{shortId(run.workflow_id)}</span>
    <span class="title truncate">{run.title}</span>
    {#if run.ticket}<Badge>{run.ticket}</Badge>{/if}
    {#if run.round > 1}
      <span class="wide"><Badge>Round {run.round}</Badge></span>
    {/if}
    <span class="grow"></span>
    {#if explained}
      <span class="steps wide" aria-hidden="true">
        {#each run.steps.slice(0, 16) as step (step.id)}<i data-tone={toneOf(step.status)}></i>{/each}
      </span>
    {/if}
    <span class="column muted truncate wide">{run.dag}</span>
    <span class="column muted truncate wide">{baseName(run.repo ?? "")}</span>
    <span class="figure muted number wide">{dollars(run.usage.usd)}</span>
    <span class="figure muted number"><Time at={run.created_at} /></span>
  </div>
  {#if explained && why}
    <p class="muted small truncate"><Message text={headline(why, 300)} /></p>
  {/if}
</a>

<style>
  a {
    display: block;
    padding: 9px var(--gutter);
    color: inherit;
    line-height: 20px;
    text-decoration: none;
  }
  a:hover,
  a:focus-visible {
    background: var(--hover);
  }
  .row {
    gap: 10px;
    height: 20px;
  }
  .title {
    font-weight: 500;
  }
  .column {
    flex: none;
    width: min(104px, 8vw);
  }
  .figure {
    flex: 0 0 58px;
  }
  .steps {
    display: flex;
    flex: 0 0 72px;
    gap: 2px;
    margin-right: 12px;
  }
  i {
    flex: 1;
    height: 4px;
    border-radius: 2px;
    background: var(--tone);
    opacity: 0.75;
  }
  i[data-tone="neutral"] {
    background: var(--line-strong);
  }
  p {
    padding-left: 94px;
  }
  @media (max-width: 720px) {
    p {
      padding-left: 26px;
    }
  }
</style>
