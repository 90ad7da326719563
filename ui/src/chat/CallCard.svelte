<!-- One tool call: its arguments in full, the question if it needs an answer, and its result. -->
<script lang="ts">
  import type { Call } from "../../../src/domain/chat/conversation.ts"
  import { action } from "../api/client.svelte.ts"
  import Badge from "../components/Badge.svelte"
  import Button from "../components/Button.svelte"
  import Notice from "../components/Notice.svelte"
  import type { Tone } from "../components/tone.ts"
  import Result from "./Result.svelte"
  import RunLinks from "./RunLinks.svelte"

  interface Props {
    call: Call
    project: string | undefined
    runs: ReadonlyArray<string>
    onDecided: () => void
  }

  const { call, onDecided, project, runs }: Props = $props()

  const STATES: Readonly<Record<Call["state"], readonly [label: string, tone: Tone]>> = {
    queued: ["Queued", "neutral"],
    asking: ["Needs your approval", "warn"],
    running: ["Running", "accent"],
    done: ["Done", "good"],
    failed: ["Failed", "bad"],
    declined: ["Declined", "neutral"],
    stopped: ["Stopped", "neutral"]
  }

  const [label, tone] = $derived(STATES[call.state])
  const given = $derived(Object.entries(call.arguments).filter(([, value]) => value !== "" && value !== null))
  const decide = action((api, approve: boolean) => api.chatDecide({ project, call: call.id, approve }))

  const answer = async ({ detail: clicks }: MouseEvent, approve: boolean): Promise<void> => {
    // The second half of a double click may land on the next call, which nobody has read yet.
    if (clicks > 1) return
    if (await decide.run(approve)) onDecided()
  }

  /** Characters that would hide or reorder a part of what is being approved are spelled out. */
  const spelled = (value: unknown): string =>
    (typeof value === "string" ? value : JSON.stringify(value)).replace(
      /(?![\n\t])[\p{Cc}\p{Cf}]/gu,
      (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`
    )
</script>

<div class={["card", { asking: call.state === "asking" }]} role="group" aria-label="{call.tool}: {label}">
  <div class="row">
    <span class="mono grow truncate">{call.tool}</span>
    <Badge {tone}>{label}</Badge>
  </div>
  {#if given.length > 0}
    <dl class="mono">
      {#each given as [name, value] (name)}
        <dt class="muted">{name}</dt>
        <dd><RunLinks text={spelled(value)} {runs} /></dd>
      {/each}
    </dl>
  {/if}
  {#if call.state === "asking"}
    <div class="row">
      <Button kind="primary" disabled={decide.busy} onclick={(event) => answer(event, true)}>Approve</Button>
      <Button disabled={decide.busy} onclick={(event) => answer(event, false)}>Decline</Button>
      <span class="muted small">Nothing runs until you answer.</span>
    </div>
    {#if decide.error}<Notice tone="bad" text={decide.error} />{/if}
  {:else if call.state === "done"}
    <Result result={call.result} {runs} />
  {:else if call.state === "failed"}
    <Notice tone="bad" text={call.result} />
  {:else if call.state === "stopped"}
    <p class="muted">{call.result}</p>
  {/if}
</div>

<style>
  .card {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 8px;
    padding: 8px 12px;
  }
  .asking {
    padding-bottom: 12px;
    border-color: var(--warn);
  }
  .grow {
    font-weight: 600;
  }
  dl {
    display: grid;
    grid-template-columns: fit-content(40%) minmax(0, 1fr);
    gap: 2px 12px;
  }
  dd {
    white-space: pre-wrap;
  }
</style>
