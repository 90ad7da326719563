<!-- The decisions in force come first, then those that they replaced. -->
<script lang="ts">
  import Loaded from "../components/Loaded.svelte"
  import List from "./List.svelte"
  import { paged } from "./paged.svelte.ts"
  import { itemAddress } from "./place.ts"
  import Row from "./Row.svelte"

  const { found, more } = paged((api, page) => api["memory.list"]({ ...page, kind: "decision" }))
  const statements = $derived(
    new Map(found.value?.items.map(({ id, summary }) => [id, summary.replace(/ \| Why: .*/s, "")]))
  )
</script>

{#snippet other(words: string, id: string)}
  <span class="truncate">{words} <a href={itemAddress(id)}>{statements.get(id) ?? id}</a></span>
{/snippet}

<Loaded query={found}>
  {#snippet children({ items, supersedes })}
    <List
      label="Decisions"
      items={items.toSorted((a, b) => Number(b.state === "active") - Number(a.state === "active"))}
      {more}
      empty={[
        "No decisions yet",
        "Agents record them with `simple_rick_decision`, and `rick init` finds those in the project's documents."
      ]}
    >
      {#snippet row({ at, id, state, summary })}
        {const why = $derived(/ \| (Why: .*)/s.exec(summary)?.[1])}
        <Row {id} {at} {state} summary={statements.get(id) ?? summary}>
          {#if why}<span class="why">{why}</span>{/if}
          {#each supersedes as { from, to }}
            {#if from === id}{@render other("Supersedes", to)}{/if}
            {#if to === id}{@render other("Superseded by", from)}{/if}
          {/each}
        </Row>
      {/snippet}
    </List>
  {/snippet}
</Loaded>

<style>
  .why {
    flex-basis: 100%;
    overflow-wrap: anywhere;
  }
</style>
