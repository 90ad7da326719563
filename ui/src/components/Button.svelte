<script lang="ts">
  import type { HTMLButtonAttributes } from "svelte/elements"
  import Icon, { type IconName } from "./Icon.svelte"

  interface Props extends HTMLButtonAttributes {
    kind?: "plain" | "primary" | "danger" | "quiet"
    icon?: IconName
    busy?: boolean
  }

  const { busy = false, children, disabled, icon, kind = "plain", ...rest }: Props = $props()
</script>

<button type="button" class={kind} disabled={disabled || busy} {...rest}>
  {#if busy}<Icon name="arc" />{:else if icon}<Icon name={icon} />{/if}
  {@render children?.()}
</button>

<style>
  button {
    display: inline-flex;
    flex: none;
    align-items: center;
    gap: 6px;
    height: 30px;
    padding: 0 11px;
    border: 1px solid var(--line-strong);
    border-radius: var(--radius);
    background: var(--raised);
    font-weight: 500;
    white-space: nowrap;
  }
  button:hover {
    background: var(--hover);
  }
  button:focus-visible {
    outline-offset: 1px;
  }
  button:disabled {
    opacity: 0.55;
    cursor: default;
  }
  .primary,
  .primary:hover {
    border-color: transparent;
    background: var(--accent-solid);
    color: white;
  }
  .primary:hover {
    filter: brightness(1.1);
  }
  .danger {
    color: var(--bad);
  }
  .quiet {
    padding: 0 7px;
    border-color: transparent;
    background: none;
    color: var(--muted);
  }
</style>
