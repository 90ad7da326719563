<!-- The latest memories and their links, as a picture or as a list. It holds still until it is refreshed. -->
<script lang="ts">
  import { untrack } from "svelte"
  import { SvelteSet } from "svelte/reactivity"
  import { plural } from "../../../../src/domain/text.ts"
  import { query } from "../../api/client.svelte.ts"
  import Button from "../../components/Button.svelte"
  import Loaded from "../../components/Loaded.svelte"
  import Notice from "../../components/Notice.svelte"
  import KindMark from "../KindMark.svelte"
  import List from "../List.svelte"
  import { openMemory } from "../place.ts"
  import Row from "../Row.svelte"
  import Toolbar from "../Toolbar.svelte"
  import Canvas from "./Canvas.svelte"
  import { canDraw } from "./picture.ts"

  const LIMITS = [200, 1000, 5000]

  const memory = openMemory()
  let limit = $state(1000)
  let text = $state("")
  let isDrawable = $state(canDraw())
  let isList = $state(false)
  let loadedAt = $state("")
  const hidden = new SvelteSet<string>()

  const graph = query((api) => {
    void memory.erasures
    loadedAt = untrack(() => memory.revision)
    return api["memory.graph"]({ project: memory.project, limit })
  })
  const nodes = $derived(graph.value?.nodes ?? [])
  const kinds = $derived([...Map.groupBy(nodes, ({ kind }) => kind)].toSorted(([a], [b]) => a.localeCompare(b)))
  const items = $derived.by(() => {
    const words = text.toLowerCase().split(/\s+/)
    return nodes.filter(
      ({ kind, label }) => !hidden.has(kind) && words.every((word) => label.toLowerCase().includes(word))
    )
  })
  const visible = $derived(new Set(items.map(({ id }) => id)))
  const links = $derived(graph.value?.edges.filter(({ from, to }) => visible.has(from) && visible.has(to)).length ?? 0)
</script>

<Toolbar>
  <input bind:value={text} aria-label="Filter the graph" placeholder="Filter by text" />
  <select bind:value={limit} aria-label="How many">
    {#each LIMITS as each (each)}<option value={each}>Latest {each.toLocaleString("en")}</option>{/each}
  </select>
  <span class="grow muted small counts">{plural(items.length, "node")}, {plural(links, "link")}</span>
  {#if loadedAt !== memory.revision}<Button onclick={graph.reload}>Refresh</Button>{/if}
  {#if isDrawable}<Button onclick={() => (isList = !isList)}>{isList ? "Show as graph" : "Show as list"}</Button>{/if}
  <div class="legend row wrap" role="group" aria-label="Kinds shown">
    {#each kinds as [kind, { length }] (kind)}
      <button aria-pressed={!hidden.has(kind)} onclick={() => hidden.delete(kind) || hidden.add(kind)}>
        <KindMark {kind} />
        <span class="small">{length}</span>
      </button>
    {/each}
  </div>
  {#if !isDrawable}
    <Notice text="This browser cannot draw the graph, which needs WebGL 2. Open a memory to follow its links." />
  {/if}
</Toolbar>
<Loaded query={graph}>
  {#snippet children(knowledge)}
    {#if isDrawable && !isList && nodes.length > 0}
      <Canvas {knowledge} {visible} onfailed={() => (isDrawable = false)} />
    {:else}
      <List
        label="Nodes"
        {items}
        empty={
          nodes.length > 0
            ? ["No node matches", "Change the text, or show more kinds."]
            : ["The graph is empty", "Work with an agent in this project, or scan it with `rick init`."]
        }
      >
        {#snippet row({ at, id, kind, label })}<Row {id} {at} {kind} summary={label} />{/snippet}
      </List>
    {/if}
  {/snippet}
</Loaded>

<style>
  input {
    flex: 0 1 220px;
  }
  .counts {
    min-width: max-content;
  }
  .legend {
    flex-basis: 100%;
    gap: 4px 6px;
  }
  .legend button {
    padding: 2px 9px;
    border: 1px solid var(--line);
    border-radius: 12px;
  }
  .legend button:hover {
    background: var(--hover);
  }
  .legend [aria-pressed="false"] {
    border-style: dashed;
    filter: grayscale(1);
    text-decoration: line-through;
  }
</style>
