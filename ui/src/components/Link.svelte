<!-- A link to an address that came from outside. Anything but the web and mail stays text. -->
<script lang="ts">
  import type { Snippet } from "svelte"

  const { children, href }: { href: string; children: Snippet } = $props()
</script>

{#if /^(https?:\/\/|mailto:)/i.test(href)}
  <a {href} title={href} target="_blank" rel="noopener noreferrer">{@render children()}</a>
{:else}
  {@render children()}
{/if}
