<!-- The rows of a tab, or what to do when there are none. -->
<script lang="ts" generics="A extends { readonly id: string }">
  import type { Snippet } from "svelte"
  import Empty from "../components/Empty.svelte"
  import Message from "../components/Message.svelte"
  import VirtualList from "../components/VirtualList.svelte"

  interface Props {
    label: string
    items: ReadonlyArray<A>
    row: Snippet<[A]>
    empty: readonly [title: string, advice: string]
    more?: (shown: number) => void
  }

  const { empty, items, label, more, row }: Props = $props()
</script>

{#if items.length > 0}
  <VirtualList {label} {items} {row} key={({ id }) => id} height={37} onend={() => more?.(items.length)} />
{:else}
  <Empty title={empty[0]}><Message text={empty[1]} /></Empty>
{/if}
