<!-- A query's error, its wait, or its value: <Loaded query={found}>{#snippet children(value)}…{/snippet}</Loaded> -->
<script lang="ts" generics="A">
  import type { Snippet } from "svelte"
  import type { Query } from "../api/client.svelte.ts"
  import Button from "./Button.svelte"
  import Loading from "./Loading.svelte"
  import Notice from "./Notice.svelte"

  const { children, query }: { query: Query<A>; children: Snippet<[A]> } = $props()
</script>

{#if query.error !== undefined}
  <div>
    <Notice tone="bad" text={query.error}><Button onclick={query.reload}>Try again</Button></Notice>
  </div>
{:else if query.value !== undefined}
  {@render children(query.value)}
{:else if query.loading}
  <Loading />
{/if}

<style>
  div {
    padding: 16px var(--gutter);
  }
  :global(.body) div {
    padding: 0;
  }
</style>
