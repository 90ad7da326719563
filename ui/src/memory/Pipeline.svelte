<!-- How far each stage has come, above the latest memories. -->
<script lang="ts">
  import { Stream } from "effect"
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
  const { found, more } = paged((api, page) => api["memory.list"](page))
  const drain = action((api) => Stream.runDrain(api["memory.drain"]({ project: memory.project })))
</script>

{#if memory.status}
  {const { backlog, calls_today, chat_model, chunks, edges, embedding_model, error, provider } = $derived(
    memory.status
  )}
  {const { sessions, turns, vectors } = $derived(memory.status)}
  {const stages = $derived([
    { name: "Captured", count: turns, of: `${turns === 1 ? "turn" : "turns"} in ${plural(sessions, "session")}` },
    { name: "Normalised", count: chunks, of: "found by keyword" },
    { name: "Embedded", count: vectors, of: "found by meaning too" },
    { name: "Wired", count: edges, of: `${edges === 1 ? "link" : "links"} between memories` }
  ])}
  <ol aria-label="Stages">
    {#each stages as { count, name, of } (name)}
      <li class="card" aria-label={name}>
        <h2 class="muted small">{name}</h2>
        {#key count}<strong>{count.toLocaleString("en")}</strong>{/key}
        <p class="muted small">{of}</p>
      </li>
    {/each}
  </ol>
  <Toolbar>
    <p class="backlog">
      {backlog > 0 ? `${plural(backlog, "job")} in the backlog.` : "Nothing is waiting."}
      <span class="muted">
        Uses {[embedding_model, chat_model].filter(Boolean).join(" and ")}{provider.name === "local"
          ? ", on this machine."
          : `, ${plural(calls_today, "call")} today.`}
      </span>
    </p>
    {#if backlog > 0}<Button busy={drain.busy} onclick={() => drain.run()}>Process now</Button>{/if}
    <Button onclick={() => memory.forget({ ids: [], text: "" })}>Forget a text…</Button>
    {#if drain.error ?? error}<Notice tone="bad" text={drain.error ?? error ?? ""} />{/if}
  </Toolbar>
{/if}
<Loaded query={found}>
  {#snippet children({ items })}
    <List
      label="Latest memories"
      {items}
      {more}
      empty={["Nothing is remembered yet", "Work with an agent in this project, or scan it with `rick init`."]}
    >
      {#snippet row(item)}<Row {...item} />{/snippet}
    </List>
  {/snippet}
</Loaded>

<style>
  ol {
    display: grid;
    grid-template-columns: repeat(4, 1fr);
    gap: 8px 24px;
    padding: 16px var(--gutter) 2px;
    list-style: none;
  }
  li {
    position: relative;
  }
  li + li::before {
    position: absolute;
    top: calc(50% - 3px);
    left: -18px;
    width: 7px;
    height: 7px;
    border: solid var(--muted);
    border-width: 1.5px 1.5px 0 0;
    rotate: 45deg;
    content: "";
  }
  h2 {
    font-weight: 500;
  }
  strong {
    font-size: 22px;
    font-weight: 600;
    font-variant-numeric: tabular-nums;
    animation: moved 1.2s;
  }
  @keyframes moved {
    from {
      color: var(--accent);
    }
  }
  .backlog {
    flex: 1 1 280px;
  }
  @container (max-width: 600px) {
    ol {
      grid-template-columns: 1fr 1fr;
      gap: 8px;
    }
    li {
      padding: 6px 10px;
    }
    li + li::before {
      content: none;
    }
  }
</style>
