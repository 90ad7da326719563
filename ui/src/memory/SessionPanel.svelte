<script lang="ts">
  import Button from "../components/Button.svelte"
  import Loaded from "../components/Loaded.svelte"
  import Panel from "../components/Panel.svelte"
  import Mention from "./Mention.svelte"
  import { paged } from "./paged.svelte.ts"
  import { closeDetails, openMemory } from "./place.ts"

  const { id }: { id: string } = $props()

  const memory = openMemory()
  const { found, limit, more } = paged((api, page) => api["memory.list"]({ ...page, session: id }))
</script>

<Panel label="Session" onclose={closeDetails}>
  {#snippet heading()}
    <h2 class="grow truncate" title={id}>Session {id}</h2>
    <Button kind="danger" onclick={() => memory.forget({ ids: [], session: id })}>Forget…</Button>
  {/snippet}
  <Loaded query={found}>
    {#snippet children({ items })}
      {#each items as item (item.id)}
        <Mention {...item} />
      {:else}
        <p class="muted">Nothing is remembered from this session.</p>
      {/each}
      {#if items.length >= limit()}
        <div><Button onclick={() => more(items.length)}>Show older</Button></div>
      {/if}
    {/snippet}
  </Loaded>
</Panel>
