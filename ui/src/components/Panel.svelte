<!-- The details of what is chosen, at the right of a flex row. At a phone's width it covers the row. Esc closes it. -->
<script lang="ts">
  import type { Snippet } from "svelte"
  import Button from "./Button.svelte"

  interface Props {
    label: string
    heading: Snippet
    children: Snippet
    onclose(): void
  }

  const { children, heading, label, onclose }: Props = $props()

  const takeFocus = (panel: HTMLElement): (() => void) => {
    const before = document.activeElement
    panel.focus()
    return () => before instanceof HTMLElement && before.focus({ preventScroll: true })
  }
  const onkeydown = ({ key }: KeyboardEvent): void => {
    if (key === "Escape" && document.querySelector("dialog[open]") === null) onclose()
  }
</script>

<svelte:window {onkeydown} />

<aside aria-label={label} tabindex="-1" {@attach takeFocus}>
  <header class="row">
    <div class="row grow">{@render heading()}</div>
    <Button kind="quiet" icon="close" aria-label="Close details" onclick={onclose} />
  </header>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (what scrolls must be reachable by keyboard) -->
  <div class="body stack" tabindex="0">{@render children()}</div>
</aside>

<style>
  aside {
    --gutter: 16px;
    display: flex;
    flex: none;
    flex-direction: column;
    width: clamp(340px, 38%, 560px);
    border-left: 1px solid var(--line);
    outline: none;
    background: var(--page);
    overflow-wrap: anywhere;
  }
  header {
    padding: 7px 8px 7px var(--gutter);
    border-bottom: 1px solid var(--line);
  }
  @media (max-width: 900px) {
    aside {
      position: absolute;
      z-index: 2;
      inset: 0;
      width: auto;
      border: 0;
    }
  }
</style>
