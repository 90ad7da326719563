<script lang="ts">
  import type { Snippet } from "svelte"
  import type { Tone } from "./tone.ts"

  const { children, tone = "neutral" }: { children: Snippet; tone?: Tone } = $props()
</script>

<span data-tone={tone}>{@render children()}</span>

<style>
  span {
    display: inline-block;
    flex: none;
    padding: 0 7px;
    border-radius: 10px;
    background: var(--tone-soft);
    color: var(--tone);
    font-size: 11.5px;
    font-weight: 500;
    line-height: 20px;
    white-space: nowrap;
  }
</style>
