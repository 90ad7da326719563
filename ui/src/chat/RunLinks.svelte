<!-- Text in which the ids of `runs` are links. -->
<script lang="ts">
  import { splitAtRuns } from "../../../src/domain/chat/runIds.ts"

  const { runs, text }: { text: string; runs: ReadonlyArray<string> } = $props()
</script>

{#each splitAtRuns(text, runs) as part}
  {#if part.run}<a href="/runs/{part.run}">{part.text}</a>{:else}{part.text}{/if}
{/each}
