<script lang="ts">
  import Button from "../../components/Button.svelte"
  import Icon from "../../components/Icon.svelte"
  import { route } from "../../shell/router.svelte.ts"
  import { theme } from "../../shell/theme.svelte.ts"
  import { itemAddress } from "../place.ts"
  import { draw, type Knowledge, type Picture } from "./picture.ts"

  const { knowledge, onfailed, visible }: { knowledge: Knowledge; visible: ReadonlySet<string>; onfailed(): void } =
    $props()

  let picture = $state.raw<Picture>()
  let isSettled = $state(false)
  const chosen = $derived(route.param("item"))

  const mount = (container: HTMLElement): (() => void) => {
    isSettled = false
    const drawn = draw(container, knowledge, {
      onchoose: (id) => route.go(itemAddress(id)),
      onsettled: () => (isSettled = true),
      onfailed: () => onfailed()
    })
    picture = drawn
    return drawn.close
  }

  $effect(() => picture?.show({ isDark: theme.isDark, visible, chosen }))
</script>

<div class="stage">
  <div
    class="picture"
    role="img"
    aria-label="The knowledge graph. The list holds the same memories."
    aria-busy={!isSettled}
    {@attach mount}
  ></div>
  <div class="controls row">
    {#if !isSettled}
      <span class="row muted small" role="status"><Icon name="arc" />Arranging…</span>
    {/if}
    <Button aria-label="Zoom in" onclick={() => picture?.zoom(1.6)}>+</Button>
    <Button aria-label="Zoom out" onclick={() => picture?.zoom(1 / 1.6)}>−</Button>
    <Button onclick={() => picture?.fit()}>Fit</Button>
  </div>
</div>

<style>
  .stage {
    position: relative;
    flex: 1;
    overflow: hidden;
  }
  .picture {
    position: absolute;
    inset: 0;
  }
  .controls {
    position: absolute;
    right: var(--gutter);
    bottom: 12px;
    gap: 6px;
  }
</style>
