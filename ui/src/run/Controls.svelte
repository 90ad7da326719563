<!-- What a person can do to the run as it stands. -->
<script lang="ts">
  import type { Control } from "../../../src/domain/run/commands.ts"
  import { canOverride, canPublish } from "../../../src/domain/run/control.ts"
  import { isErased } from "../../../src/domain/run/erase.ts"
  import { canRetry, isActive, isOver, isWaiting, type Run } from "../../../src/domain/run/run.ts"
  import { action } from "../api/client.svelte.ts"
  import Button from "../components/Button.svelte"
  import Dialog from "../components/Dialog.svelte"
  import Notice from "../components/Notice.svelte"
  import ControlDialog, { type Asked } from "./ControlDialog.svelte"

  const { run }: { run: Run } = $props()

  let asked = $state<Asked>()
  const send = action((api, control: Control) => api.control({ id: run.id, control }))
  const isAsking = $derived(run.status === "paused" && run.pause === "approval")
</script>

{#snippet ask(type: Asked, label: string, kind: "plain" | "primary" | "danger" = "plain")}
  <Button {kind} onclick={() => (asked = type)}>{label}</Button>
{/snippet}

<div class="row wrap">
  {#if !isOver(run)}
    {@render ask("cancel", "Cancel run", "danger")}
    {@render ask("guide", "Guide")}
  {:else if run.status === "completed" && run.commit && !isErased(run)}
    {@render ask("follow", "Follow up")}
  {/if}
  {#if canOverride(run)}{@render ask("override", "Override")}{/if}
  {#if isAsking}
    {@render ask("reject", "Reject")}
    {@render ask("approve", "Approve", "primary")}
  {:else if run.status === "paused"}
    <Button kind="primary" busy={send.busy} onclick={() => send.run({ type: "resume" })}>Resume</Button>
  {:else if isActive(run)}
    {#if isWaiting(run)}<Button onclick={() => send.run({ type: "resume" })}>Ask again now</Button>{/if}
    <Button busy={send.busy} onclick={() => send.run({ type: "pause" })}>Pause</Button>
  {/if}
  {#if canRetry(run) && !isErased(run)}{@render ask("retry", "Retry", "primary")}{/if}
  {#if canPublish(run)}{@render ask("publish", "Publish", "primary")}{/if}
</div>

{#if asked}<ControlDialog {run} {asked} onclose={() => (asked = undefined)} />{/if}
{#if send.error}
  <Dialog title="That did not work" onclose={() => (send.error = undefined)}>
    <Notice tone="bad" text={send.error} />
  </Dialog>
{/if}
