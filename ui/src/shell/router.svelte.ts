/** The address bar as state. Plain `<a href="/runs/…">` links are routed without a page load. */
class Route {
  #url = $state.raw(new URL(location.href))

  /** `/runs/ab12/diff` is `["runs", "ab12", "diff"]`. */
  readonly parts = $derived(this.#url.pathname.split("/").filter(Boolean))

  param(name: string): string {
    return this.#url.searchParams.get(name) ?? ""
  }

  /** Changes the query without adding to the history. An empty value removes its parameter. */
  setParams(values: Readonly<Record<string, string>>): void {
    const url = new URL(location.href)
    for (const [name, value] of Object.entries(values)) {
      if (value === "") url.searchParams.delete(name)
      else url.searchParams.set(name, value)
    }
    history.replaceState(null, "", url)
    this.sync()
  }

  go(path: string): void {
    history.pushState(null, "", path)
    this.sync()
  }

  sync(): void {
    this.#url = new URL(location.href)
  }
}

export const route = new Route()

export const followLink = (event: MouseEvent): void => {
  const link = event.target instanceof Element ? event.target.closest("a") : null
  const isPlain = event.button === 0 && !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey)
  if (link?.origin !== location.origin || link.target !== "" || !isPlain || event.defaultPrevented) return
  event.preventDefault()
  route.go(link.href)
}
