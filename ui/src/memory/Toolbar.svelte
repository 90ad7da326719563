<!-- What a tab holds, in a few words, and what can be done with it. -->
<script lang="ts">
  import type { Snippet } from "svelte"

  const { children, text }: { text?: string; children?: Snippet } = $props()
</script>

<div class="row wrap">
  {#if text}<p class="muted">{text}</p>{/if}
  {@render children?.()}
</div>

<style>
  div {
    flex: none;
    min-height: 51px;
    padding: 10px var(--gutter);
    border-bottom: 1px solid var(--line);
  }
  p {
    flex: 1 1 150px;
  }
  div > :global([role="status"]),
  div > :global([role="alert"]) {
    flex-basis: 100%;
  }
</style>
