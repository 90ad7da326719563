<!-- A memory in full: its text, where it came from, and what it is linked to. -->
<script lang="ts">
  import type { Neighbour } from "../../../src/domain/api/memory.ts"
  import { shortId } from "../../../src/domain/text.ts"
  import { query } from "../api/client.svelte.ts"
  import Badge from "../components/Badge.svelte"
  import Button from "../components/Button.svelte"
  import Link from "../components/Link.svelte"
  import Loaded from "../components/Loaded.svelte"
  import Panel from "../components/Panel.svelte"
  import KindMark from "./KindMark.svelte"
  import Mention from "./Mention.svelte"
  import { closeDetails, openMemory, sessionAddress } from "./place.ts"

  const { id }: { id: string } = $props()

  /** How a relation reads from its start, and from its end. */
  const READINGS = new Map([
    ["supersedes", ["Supersedes", "Superseded by"]],
    ["derived_from", ["Made from", "Source of"]],
    ["evidence", ["Evidence", "Evidence for"]],
    ["caused_by", ["Caused by", "Cause of"]],
    ["fixes", ["Fixes", "Fixed by"]],
    ["repeats", ["Repeats", "Repeated by"]],
    ["similar", ["Similar", "Similar"]],
    ["same_file", ["Same file", "Same file"]],
    ["same_entity", ["Same subject", "Same subject"]]
  ])
  const readingOf = ({ outgoing, relation }: Neighbour): string =>
    READINGS.get(relation)?.[outgoing ? 0 : 1] ?? (outgoing ? `This ${relation}` : `… ${relation} this`)

  const memory = openMemory()
  const shown = query((api) => {
    void memory.revision
    return api["memory.show"]({ project: memory.project, id })
  })
  const item = $derived(shown.value?.item)
  const runs = $derived(item?.lesson?.taught ?? (item?.kind === "run" && item.ref ? [item.ref] : []))
</script>

<Panel label="Details" onclose={closeDetails}>
  {#snippet heading()}
    {#if item}
      <KindMark kind={item.kind} />
      <h2 class="mono muted truncate">{id}</h2>
      {#if item.state !== "active"}<Badge>{item.state}</Badge>{/if}
      <span class="grow"></span>
      <Button kind="danger" onclick={() => memory.forget({ ids: [id] })}>Forget…</Button>
    {:else}
      <h2 class="truncate">{id}</h2>
    {/if}
  {/snippet}
  <Loaded query={shown}>
    {#snippet children({ neighbours })}
      {#if item}
        <p class="text">{item.text}</p>
        <dl>
          <dt>Source</dt>
          <dd>{item.source}{item.role ? `, ${item.role}` : ""}</dd>
          <dt>When</dt>
          <dd>{new Date(item.at).toLocaleString()}</dd>
          {#if item.ref && !runs.includes(item.ref)}
            <dt>Reference</dt>
            <dd class="mono"><Link href={item.ref}>{item.ref}</Link></dd>
          {/if}
          {#if item.session}
            <dt>Session</dt>
            <dd><a href={sessionAddress(item.session)}>{item.session}</a></dd>
          {/if}
          {#if runs.length > 0}
            <dt>Run</dt>
            <dd class="row wrap">
              {#each runs as run}<a class="mono" href="/runs/{encodeURIComponent(run)}">{shortId(run)}</a>{/each}
            </dd>
          {/if}
          {#if item.branch ?? item.commit}
            <dt>{item.commit ? "Commit" : "Branch"}</dt>
            <dd class="mono">{[item.commit && shortId(item.commit), item.branch].filter(Boolean).join(" on ")}</dd>
          {/if}
          {#if item.files.length > 0}
            <dt>Files</dt>
            <dd class="mono text">{item.files.join("\n")}</dd>
          {/if}
          <dt>Intent</dt>
          <dd>{item.intent.replace("_", " ")}</dd>
        </dl>
      {:else if neighbours.length === 0}
        <p class="muted">This is not in the project's memory. It may have been forgotten.</p>
      {/if}
      {#each Map.groupBy(neighbours, readingOf) as [reading, some] (reading)}
        <section class="stack" aria-label={reading}>
          <h3>{reading}</h3>
          {#each some as { heading, other }}
            <Mention id={other} kind={heading?.kind ?? "concept"} summary={heading?.summary ?? other} />
          {/each}
        </section>
      {/each}
    {/snippet}
  </Loaded>
</Panel>

<style>
  h2.mono {
    font-weight: 400;
  }
  .text {
    white-space: pre-wrap;
  }
  dl,
  section {
    padding-top: 12px;
    border-top: 1px solid var(--line);
  }
  dl {
    display: grid;
    grid-template-columns: 80px 1fr;
    align-items: baseline;
    gap: 6px 0;
  }
  dt {
    color: var(--muted);
    font-size: 12px;
  }
</style>
