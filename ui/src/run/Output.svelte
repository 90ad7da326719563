<!-- What agents, setup and checks print, as they print it. -->
<script lang="ts">
  import Empty from "../components/Empty.svelte"
  import Markdown from "../components/Markdown.svelte"
  import Status from "../components/Status.svelte"
  import VirtualList from "../components/VirtualList.svelte"
  import { route } from "../shell/router.svelte.ts"
  import type { LiveRun } from "./liveRun.svelte.ts"
  import { outputRows } from "./outputRows.ts"
  import Split from "./Split.svelte"

  const { live }: { live: LiveRun } = $props()

  let hasPrompts = $state(false)
  const step = $derived(route.param("step"))
  const texts = $derived(live.texts)
  const rows = $derived(
    outputRows(
      texts.filter(
        (text) =>
          (step === "" || text.step === step) && text.kind !== "briefing" && (hasPrompts || text.kind !== "prompt")
      )
    )
  )
</script>

<Split>
  {#snippet side()}
    <button aria-pressed={step === ""} onclick={() => route.setParams({ step: "" })}>All steps</button>
    {#each live.status.steps as { id, status } (id)}
      <button class="row" aria-pressed={step === id} onclick={() => route.setParams({ step: id })}>
        <Status {status} /><span class="truncate">{id}</span>
      </button>
    {/each}
    <span class="grow"></span>
    <label class="muted"><input type="checkbox" bind:checked={hasPrompts} />Show prompts</label>
  {/snippet}
  {#if rows.length === 0}
    <Empty title="No output">What {step || "a step"} prints appears here as it works.</Empty>
  {:else}
    {#key `${step} ${hasPrompts}`}
      <VirtualList items={rows} label="Output" height={20} follow>
        {#snippet row(item)}
          {#if typeof item === "string"}
            <pre>{item}</pre>
          {:else if "heading" in item}
            <h2 class="muted small">{item.heading}</h2>
          {:else}
            <div><Markdown text={item.answer} /></div>
          {/if}
        {/snippet}
      </VirtualList>
    {/key}
  {/if}
</Split>

<style>
  pre,
  h2,
  div {
    padding-inline: 16px;
    line-height: 20px;
  }
  h2 {
    padding-block: 14px 2px;
    font-weight: 500;
  }
</style>
