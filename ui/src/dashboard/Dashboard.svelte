<script lang="ts">
  import { follow } from "../api/client.svelte.ts"
  import Empty from "../components/Empty.svelte"
  import Loaded from "../components/Loaded.svelte"
  import Page from "../components/Page.svelte"

  const live = follow((api) => api.changes({}))
</script>

<Page title="Dashboard">
  <Loaded query={live}>
    {#snippet children(runs)}
      {#each runs as run}<p>{run.title}</p>{:else}<Empty title="No runs yet" />{/each}
    {/snippet}
  </Loaded>
</Page>
