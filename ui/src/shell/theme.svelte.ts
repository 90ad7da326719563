/** Light or dark: the system's choice until the user makes their own. A canvas redraws by reading `theme.isDark`. */
import { MediaQuery } from "svelte/reactivity"

const ITEM = "rick.theme"
const system = new MediaQuery("prefers-color-scheme: dark")

const apply = (choice: string | null): string | null => {
  document.documentElement.dataset.theme = choice ?? "system"
  return choice
}

let chosen = $state(apply(localStorage.getItem(ITEM)))

export const theme = {
  get isDark(): boolean {
    return chosen === null ? system.current : chosen === "dark"
  },
  /** Switching to what the system prefers follows the system again. */
  toggle(): void {
    const dark = !theme.isDark
    chosen = apply(dark === system.current ? null : dark ? "dark" : "light")
    if (chosen === null) localStorage.removeItem(ITEM)
    else localStorage.setItem(ITEM, chosen)
  }
}
