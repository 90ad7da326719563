/** Keyboard shortcuts. `shortcut("g e", "Go to events", run)` holds while its component is shown, and `?` lists it. */
import { onMount } from "svelte"
import { SvelteSet } from "svelte/reactivity"

interface Shortcut {
  readonly keys: string
  readonly label: string
  run(): void
}

const SEQUENCE_MILLIS = 1500

export const shortcuts = new SvelteSet<Shortcut>()

export const shortcut = (keys: string, label: string, run: () => void): void =>
  onMount(() => {
    const entry = { keys, label, run }
    shortcuts.add(entry)
    return () => shortcuts.delete(entry)
  })

let last = { key: "", at: 0 }

export const onKey = (event: KeyboardEvent): void => {
  const isBusy = event.target instanceof Element && event.target.closest("input, textarea, select, dialog") !== null
  if (isBusy || event.metaKey || event.ctrlKey || event.altKey) return
  const before = event.timeStamp - last.at < SEQUENCE_MILLIS ? last.key : ""
  const find = (typed: string): Shortcut | undefined => [...shortcuts].findLast(({ keys }) => keys === typed)
  const found = find(`${before} ${event.key}`) ?? find(event.key)
  last = { key: found ? "" : event.key, at: event.timeStamp }
  if (found === undefined) return
  event.preventDefault()
  found.run()
}
