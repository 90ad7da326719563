<!-- Every run's events as they happen. The filter is in the address. -->
<script lang="ts">
  import type { EventFilter } from "../../../src/domain/api/live.ts"
  import { RunEvent } from "../../../src/domain/run/events.ts"
  import Button from "../components/Button.svelte"
  import Page from "../components/Page.svelte"
  import { route } from "../shell/router.svelte.ts"
  import { shortcut } from "../shell/shortcuts.svelte.ts"
  import EventList from "./EventList.svelte"

  const TYPES = RunEvent.members.map(({ fields }) => fields.type.literal).toSorted()
  const FAMILIES = Map.groupBy(TYPES, (name) => name.replace(/\..*/, ""))
  const TYPING_MILLIS = 200

  const type = $derived(route.param("type"))
  const run = $derived(route.param("run").trim().toLowerCase())
  const text = $derived(route.param("text").trim())
  const isFiltered = $derived(type + run + text !== "")
  const filter: EventFilter = $derived({
    types: FAMILIES.get(type) ?? (type ? TYPES.filter((name) => name === type) : undefined),
    run: run || undefined,
    text: text.slice(0, 1000) || undefined
  })

  let typed = $state({ run: "", text: "" })
  $effect.pre(() => void (typed = { run: route.param("run"), text: route.param("text") }))

  let timer: number | undefined
  const apply = (more = {}): void => {
    clearTimeout(timer)
    route.setParams({ ...typed, ...more })
  }
  const oninput = (): void => {
    clearTimeout(timer)
    timer = window.setTimeout(apply, TYPING_MILLIS)
  }
  $effect(() => () => clearTimeout(timer))

  let search: HTMLInputElement
  shortcut("/", "Filter the events", () => search.select())
</script>

<Page title="Events">
  <div class="row wrap" role="search">
    <input bind:this={search} bind:value={typed.text} {oninput} aria-label="Text" placeholder="Filter by text" />
    <select aria-label="Type" value={type} onchange={({ currentTarget }) => apply({ type: currentTarget.value })}>
      <option value="">All types</option>
      {#each FAMILIES as [family, names] (family)}
        {#if names.length > 1}<option value={family}>{family}.*</option>{/if}
        {#each names as name (name)}<option>{name}</option>{/each}
      {/each}
    </select>
    <input class="run" bind:value={typed.run} {oninput} aria-label="Run" placeholder="Run id" spellcheck="false" />
    {#if isFiltered}<Button kind="quiet" onclick={() => apply({ type: "", run: "", text: "" })}>Clear</Button>{/if}
  </div>
  {#key filter}<EventList {filter} {isFiltered} />{/key}
</Page>

<style>
  div {
    padding: 0 var(--gutter) 12px;
    border-bottom: 1px solid var(--line);
  }
  input {
    width: 300px;
  }
  .run {
    width: 110px;
  }
  @media (max-width: 720px) {
    input {
      width: 100%;
    }
    select {
      flex: 1 1 0;
    }
  }
</style>
