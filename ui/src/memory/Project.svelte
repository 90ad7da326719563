<!-- One project's memory: its tabs, and beside them the memory or session that the address names. -->
<script lang="ts">
  import type { Component } from "svelte"
  import { follow } from "../api/client.svelte.ts"
  import Empty from "../components/Empty.svelte"
  import Loaded from "../components/Loaded.svelte"
  import Loading from "../components/Loading.svelte"
  import Split from "../components/Split.svelte"
  import Tabs from "../components/Tabs.svelte"
  import { route } from "../shell/router.svelte.ts"
  import { shortcut } from "../shell/shortcuts.svelte.ts"
  import Decisions from "./Decisions.svelte"
  import Forget from "./Forget.svelte"
  import Insights from "./Insights.svelte"
  import ItemPanel from "./ItemPanel.svelte"
  import Lessons from "./Lessons.svelte"
  import Pipeline from "./Pipeline.svelte"
  import { closeDetails, currentTab, type Erasure, provideMemory, tabAddress } from "./place.ts"
  import Search from "./Search.svelte"
  import SessionPanel from "./SessionPanel.svelte"
  import Sessions from "./Sessions.svelte"

  const { project }: { project: string } = $props()

  const TABS: ReadonlyArray<{ path: string; label: string; view?: Component }> = [
    { path: "", label: "Pipeline", view: Pipeline },
    { path: "search", label: "Search", view: Search },
    { path: "graph", label: "Graph" },
    { path: "sessions", label: "Sessions", view: Sessions },
    { path: "decisions", label: "Decisions", view: Decisions },
    { path: "lessons", label: "Lessons", view: Lessons },
    { path: "insights", label: "Insights", view: Insights }
  ]

  const pipeline = follow((api) => api["memory.pipeline"]({ project }))
  let erasures = $state(0)
  let forgetting = $state.raw<Erasure>()
  const revision = $derived([erasures, pipeline.value?.chunks, pipeline.value?.turns, pipeline.value?.edges].join())

  provideMemory({
    get project() {
      return project
    },
    get status() {
      return pipeline.value
    },
    get revision() {
      return revision
    },
    get erasures() {
      return erasures
    },
    forget: (what) => (forgetting = what)
  })

  const tab = $derived(TABS.find(({ path }) => path === currentTab()) ?? TABS[0])
  const item = $derived(route.param("item"))
  const session = $derived(route.param("session"))

  // At a phone's width the last tabs are out of view.
  $effect(() => {
    void tab
    document.querySelector("main nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" })
  })

  const onforgotten = (): void => {
    erasures++
    closeDetails()
  }

  shortcut("/", "Search this memory", () => {
    route.go(tabAddress("search"))
    document.querySelector<HTMLElement>("[role=search] input")?.focus()
  })
</script>

<Tabs label="Memory" tabs={TABS.map((each) => ({ ...each, href: tabAddress(each.path), current: each === tab }))} />
<Loaded query={pipeline}>
  <Split>
    {#if tab?.view}
      <tab.view />
    {:else}
      {#await import("./graph/Graph.svelte")}
        <Loading />
      {:then { default: Graph }}
        <Graph />
      {:catch}
        <Empty title="The graph could not be loaded">Rick may have been updated. Reload the page.</Empty>
      {/await}
    {/if}
    {#snippet panel()}
      {#key item + session}
        {#if item}<ItemPanel id={item} />{:else if session}<SessionPanel id={session} />{/if}
      {/key}
    {/snippet}
  </Split>
</Loaded>
{#if forgetting}<Forget what={forgetting} {onforgotten} onclose={() => (forgetting = undefined)} />{/if}
