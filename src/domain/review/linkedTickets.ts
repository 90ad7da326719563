/** The tickets and issues that a pull request says it is for. */
import type { Numbered, Pull } from "../tracker/github.ts"
import { keyIn, readReference, shortForm } from "../tracker/reference.ts"

const MOST = 3
const CLOSES = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +((?:[\w.-]+\/[\w.-]+)?#\d+|https?:\S+\/issues\/\d+)/gi

/** The likeliest first. Some may be no ticket at all, as `UTF-8` is not. */
export const keysIn = (texts: ReadonlyArray<string>): ReadonlyArray<string> =>
  [...new Set(texts.flatMap((text) => text.split(/\s+/)).flatMap((word) => keyIn(word) ?? []))].slice(0, MOST)

/** A template's comments often hold an example, which closes nothing. */
export const closedBy = ({ body, repo, url }: Pick<Pull, "body" | "repo" | "url">): ReadonlyArray<Numbered> => {
  const issues = [...body.replace(/<!--[^]*?(-->|$)/g, "").matchAll(CLOSES)].flatMap(([, name = ""]) => {
    const named = readReference(name.startsWith("#") ? repo + name : name)
    const isHere = named?.kind === "github" && (named.host === undefined || named.host === URL.parse(url)?.host)
    return isHere ? [{ repo: named.repo, number: named.number }] : []
  })
  return [...new Map(issues.map((issue) => [shortForm(issue), issue])).values()].slice(0, MOST)
}
