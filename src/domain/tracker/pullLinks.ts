/** Finds the pull requests that texts link to. */
import type { Numbered } from "./github.ts"
import { readReference, shortForm } from "./reference.ts"

const PULL_URL = /https?:\/\/[\w.:-]+\/[\w.-]+\/[\w.-]+\/pull\/\d+/gi

export interface PullLink extends Numbered {
  readonly url: string
}

/** Each one once, in order. The same name on another host is another repository, so it is left out. */
export const pullLinksIn = (texts: ReadonlyArray<string>, host: string): ReadonlyArray<PullLink> => {
  // Markdown may escape the underscores in a repository's name.
  const urls = texts.flatMap((text) => text.replaceAll("\\_", "_").match(PULL_URL) ?? [])
  const links = urls.flatMap((url) => {
    const named = readReference(url)
    return named?.kind === "github" && named.host?.replace(/^www\./, "") === host
      ? [{ repo: named.repo, number: named.number, url }]
      : []
  })
  return [...new Map(links.map((link) => [shortForm(link).toLowerCase(), link])).values()]
}
