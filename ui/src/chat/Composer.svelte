<!-- Where a message is written, with completion of slash commands. The draft outlasts a reload and a failed send. -->
<script lang="ts">
  import { type Command, completions } from "../../../src/domain/chat/commands.ts"
  import Button from "../components/Button.svelte"
  import Notice from "../components/Notice.svelte"

  interface Props {
    busy: boolean
    error: string | undefined
    limit: string
    /** False if the server did not confirm it. */
    submit: (text: string, id: string) => Promise<boolean>
    stop: () => unknown
  }

  const { busy, error, limit, stop, submit }: Props = $props()

  const DRAFT = "rick.chat.draft"
  const DRAFT_ID = "rick.chat.id"

  let field = $state<HTMLTextAreaElement>()
  let text = $state(sessionStorage.getItem(DRAFT) ?? "")
  let chosen = $state(0)
  let isDismissed = $state(false)
  const offered = $derived(isDismissed ? [] : completions(text))

  export const focus = (): void => field?.focus()

  $effect(focus)
  $effect(() => document.getElementById(`command-${offered[chosen]?.name}`)?.scrollIntoView({ block: "nearest" }))

  const write = (next: string): void => {
    text = next
    chosen = 0
    isDismissed = false
    sessionStorage.setItem(DRAFT, next)
    sessionStorage.removeItem(DRAFT_ID)
  }

  const send = async (): Promise<void> => {
    const sent = text
    if (sent.trim() === "") return
    // An unchanged draft keeps its id, so sending it again after a lost answer starts no second turn.
    const id = sessionStorage.getItem(DRAFT_ID) ?? crypto.getRandomValues(new Uint32Array(4)).join("-")
    sessionStorage.setItem(DRAFT_ID, id)
    if ((await submit(sent, id)) && text.startsWith(sent)) write(text.slice(sent.length))
  }

  const complete = ({ name }: Command): void => {
    write(`/${name} `)
    focus()
  }

  const onkeydown = (event: KeyboardEvent): void => {
    if (event.isComposing || event.shiftKey) return
    const command = offered[chosen]
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key]
    if (command && step) chosen = (chosen + step + offered.length) % offered.length
    else if (command && event.key === "Escape") isDismissed = true
    else if (command && (event.key === "Tab" || (event.key === "Enter" && text !== `/${command.name}`)))
      complete(command)
    else if (event.key === "Enter") void send()
    else if (event.key === "Escape" && busy) stop()
    else return
    event.preventDefault()
  }
</script>

<div class="composer">
  {#if error}<Notice tone="bad" text={error} />{/if}
  <div class="box">
    {#if offered.length > 0}
      <div id="commands" role="listbox" aria-label="Commands">
        {#each offered as command, index (command.name)}
          <button
            id="command-{command.name}"
            class="row"
            role="option"
            aria-selected={index === chosen}
            tabindex="-1"
            onclick={() => complete(command)}
          >
            <span class="mono">/{command.name} <span class="muted">{command.takes}</span></span>
            <span class="muted grow truncate">{command.summary}</span>
          </button>
        {/each}
      </div>
    {/if}
    <textarea
      bind:this={field}
      bind:value={() => text, write}
      {onkeydown}
      rows="1"
      aria-label="Message"
      aria-autocomplete="list"
      aria-controls={offered.length > 0 ? "commands" : undefined}
      aria-activedescendant={offered[chosen] && `command-${offered[chosen]?.name}`}
      placeholder="Message Rick, or type / for commands"
    ></textarea>
    {#if busy}
      <Button onclick={stop}>Stop</Button>
    {:else}
      <Button kind="primary" disabled={text.trim() === ""} onclick={send}>Send</Button>
    {/if}
  </div>
  <p class="row muted small">
    <span class="grow wide">Enter sends · Shift+Enter adds a line · Esc stops</span>
    <span>{limit}</span>
  </p>
</div>

<style>
  .composer {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
  }
  .box {
    position: relative;
    display: flex;
    align-items: flex-end;
    gap: 8px;
    padding: 6px;
    border: 1px solid var(--line-strong);
    border-radius: 10px;
    background: var(--raised);
  }
  .box:has(textarea:focus) {
    border-color: var(--accent);
    box-shadow: 0 0 0 1px var(--accent);
  }
  textarea {
    flex: 1;
    max-height: 40dvh;
    padding: 5px 6px;
    border: 0;
    outline: 0;
    resize: none;
    field-sizing: content;
  }
  [role="listbox"] {
    position: absolute;
    inset: auto 0 calc(100% + 6px);
    max-height: 60dvh;
    padding: 4px;
    overflow: auto;
    border: 1px solid var(--line-strong);
    border-radius: 8px;
    background: var(--raised);
    box-shadow: 0 6px 24px #0002;
  }
  [role="option"] {
    width: 100%;
    padding: 4px 8px;
    border-radius: var(--radius);
  }
  [role="option"]:hover,
  [aria-selected="true"] {
    background: var(--hover);
  }
  [role="option"] > .mono {
    flex: none;
    width: 172px;
  }
</style>
