<!-- A link to a memory or a concept, in a panel. -->
<script lang="ts">
  import KindMark from "./KindMark.svelte"
  import { itemAddress } from "./place.ts"

  const { id, kind, summary }: { id: string; kind: string; summary: string } = $props()
</script>

<a href={itemAddress(id)}><KindMark {kind} /><span>{summary || id}</span></a>

<style>
  a {
    display: grid;
    grid-template-columns: 80px 1fr;
    align-items: baseline;
    margin: -4px -8px;
    padding: 4px 8px;
    border-radius: var(--radius);
    color: inherit;
    text-decoration: none;
  }
  a:hover {
    background: var(--hover);
  }
</style>
