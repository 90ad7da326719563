<!-- An error, warning or note. `children` are its buttons. -->
<script lang="ts">
  import type { Snippet } from "svelte"
  import Icon from "./Icon.svelte"
  import Message from "./Message.svelte"
  import type { Tone } from "./tone.ts"

  const { children, text, tone = "neutral" }: { text: string; tone?: Tone; children?: Snippet } = $props()
</script>

<div class="row" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
  <Icon name="alert" />
  <p class="grow"><Message {text} /></p>
  {@render children?.()}
</div>

<style>
  div {
    padding: 8px 12px;
    border-radius: var(--radius);
    background: var(--tone-soft);
    color: var(--tone);
  }
  p {
    color: var(--text);
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
</style>
