<script lang="ts">
  import { untrack } from "svelte"
  import { isStanding } from "../../../src/domain/review/ledger.ts"
  import { shortId } from "../../../src/domain/text.ts"
  import Loaded from "../components/Loaded.svelte"
  import Page from "../components/Page.svelte"
  import Tabs from "../components/Tabs.svelte"
  import { route } from "../shell/router.svelte.ts"
  import { shortcut } from "../shell/shortcuts.svelte.ts"
  import Briefing from "./Briefing.svelte"
  import Controls from "./Controls.svelte"
  import Cost from "./Cost.svelte"
  import Diff from "./Diff.svelte"
  import Facts from "./Facts.svelte"
  import { liveRun } from "./liveRun.svelte.ts"
  import Output from "./Output.svelte"
  import Overview from "./Overview.svelte"

  const { id }: { id: string } = $props()

  const TABS = [
    { path: "", label: "Overview", View: Overview },
    { path: "output", label: "Output", View: Output },
    { path: "diff", label: "Diff", View: Diff },
    { path: "briefing", label: "Briefing", View: Briefing },
    { path: "cost", label: "Cost", View: Cost }
  ] as const

  const query = liveRun(untrack(() => id))
  const current = $derived(TABS.find(({ path }) => path === route.parts[2]) ?? TABS[0])
  const standing = $derived(query.value?.run.findings.filter(isStanding).length)
  const tabs = $derived(
    TABS.map((tab) => ({
      label: tab.label,
      href: `/runs/${id}/${tab.path}`,
      current: tab === current,
      count: tab.path === "diff" ? standing : undefined
    }))
  )

  for (const [index, { label, path }] of TABS.entries())
    shortcut(String(index + 1), `Show the run's ${label.toLowerCase()}`, () => route.go(`/runs/${id}/${path}`))
</script>

<Page title={query.value?.status.title || `Run ${shortId(id)}`}>
  {#snippet actions()}
    {#if query.value}<Controls run={query.value.run} />{/if}
  {/snippet}
  <Loaded {query}>
    {#snippet children(live)}
      <Facts status={live.status} />
      <Tabs label="This run" {tabs} />
      <current.View {live} />
    {/snippet}
  </Loaded>
</Page>
