<script lang="ts">
  import { duration, headline } from "../../../src/domain/text.ts"
  import { now } from "../components/format.ts"
  import Icon from "../components/Icon.svelte"
  import Status, { toneOf } from "../components/Status.svelte"
  import type { LiveRun } from "./liveRun.svelte.ts"
  import { type Attempt, roundsOf } from "./rounds.ts"

  const { live }: { live: LiveRun } = $props()

  const events = $derived(live.events)
  const rounds = $derived(roundsOf(events))

  const endOf = ({ end }: Attempt): number => end ?? now()
  const detailOf = ({ detail, end, step }: Attempt): string =>
    end === undefined ? (live.status.steps.find(({ id }) => id === step)?.summary ?? "") : detail
</script>

{#each rounds as { entries, round } (round)}
  {const attempts = $derived(entries.filter((entry) => typeof entry !== "string"))}
  {const start = $derived(Math.min(...attempts.map((each) => each.start)))}
  {const span = $derived(Math.max(start + 1, ...attempts.map(endOf)) - start)}
  <section aria-label="Round {round}">
    <div class="row heading">
      <h2 class="grow">Round {round}</h2>
      {#if attempts.length > 0}<span class="muted number small">{duration(span)}</span>{/if}
    </div>
    {#each entries as entry}
      {#if typeof entry === "string"}
        <p class="row muted small"><Icon name="chevron" /><span class="grow">{headline(entry, 400)}</span></p>
      {:else}
        <a href="/runs/{live.run.id}/output?step={encodeURIComponent(entry.step)}">
          <Status status={entry.status} />
          <b class="truncate">{entry.step}</b>
          <span class="muted truncate" title={detailOf(entry)}>{headline(detailOf(entry), 200)}</span>
          <span class="track wide" data-tone={toneOf(entry.status)}>
            <i
              style:left="{(98 * (entry.start - start)) / span}%"
              style:width="{(98 * (endOf(entry) - entry.start)) / span}%"
            ></i>
          </span>
          <span class="muted number small">{duration(endOf(entry) - entry.start)}</span>
        </a>
      {/if}
    {/each}
  </section>
{/each}

<style>
  .heading {
    margin-bottom: 4px;
    padding-bottom: 6px;
    border-bottom: 1px solid var(--line);
  }
  section {
    margin-bottom: 8px;
  }
  a {
    display: grid;
    grid-template-columns: 16px 124px minmax(0, 1fr) 150px 48px;
    align-items: center;
    gap: 8px;
    margin: 0 -6px;
    padding: 5px 6px;
    border-radius: var(--radius);
    color: inherit;
    text-decoration: none;
  }
  a:hover {
    background: var(--hover);
  }
  p {
    padding: 5px 0;
  }
  b {
    font-weight: 500;
  }
  .track {
    position: relative;
    height: 6px;
  }
  i {
    position: absolute;
    min-width: 3px;
    height: 100%;
    border-radius: 3px;
    background: var(--tone);
    opacity: 0.7;
  }
  @media (max-width: 720px) {
    a {
      grid-template-columns: 16px 112px minmax(0, 1fr) 44px;
    }
  }
</style>
