<!-- A screen's title and actions, above a column that fills the rest. Put what scrolls in a `.body` or a VirtualList. -->
<script lang="ts">
  import type { Snippet } from "svelte"

  const { actions, children, title }: { title: string; actions?: Snippet; children: Snippet } = $props()
</script>

<svelte:head>
  <title>{title} · Rick</title>
</svelte:head>

<header class="row wrap">
  <h1 class="truncate" {title}>{title}</h1>
  {@render actions?.()}
</header>
{@render children()}

<style>
  header {
    flex: none;
    min-height: 52px;
    padding: 11px var(--gutter);
  }
  h1 {
    flex: 1 1 160px;
  }
</style>
