<script lang="ts">
  import { untrack } from "svelte"
  import { plural } from "../../../src/domain/text.ts"
  import { query } from "../api/client.svelte.ts"
  import Empty from "../components/Empty.svelte"
  import { baseName } from "../components/format.ts"
  import Loaded from "../components/Loaded.svelte"
  import VirtualList from "../components/VirtualList.svelte"
  import { route } from "../shell/router.svelte.ts"
  import { type DiffFile, type DiffRow, diffRows, readFiles } from "./diffRows.ts"
  import Finding from "./Finding.svelte"
  import type { LiveRun } from "./liveRun.svelte.ts"
  import Split from "./Split.svelte"

  const { live }: { live: LiveRun } = $props()

  const SIGNS = { added: "+", removed: "−", same: "" }

  const id = $derived(live.run.id)
  // A step that is cut short leaves its work without changing the tree.
  const revision = $derived(`${live.run.tree} ${live.run.status}`)
  const patch = query((api) => {
    void revision
    return api.diff({ id, stat: false })
  })
  const files = $derived(readFiles(patch.value ?? ""))
  const findings = $derived(live.run.findings)
  const rows = $derived(diffRows(files, findings))

  let list = $state<{ scrollTo(index: number): unknown }>()

  $effect(() => {
    const wanted = route.param("finding")
    const index = untrack(() => rows).findIndex((row) => row.kind === "finding" && row.finding.id === wanted)
    list?.scrollTo(Math.max(0, index - 6))
  })

  const keyOf = (row: DiffRow): unknown => (row.kind === "finding" ? row.finding.id : row)
</script>

{#snippet counts({ added, removed }: DiffFile)}
  <span class="counts small number"><ins>+{added}</ins> <del>−{removed}</del></span>
{/snippet}

<Loaded query={patch}>
  {#if rows.length === 0}
    <Empty title="No changes">The diff appears once a step has edited the files.</Empty>
  {:else}
    <Split>
      {#snippet side()}
        <p class="muted small">{plural(files.length, "file")} changed</p>
        <VirtualList items={files} label="Files" height={30}>
          {#snippet row(file)}
            <button class="row" title={file.path} onclick={() => list?.scrollTo(rows.indexOf(file))}>
              <span class="grow truncate">{baseName(file.path)}</span>{@render counts(file)}
            </button>
          {/snippet}
        </VirtualList>
      {/snippet}
      <VirtualList bind:this={list} items={rows} label="Diff" height={20} key={keyOf}>
        {#snippet row(item)}
          {#if item.kind === "file"}
            <h2 class="row"><span class="mono grow">{item.path}</span>{@render counts(item)}</h2>
          {:else if item.kind === "finding"}
            <div class="finding"><Finding finding={item.finding} /></div>
          {:else if item.kind === "note"}
            <pre class="note muted">{item.text}</pre>
          {:else}
            <div class={["line mono", item.kind]}>
              <span class="wide">{item.old}</span><span>{item.new}</span><span class="sign">{SIGNS[item.kind]}</span>
              <pre>{item.text}</pre>
            </div>
          {/if}
        {/snippet}
      </VirtualList>
    </Split>
  {/if}
</Loaded>

<style>
  h2 {
    margin-top: -1px;
    padding: 9px 16px;
    border-block: 1px solid var(--line);
    background: var(--sunken);
    overflow-wrap: anywhere;
  }
  .counts {
    font-weight: 400;
  }
  ins,
  del {
    color: var(--good);
    text-decoration: none;
  }
  del {
    color: var(--bad);
  }
  pre,
  .line {
    line-height: 20px;
    tab-size: 4;
  }
  .note {
    padding: 0 16px;
  }
  .line {
    display: flex;
  }
  .line span {
    flex: 0 0 44px;
    color: var(--muted);
    text-align: right;
    user-select: none;
  }
  .line .sign {
    flex-basis: 24px;
    text-align: center;
  }
  .added {
    background: var(--good-soft);
  }
  .removed {
    background: var(--bad-soft);
  }
  .finding {
    max-width: 780px;
    padding: 8px 16px 8px 112px;
  }
  @media (max-width: 720px) {
    .finding {
      padding: 8px;
    }
    .line span {
      flex-basis: 32px;
    }
  }
</style>
