<!--
  A scrolling list that renders only the rows in view, and fills the flex column that it is in.
  Rows may be of any height: `height` is a guess that is corrected as they are seen.
-->
<script lang="ts" generics="A">
  import { type Snippet, tick, untrack } from "svelte"

  interface Props {
    items: ReadonlyArray<A>
    label: string
    height: number
    row: Snippet<[A, number]>
    /** By default the row's index. */
    key?: (item: A, index: number) => unknown
    /** Stays at the end as rows arrive, unless the reader has scrolled away. */
    follow?: boolean
    /** Called while the last row is near. */
    onend?: () => void
  }

  const { follow = false, height, items, key = (_, index) => index, label, onend, row }: Props = $props()

  const MARGIN = 400

  let viewport: HTMLElement
  let top = $state(0)
  let visible = $state(0)
  let isAtEnd = true
  let measurements = $state(0)
  const heights = new Map<unknown, number>()

  /** Where each row starts, and last where the list ends. */
  const offsets = $derived.by(() => {
    void measurements
    const starts = new Float64Array(items.length + 1)
    let sum = 0
    items.forEach((item, index) => (starts[index + 1] = sum += heights.get(key(item, index)) ?? height))
    return starts
  })

  const indexAt = (y: number): number => {
    let [low, high] = [0, items.length]
    while (low < high) {
      const middle = (low + high) >> 1
      if ((offsets[middle + 1] ?? 0) <= y) low = middle + 1
      else high = middle
    }
    return low
  }

  const total = $derived(offsets[items.length] ?? 0)
  const first = $derived(indexAt(Math.min(top, total - visible) - MARGIN))
  const end = $derived(Math.min(items.length, indexAt(top + visible + MARGIN) + 1))

  const keys = new WeakMap<Element, unknown>()
  const observer = new ResizeObserver((entries) => {
    const changed = entries.filter(({ borderBoxSize: [size], target }) => {
      const id = keys.get(target)
      if (!size?.blockSize || size.blockSize === (heights.get(id) ?? height)) return false
      heights.set(id, size.blockSize)
      return true
    })
    // In the next frame, since rows that this brings into view are observed in turn.
    if (changed.length > 0) requestAnimationFrame(() => measurements++)
  })
  const measure = (element: Element, id: unknown): (() => void) => {
    keys.set(element, id)
    observer.observe(element)
    return () => observer.unobserve(element)
  }

  const onscroll = (): void => {
    const { clientHeight, scrollHeight, scrollTop } = viewport
    isAtEnd = scrollHeight - scrollTop - clientHeight < height || (isAtEnd && scrollTop >= top)
    top = scrollTop
  }

  $effect(() => {
    void [total, visible]
    if (!follow || !isAtEnd) return
    viewport.scrollTop = viewport.scrollHeight
    top = viewport.scrollTop
  })

  $effect(() => {
    if (items.length === end) untrack(() => onend?.())
  })

  export const scrollTo = async (index: number): Promise<void> => {
    await tick()
    isAtEnd = false
    viewport.scrollTop = offsets[index] ?? 0
    top = viewport.scrollTop
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (what scrolls must be reachable by keyboard) -->
<div
  class="viewport"
  role="region"
  aria-label={label}
  tabindex="0"
  bind:this={viewport}
  bind:clientHeight={visible}
  {onscroll}
>
  <div role="list" style:height="{total}px" style:padding-top="{offsets[first]}px">
    {#each items.slice(first, end) as item, index (key(item, first + index))}
      <div role="listitem" {@attach (element) => measure(element, key(item, first + index))}>
        {@render row(item, first + index)}
      </div>
    {/each}
  </div>
</div>

<style>
  .viewport {
    position: relative;
    flex: 1 1 0;
    min-width: 0;
    min-height: 0;
    overflow: auto;
    overflow-anchor: none;
  }
  [role="listitem"] {
    display: flow-root;
  }
</style>
