<!-- A list to choose from beside what it shows, or on a phone above it. -->
<script lang="ts">
  import type { Snippet } from "svelte"

  const { children, side }: { side: Snippet; children: Snippet } = $props()
</script>

<div class="split">
  <div class="side">{@render side()}</div>
  {@render children()}
</div>

<style>
  .split {
    display: flex;
    flex: 1;
    min-height: 0;
  }
  .side {
    display: flex;
    flex: 0 0 230px;
    flex-direction: column;
    gap: 1px;
    padding: 8px;
    overflow: auto;
    border-right: 1px solid var(--line);
  }
  .side :global(:is(button, label, p)) {
    width: 100%;
    padding: 5px 8px;
    border-radius: var(--radius);
  }
  .side :global(button:is(:hover, [aria-pressed="true"])) {
    background: var(--hover);
  }
  @media (max-width: 720px) {
    .split {
      flex-direction: column;
    }
    .side {
      flex-basis: 128px;
      padding: 4px;
      background: var(--sunken);
      border-right: 0;
      border-bottom: 1px solid var(--line);
    }
  }
</style>
