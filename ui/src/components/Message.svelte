<!-- One of Rick's own messages, with what it puts in `backticks` as code. -->
<script lang="ts">
  const { text }: { text: string } = $props()
</script>

{#each text.split(/`([^`\n]+)`/) as part, index}
  {#if index % 2 === 1}<code>{part}</code>{:else}{part}{/if}
{/each}
