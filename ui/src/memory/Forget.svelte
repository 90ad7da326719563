<!-- Says what would be erased, and erases only what it has described. With `what.text` it asks for the text. -->
<script lang="ts">
  import { Effect } from "effect"
  import { plural } from "../../../src/domain/text.ts"
  import { action, query } from "../api/client.svelte.ts"
  import Dialog from "../components/Dialog.svelte"
  import Loaded from "../components/Loaded.svelte"
  import KindMark from "./KindMark.svelte"
  import { type Erasure, openMemory } from "./place.ts"

  const { onclose, onforgotten, what }: { what: Erasure; onclose(): void; onforgotten(): void } = $props()

  const memory = openMemory()
  const isByText = $derived(what.text !== undefined)
  let text = $state("")
  const request = $derived({ project: memory.project, ...what, text: text.trim() || undefined })

  const preview = query((api) => {
    void memory.revision
    const asked = request
    if (isByText && asked.text === undefined) return undefined
    const described = Effect.map(api["memory.wouldForget"](asked), (found) => ({ ...found, asked }))
    return isByText ? Effect.delay(described, "250 millis") : described
  })
  const forget = action((api) => api["memory.forget"](request))

  // Forgetting a text also erases links that hold it, so it is offered even when no memory does.
  const isDescribed = $derived(preview.error === undefined && preview.value?.asked === request)

  const run = async (): Promise<void> => {
    if (!(await forget.run())) return
    onforgotten()
    onclose()
  }
</script>

<Dialog
  title={isByText ? "Forget a text" : what.session ? "Forget this session?" : "Forget this memory?"}
  {onclose}
  submit={isDescribed ? { label: "Forget", run, danger: true, busy: forget.busy, error: forget.error } : undefined}
>
  {#if isByText}
    <label>
      Erase everything that holds this text
      <input
        bind:value={text}
        autocomplete="off"
        onkeydown={(event) => event.key === "Enter" && event.preventDefault()}
      />
    </label>
  {/if}
  <Loaded query={preview}>
    {#snippet children({ chunks, first, turns })}
      <p>
        This erases <b>{chunks === 1 ? "1 memory" : `${chunks} memories`}</b> and
        <b>{plural(turns, "raw turn")}</b> from the disk, counting the summaries, learnings and insights made from them.
        It cannot be undone.
      </p>
      {#if first.length > 0}
        <ul class="card">
          {#each first as { id, kind, summary } (id)}
            <li><KindMark {kind} /><span class="truncate" title={summary}>{summary}</span></li>
          {/each}
          {#if chunks > first.length}<li class="muted small">and {chunks - first.length} more</li>{/if}
        </ul>
      {/if}
      {#if first.some(({ source }) => source === "scanner")}
        <p class="muted">
          What the scan found comes back at the next <code>rick init</code> if it is still in the project.
        </p>
      {/if}
    {/snippet}
  </Loaded>
</Dialog>

<style>
  ul {
    background: var(--sunken);
  }
  li {
    display: grid;
    grid-template-columns: 84px 1fr;
    padding: 2px 0;
    white-space: nowrap;
  }
</style>
