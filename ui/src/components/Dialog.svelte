<!-- A modal dialog, open while it is rendered. With `submit` it is a form, which Ctrl+Enter also sends. -->
<script lang="ts">
  import type { Snippet } from "svelte"
  import Button from "./Button.svelte"
  import Notice from "./Notice.svelte"

  interface Props {
    title: string
    children: Snippet
    onclose(): void
    submit?: { label: string; run(): unknown; busy?: boolean; error?: string | undefined; danger?: boolean }
  }

  const { children, onclose, submit, title }: Props = $props()
  let dialog: HTMLDialogElement
  let form: HTMLFormElement

  $effect(() => dialog.showModal())

  const onsubmit = (event: SubmitEvent): void => {
    event.preventDefault()
    if (!submit?.busy) submit?.run()
  }
  const onkeydown = ({ ctrlKey, key, metaKey }: KeyboardEvent): void => {
    if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit()
  }
</script>

<dialog bind:this={dialog} aria-label={title} {onclose} {onkeydown}>
  <form bind:this={form} class="stack" {onsubmit}>
    <h2>{title}</h2>
    {@render children()}
    {#if submit?.error}<Notice tone="bad" text={submit.error} />{/if}
    <div class="row buttons">
      <Button onclick={() => dialog.close()}>Close</Button>
      {#if submit}
        <Button type="submit" kind={submit.danger ? "danger" : "primary"} busy={submit.busy}>{submit.label}</Button>
      {/if}
    </div>
  </form>
</dialog>

<style>
  dialog {
    width: 540px;
    max-width: calc(100vw - 24px);
    max-height: 84dvh;
    margin: 10dvh auto auto;
    padding: 18px 20px;
    border: 1px solid var(--line-strong);
    border-radius: 10px;
    background: var(--raised);
    color: inherit;
    box-shadow: 0 20px 50px #0004;
  }
  dialog::backdrop {
    background: #08090c77;
  }
  h2 {
    font-size: 15px;
  }
  .buttons {
    justify-content: end;
    margin-top: 4px;
  }
</style>
