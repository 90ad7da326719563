<!-- The state of a run, step or ticket, as an icon or as a badge. Shape tells them apart as well as colour. -->
<script lang="ts" module>
  import type { IconName } from "./Icon.svelte"
  import type { Tone } from "./tone.ts"

  const LOOKS: Readonly<Record<string, readonly [IconName, Tone]>> = {
    queued: ["clock", "neutral"],
    running: ["arc", "accent"],
    waiting: ["clock", "warn"],
    paused: ["pause", "warn"],
    hinted: ["check", "neutral"],
    completed: ["check", "good"],
    passed: ["check", "good"],
    merged: ["check", "good"],
    done: ["check", "good"],
    ready: ["ring", "accent"],
    rejected: ["back", "warn"],
    failed: ["cross", "bad"],
    cancelled: ["minus", "neutral"],
    skipped: ["minus", "neutral"],
    interrupted: ["minus", "neutral"]
  }

  const lookOf = (status: string): readonly [IconName, Tone] => LOOKS[status] ?? ["ring", "neutral"]

  export const toneOf = (status: string): Tone => lookOf(status)[1]
</script>

<script lang="ts">
  import Badge from "./Badge.svelte"
  import Icon from "./Icon.svelte"

  const { badge = false, status }: { status: string; badge?: boolean } = $props()
</script>

{#if badge}
  <Badge tone={toneOf(status)}>{status.charAt(0).toUpperCase() + status.slice(1)}</Badge>
{:else}
  <span role="img" aria-label={status} title={status} data-tone={toneOf(status)}>
    <Icon name={lookOf(status)[0]} />
  </span>
{/if}

<style>
  span {
    color: var(--tone);
  }
</style>
