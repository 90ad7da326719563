<script lang="ts">
  import { follow } from "../api/client.svelte.ts"
  import Button from "../components/Button.svelte"
  import Page from "../components/Page.svelte"
  import Tabs from "../components/Tabs.svelte"
  import { route } from "../shell/router.svelte.ts"
  import { shortcut } from "../shell/shortcuts.svelte.ts"
  import DeadLetters from "./DeadLetters.svelte"
  import Runs from "./Runs.svelte"
  import StartRun from "./StartRun.svelte"
  import Waves from "./Waves.svelte"

  let isStarting = $state(false)
  const tab = $derived(route.parts[0] ?? "")
  const letters = follow((api) => api.followDeadLetters({}))
  const tabs = $derived(
    [
      { path: "", label: "Runs" },
      { path: "waves", label: "Waves" },
      { path: "dead-letters", label: "Dead letters", count: letters.value?.length }
    ].map(({ path, ...rest }) => ({ ...rest, href: `/${path}`, current: path === tab }))
  )

  shortcut("n", "Start a run", () => (isStarting = true))
</script>

<Page title="Dashboard">
  {#snippet actions()}
    <Button kind="primary" icon="plus" onclick={() => (isStarting = true)}>New run</Button>
  {/snippet}
  <Tabs label="Dashboard" {tabs} />
  {#if tab === "waves"}
    <Waves />
  {:else if tab === "dead-letters"}
    <DeadLetters {letters} />
  {:else}
    <Runs />
  {/if}
</Page>

{#if isStarting}<StartRun onclose={() => (isStarting = false)} />{/if}
