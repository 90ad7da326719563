<!-- A tool's result: its gist where Rick knows its shape, and all of it on request. -->
<script lang="ts">
  import { gistOf, indented } from "../../../src/domain/chat/gist.ts"
  import { clip, shortId } from "../../../src/domain/text.ts"
  import Badge from "../components/Badge.svelte"
  import type { Tone } from "../components/tone.ts"
  import RunLinks from "./RunLinks.svelte"

  const { result, runs }: { result: string; runs: ReadonlyArray<string> } = $props()

  const TONES: Readonly<Record<string, Tone>> = { running: "accent", paused: "warn", completed: "good", failed: "bad" }

  const gist = $derived(gistOf(result))
  let open = $state(false)
</script>

<div class="result">
  {#if gist?.type === "runs"}
    {#each gist.runs as run (run.workflow_id)}
      <div>
        <div class="row">
          <a class="mono" href="/runs/{run.workflow_id}">{shortId(run.workflow_id)}</a>
          <span class="grow truncate">{run.title ?? run.dag}</span>
          <span title="At the time of the call"><Badge tone={TONES[run.status]}>{run.status}</Badge></span>
        </div>
        {#if run.error ?? run.waiting_on}<p class="muted small">{clip(run.error ?? run.waiting_on ?? "", 400)}</p>{/if}
      </div>
    {:else}
      <p class="muted">No runs.</p>
    {/each}
  {:else if gist?.type === "memories"}
    {#each gist.found as { at, kind, text }}
      <div>
        <p class="muted small">{kind} · {at.slice(0, 10)}</p>
        <p class="excerpt">{text.slice(0, 600)}</p>
      </div>
    {:else}
      <p class="muted">Nothing found.</p>
    {/each}
  {:else if gist?.type === "text"}
    <pre>{clip(gist.text, 4000)}</pre>
  {/if}
  <details bind:open>
    <summary class="muted small">Full result</summary>
    {#if open}
      <pre><RunLinks text={indented(result)} {runs} /></pre>
    {/if}
  </details>
</div>

<style>
  .result {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    padding-top: 8px;
    border-top: 1px solid var(--line);
  }
  .excerpt {
    display: -webkit-box;
    overflow: hidden;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 2;
    line-clamp: 2;
  }
  details pre {
    margin-top: 6px;
    padding: 8px 10px;
    border-radius: var(--radius);
    background: var(--sunken);
  }
</style>
