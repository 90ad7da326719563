<!-- Newest at the top. The rows hold still while the reader has scrolled away or has one open. -->
<script lang="ts">
  import { untrack } from "svelte"
  import type { EventFilter } from "../../../src/domain/api/live.ts"
  import type { RunEvent } from "../../../src/domain/run/events.ts"
  import { plural, shortId } from "../../../src/domain/text.ts"
  import { connection } from "../api/connection.svelte.ts"
  import Button from "../components/Button.svelte"
  import Empty from "../components/Empty.svelte"
  import Loading from "../components/Loading.svelte"
  import Notice from "../components/Notice.svelte"
  import Panel from "../components/Panel.svelte"
  import Split from "../components/Split.svelte"
  import VirtualList from "../components/VirtualList.svelte"
  import { route } from "../shell/router.svelte.ts"
  import { gistOf, stepOf, toneOf } from "./describe.ts"
  import { openLog } from "./log.svelte.ts"

  const { filter, isFiltered }: { filter: EventFilter; isFiltered: boolean } = $props()

  const CLOCK = new Intl.DateTimeFormat("en", {
    ...{ month: "short", day: "2-digit" },
    ...{ hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" }
  })

  const log = openLog(untrack(() => filter))
  let list = $state<{ scrollTo(index: number): Promise<void> }>()
  let chosen = $state.raw<RunEvent>()
  let isAway = $state(false)

  $effect(() => {
    const isHeld = isAway || chosen !== undefined
    untrack(() => log.hold(isHeld))
  })

  const showNewest = (): void => {
    chosen = undefined
    void list?.scrollTo(0)
  }
</script>

<Split>
  {#if log.error !== undefined}
    <div class="problem">
      <Notice tone="bad" text={log.error}><Button onclick={log.retry}>Try again</Button></Notice>
    </div>
  {/if}
  {#if log.events.length > 0}
    <div class="list" onscrollcapture={({ target }) => (isAway = target instanceof Element && target.scrollTop > 8)}>
      <VirtualList
        bind:this={list}
        label="Events"
        items={log.events}
        key={({ id }) => id}
        height={32}
        onend={log.loadOlder}
      >
        {#snippet row(event)}
          <button class="event" aria-pressed={event === chosen} onclick={() => (chosen = event)}>
            <time class="muted small" datetime={event.timestamp}>{CLOCK.format(new Date(event.timestamp))}</time>
            <span class="run mono muted">{shortId(event.correlation_id)}</span>
            <span class="type mono truncate" data-tone={toneOf(event)}>{event.type}</span>
            <span class="gist truncate"><b>{stepOf(event)}</b> <span class="muted">{gistOf(event)}</span></span>
          </button>
        {/snippet}
      </VirtualList>
    </div>
    {#if log.waiting > 0}
      <div class="news">
        <Button kind="primary" onclick={showNewest}>Show {plural(log.waiting, "new event")}</Button>
      </div>
    {/if}
    <footer class="row muted small">
      <span class="grow">
        {log.isComplete ? "" : "The latest "}{plural(log.events.length, "event")}{log.isComplete
          ? ""
          : ". Scroll for older ones"}
      </span>
      {#if connection.state === "open" && log.error === undefined}<span class="type" data-tone="good">Live</span>{/if}
    </footer>
  {:else if log.error === undefined && !log.isComplete}
    <Loading />
  {:else if log.error === undefined && isFiltered}
    <Empty title="No event matches">New ones that do will appear here. Clear the filter to see the rest.</Empty>
  {:else if log.error === undefined}
    <Empty title="No events yet">
      Start a run from the dashboard or with <code>rick run</code>, and watch it here.
    </Empty>
  {/if}

  {#snippet panel()}
    {#if chosen}
      {const { payload, type, ...envelope } = $derived(chosen)}
      <Panel label="Event" onclose={() => (chosen = undefined)}>
        {#snippet heading()}<h2 class="type mono">{type}</h2>{/snippet}
        <div class="row">
          <a class="grow" href="/runs/{envelope.correlation_id}">Open run {shortId(envelope.correlation_id)}</a>
          <Button onclick={() => route.setParams({ run: shortId(envelope.correlation_id) })}>Only this run</Button>
        </div>
        <h3>Payload</h3>
        <pre class="card">{JSON.stringify(payload, null, 2)}</pre>
        <h3>Envelope</h3>
        <pre class="card">{JSON.stringify(envelope, null, 2)}</pre>
      </Panel>
    {/if}
  {/snippet}
</Split>

<style>
  .problem {
    padding: 12px var(--gutter);
  }
  .list {
    display: contents;
  }
  .event {
    display: grid;
    grid-template-columns: 106px 60px 178px 1fr;
    align-items: center;
    gap: 0 14px;
    width: 100%;
    height: 32px;
    padding: 0 var(--gutter);
    border-bottom: 1px solid var(--line);
    white-space: nowrap;
  }
  .event:hover,
  .event[aria-pressed="true"] {
    background: var(--hover);
  }
  time {
    font-variant-numeric: tabular-nums;
  }
  b {
    font-weight: 500;
  }
  .type[data-tone]::before {
    display: inline-block;
    width: 7px;
    height: 7px;
    margin-right: 8px;
    border-radius: 50%;
    background: var(--tone);
    content: "";
  }
  .type[data-tone="neutral"]::before {
    background: var(--line-strong);
  }
  .news {
    position: absolute;
    top: 10px;
    align-self: center;
  }
  footer {
    padding: 5px var(--gutter);
    border-top: 1px solid var(--line);
  }
  pre {
    background: var(--sunken);
  }
  @container (max-width: 600px) {
    .event {
      grid-template: "type time" "gist run" / 1fr auto;
      height: 48px;
      padding-block: 4px;
    }
    time {
      grid-area: time;
    }
    .run {
      grid-area: run;
      text-align: right;
    }
    .event .type {
      grid-area: type;
    }
    .gist {
      grid-area: gist;
      padding-left: 15px;
    }
  }
</style>
