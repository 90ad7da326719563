<!-- One line of a list, which opens a memory's details. `children` go beneath it. -->
<script lang="ts">
  import type { Snippet } from "svelte"
  import Badge from "../components/Badge.svelte"
  import Time from "../components/Time.svelte"
  import { route } from "../shell/router.svelte.ts"
  import KindMark from "./KindMark.svelte"
  import { itemAddress } from "./place.ts"

  interface Props {
    id: string
    summary: string
    at: string | null
    kind?: string | undefined
    state?: string
    href?: string
    isChosen?: boolean
    actions?: Snippet
    children?: Snippet
  }

  const { actions, at, children, href, id, isChosen, kind, state = "active", summary }: Props = $props()
</script>

<div class={["line", { chosen: isChosen ?? route.param("item") === id }]}>
  {#if kind}
    <span class="kind"><KindMark {kind} /></span>
  {/if}
  <div class="words">
    <a href={href ?? itemAddress(id)} class={{ muted: state !== "active" }}>{summary || id}</a>
    {#if children}<div class="more row wrap muted small">{@render children()}</div>{/if}
  </div>
  {#if state !== "active"}<Badge>{state}</Badge>{/if}
  {#if actions}<div class="actions row">{@render actions()}</div>{/if}
  {#if at}
    <span class="when muted small number"><Time {at} /></span>
  {/if}
</div>

<style>
  .line {
    position: relative;
    display: flex;
    align-items: baseline;
    gap: 4px 12px;
    padding: 8px var(--gutter);
    border-bottom: 1px solid var(--line);
  }
  .line:hover,
  .chosen {
    background: var(--sunken);
  }
  .chosen {
    box-shadow: inset 2px 0 var(--accent);
  }
  .kind {
    flex: 0 0 72px;
  }
  .words {
    flex: 1;
    min-width: 0;
  }
  .words > a {
    display: -webkit-box;
    overflow: hidden;
    overflow-wrap: anywhere;
    text-decoration: none;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 2;
    line-clamp: 2;
  }
  .words > a:not(.muted) {
    color: inherit;
  }
  /* The whole line is the link, except for its other links and buttons. */
  .words > a::after {
    position: absolute;
    inset: 0;
    content: "";
  }
  .actions,
  .more :global(a) {
    position: relative;
  }
  .more {
    gap: 4px 8px;
    margin-top: 3px;
  }
  .more:not(:has(*)) {
    display: none;
  }
  .line:has(.actions) {
    align-items: center;
  }
  .when {
    min-width: 52px;
  }
  @container (max-width: 560px) {
    .line {
      flex-wrap: wrap;
    }
    .words {
      flex-basis: 100%;
      order: -1;
    }
    .when {
      margin-left: auto;
    }
  }
</style>
