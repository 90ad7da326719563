<!-- A column that fills the page, with room beside it for a Panel. -->
<script lang="ts">
  import type { Snippet } from "svelte"

  const { children, panel }: { children: Snippet; panel: Snippet } = $props()
</script>

<div class="split">
  <div class="column">{@render children()}</div>
  {@render panel()}
</div>

<style>
  div {
    position: relative;
    display: flex;
    flex: 1;
    min-width: 0;
    min-height: 0;
  }
  .column {
    flex-direction: column;
    container-type: inline-size;
  }
</style>
