<!-- The list of runs, with what needs a person first. Its filters live in the address. -->
<script lang="ts">
  import { isActive } from "../../../src/domain/run/run.ts"
  import { type RunStatus, StatusName } from "../../../src/domain/run/status.ts"
  import { query } from "../api/client.svelte.ts"
  import { given } from "../api/form.ts"
  import Button from "../components/Button.svelte"
  import Empty from "../components/Empty.svelte"
  import { baseName } from "../components/format.ts"
  import Loaded from "../components/Loaded.svelte"
  import Notice from "../components/Notice.svelte"
  import VirtualList from "../components/VirtualList.svelte"
  import { route } from "../shell/router.svelte.ts"
  import { shortcut } from "../shell/shortcuts.svelte.ts"
  import { runList } from "./runList.svelte.ts"
  import RunRow from "./RunRow.svelte"
  import Trends, { WEEKS } from "./Trends.svelte"

  const GROUPS = ["Needs you", "Running", "Finished"] as const
  const DAY = 86_400_000

  const status = $derived(StatusName.literals.find((name) => name === route.param("status")))
  const dag = $derived(given(route.param("dag")))
  const repo = $derived(given(route.param("repo")))
  const words = $derived(route.param("q").toLowerCase().split(/\s+/).filter(Boolean))
  const isFiltered = $derived(words.length > 0 || (status ?? dag ?? repo) !== undefined)

  const stats = query((api) => api.stats({ since: `${WEEKS}w` }))
  // Runs that end together are counted together.
  let recount: ReturnType<typeof setTimeout> | undefined
  const onEnded = (): void => {
    recount ??= setTimeout(() => {
      recount = undefined
      stats.reload()
    }, 1000)
  }
  const list = runList(() => ({ status, dag, repo }), onEnded)

  const matches = (run: RunStatus): boolean =>
    run.status === (status ?? run.status) &&
    run.dag === (dag ?? run.dag) &&
    run.repo === (repo ?? run.repo) &&
    words.every((word) =>
      [run.title, run.workflow_id, run.ticket, run.branch, run.commit].some((text) =>
        text?.toLowerCase().includes(word)
      )
    )

  const groupOf = (run: RunStatus): (typeof GROUPS)[number] => {
    if (isActive(run)) return "Running"
    const justFailed = run.status === "failed" && Date.now() - Date.parse(run.updated_at) < DAY
    return run.status === "paused" || justFailed ? "Needs you" : "Finished"
  }

  const rows = $derived.by(() => {
    const groups = Map.groupBy(list.runs.filter(matches), groupOf)
    return GROUPS.flatMap((group) => {
      const runs = groups.get(group) ?? []
      const count = `${runs.length.toLocaleString("en")}${group === "Finished" && list.hasMore ? "+" : ""}`
      return runs.length === 0 ? [] : [{ group, count }, ...runs]
    })
  })

  const choices = (chosen: string | undefined, field: "dag" | "repo"): ReadonlyArray<string> =>
    [...new Set([chosen, ...list.runs.map((run) => run[field])])].flatMap((value) => value ?? []).sort()

  let search: HTMLInputElement
  const move = (by: number): void => {
    const links = [...document.querySelectorAll<HTMLElement>("[data-run]")]
    links[links.findIndex((link) => link === document.activeElement) + by]?.focus()
  }
  shortcut("/", "Filter the runs", () => search.focus())
  shortcut("j", "Next run", () => move(1))
  shortcut("k", "Previous run", () => move(-1))
</script>

{#snippet choose(name: string, label: string, values: ReadonlyArray<string>)}
  <select aria-label={label} bind:value={() => route.param(name), (value) => route.setParams({ [name]: value })}>
    <option value="">{label}</option>
    {#each values as value (value)}<option {value}>{baseName(value)}</option>{/each}
  </select>
{/snippet}

{#if stats.value && stats.value.total.runs > 0}<Trends stats={stats.value} />{/if}

<search class="row wrap">
  <input
    type="search"
    aria-label="Filter by text"
    placeholder="Filter by task, ticket, branch or id"
    bind:this={search}
    bind:value={() => route.param("q"), (q) => route.setParams({ q })}
  />
  {@render choose("status", "Any status", StatusName.literals)}
  {@render choose("dag", "Any workflow", choices(dag, "dag"))}
  {@render choose("repo", "Any repository", choices(repo, "repo"))}
</search>

<Loaded query={list.query}>
  {#if rows.length === 0 && !list.hasMore}
    {#if isFiltered}
      <Empty title="No run matches"><a href="/">Clear the filters</a> to see them all.</Empty>
    {:else}
      <Empty title="No runs yet">Press <kbd>n</kbd> to start one, or use <code>rick run</code> in a repository.</Empty>
    {/if}
  {:else}
    <VirtualList
      items={rows}
      label="Runs"
      height={38}
      key={(row) => ("group" in row ? row.group : row.workflow_id)}
      onend={list.loadMore}
    >
      {#snippet row(item)}
        {#if "group" in item}
          <h2>{item.group} <span class="muted">{item.count}</span></h2>
        {:else}
          <RunRow run={item} explained={groupOf(item) !== "Finished"} />
        {/if}
      {/snippet}
    </VirtualList>
    {#if list.error}
      <Notice tone="bad" text={list.error}><Button onclick={list.loadMore}>Try again</Button></Notice>
    {/if}
  {/if}
</Loaded>

<style>
  search {
    padding: 12px var(--gutter);
  }
  input {
    flex: 0 1 300px;
  }
  select {
    max-width: 180px;
  }
  h2 {
    padding: 6px var(--gutter);
    border-block: 1px solid var(--line);
    background: var(--sunken);
    font-size: 12px;
  }
  h2 span {
    margin-left: 4px;
    font-weight: 400;
  }
  @media (max-width: 720px) {
    input {
      flex-basis: 100%;
    }
    select {
      flex: 1 1 0;
      padding-inline: 4px;
    }
  }
</style>
