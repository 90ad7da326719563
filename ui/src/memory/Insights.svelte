<!-- The insights found so far. Looking for more stores them and may call the chat model, so it takes a click. -->
<script lang="ts">
  import { plural } from "../../../src/domain/text.ts"
  import { action } from "../api/client.svelte.ts"
  import Button from "../components/Button.svelte"
  import Loaded from "../components/Loaded.svelte"
  import Notice from "../components/Notice.svelte"
  import List from "./List.svelte"
  import { paged } from "./paged.svelte.ts"
  import { openMemory } from "./place.ts"
  import Row from "./Row.svelte"
  import Toolbar from "./Toolbar.svelte"

  const memory = openMemory()
  const { found, more } = paged((api, page) => api["memory.list"]({ ...page, kind: "insight" }))
  const look = action((api) => api["memory.insights"]({ project: memory.project, mode: "all" }))
  let outcome = $state<string>()

  const lookAgain = async (): Promise<void> => {
    const { insights, note = "" } = (await look.run())?.value ?? {}
    outcome =
      insights && (insights.length > 0 ? `Found ${plural(insights.length, "insight")}. ${note}` : "Nothing new.")
    found.reload()
  }
</script>

<Toolbar text="Patterns across this memory. Open one to see its evidence.">
  <Button busy={look.busy} onclick={lookAgain}>Look for insights</Button>
  {#if look.error}<Notice tone="bad" text={look.error} />{:else if outcome}<Notice text={outcome} />{/if}
</Toolbar>
<Loaded query={found}>
  {#snippet children({ items })}
    <List
      label="Insights"
      items={items.filter(({ state }) => state === "active")}
      more={() => more(items.length)}
      empty={["No insights yet", "Look for them once some work has been recorded: they come from what repeats."]}
    >
      {#snippet row({ at, id, summary })}<Row {id} {at} {summary} />{/snippet}
    </List>
  {/snippet}
</Loaded>
