<!-- Chooses the project: the one in the address, else the one that `rick ui` was run in, else the first with a memory. -->
<script lang="ts">
  import { query } from "../api/client.svelte.ts"
  import { connection } from "../api/connection.svelte.ts"
  import Button from "../components/Button.svelte"
  import Empty from "../components/Empty.svelte"
  import { baseName } from "../components/format.ts"
  import Loaded from "../components/Loaded.svelte"
  import Page from "../components/Page.svelte"
  import { route } from "../shell/router.svelte.ts"
  import { currentTab, tabAddress } from "./place.ts"
  import Project from "./Project.svelte"

  const named = $derived(route.param("project"))
  const projects = query((api) => api["memory.projects"]({ project: named || connection.opener.project }))
  const known = $derived(projects.value?.known ?? [])
  const here = $derived(projects.value?.here ?? named)
  const project = $derived(named || known.includes(here) ? here : (known[0] ?? here))

  const labelOf = (root: string): string =>
    known.some((other) => other !== root && baseName(other) === baseName(root)) ? root : baseName(root)
</script>

<Page title="Memory">
  {#snippet actions()}
    {#if known.length > 0}
      <select
        aria-label="Project"
        title={project}
        value={project}
        onchange={({ currentTarget }) => route.go(tabAddress(currentTab(), currentTarget.value))}
      >
        {#each new Set([...known, project]) as root (root)}<option value={root}>{labelOf(root)}</option>{/each}
      </select>
    {/if}
  {/snippet}
  <Loaded query={projects}>
    {#if known.includes(project)}
      {#key project}<Project {project} />{/key}
    {:else}
      <Empty title={project ? `${baseName(project)} has no memory yet` : "No project has a memory yet"}>
        <p>
          Run <code>rick init</code> in the project. Rick then records what agents do there, and tells the next one what
          it should know.
        </p>
        <Button onclick={projects.reload}>Look again</Button>
      </Empty>
    {/if}
  </Loaded>
</Page>

<style>
  select {
    max-width: min(320px, 48vw);
  }
  p {
    margin-bottom: 14px;
  }
</style>
