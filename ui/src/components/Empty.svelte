<!-- Nothing to show. `children` say what to do about it. -->
<script lang="ts">
  import type { Snippet } from "svelte"

  const { children, title }: { title: string; children?: Snippet } = $props()
</script>

<section>
  <h2>{title}</h2>
  <div class="muted">{@render children?.()}</div>
</section>

<style>
  section {
    display: grid;
    gap: 6px;
    max-width: 460px;
    margin: 0 auto;
    padding: 56px 16px;
    text-align: center;
  }
  h2 {
    font-size: 14px;
  }
</style>
