/**
 * Parses Markdown in linear time. The parser is quadratic in the punctuation it is given, so a long text goes to it a
 * window at a time, and each window starts where the last block, item or row of the one before it started.
 */
import type { Nodes, RootContent } from "mdast"
import { fromMarkdown } from "mdast-util-from-markdown"
import { gfmFromMarkdown } from "mdast-util-gfm"
import { gfm } from "micromark-extension-gfm"

/** Marks in a window: some twenty pages of prose. */
const WINDOW = 3000

const OPTIONS = {
  // Without HTML, `Array<string>` is text. A single tilde means "about" or "home" more often than "struck out".
  extensions: [gfm({ singleTilde: false }), { disable: { null: ["htmlFlow", "htmlText"] } }],
  // The one transform finds a few more bare links, and recurses without limit.
  mdastExtensions: gfmFromMarkdown().map((extension) => ({ ...extension, transforms: [] }))
}

const windowEnd = (text: string, from: number): number => {
  const mark = /[\n!-/:-@[-`{-~]/g
  mark.lastIndex = from
  for (let count = 0; count < WINDOW; count++) if (!mark.test(text)) return text.length
  const line = text.slice(from, mark.lastIndex).lastIndexOf("\n")
  return line > 0 ? from + line + 1 : mark.lastIndex
}

const lineStart = (text: string, node: Nodes | undefined): number =>
  text.lastIndexOf("\n", node?.position?.start.offset ?? 0) + 1

const labelOf = (text: string): string => text.trim().replace(/\s+/g, " ").toLowerCase()

/** Stand-ins for the definitions that a window uses, since the parser sees a reference only if it has seen those. */
const standIns = (window: string, defined: ReadonlySet<string>): ReadonlyArray<string> =>
  [...new Set(Array.from(window.matchAll(/\[([^[\]]+)\]/g), ([, label = ""]) => labelOf(label)))]
    .filter((label) => defined.has(label))
    .map((label) => `[${label}]: <>\n\n`)

/** Adds `node` to the block that the window before left unfinished. */
const continues = (open: RootContent | undefined, node: RootContent | undefined): boolean => {
  if (open?.type === "list" && node?.type === "list") open.children.push(...node.children)
  else if (open?.type === "table" && node?.type === "table") open.children.push(...node.children.slice(1))
  else return false
  return true
}

/** The fenced code at `from`, however long: finding its end needs no parser. */
const fence = (text: string, from: number): { readonly value: string; readonly end: number } | undefined => {
  const [opening, indent = "", marks = ""] = /^( {0,3})(`{3,}|~{3,})[^\n]*\n/.exec(text.slice(from)) ?? []
  if (!opening) return undefined
  const rest = text.slice(from + opening.length - 1)
  const closing = new RegExp(`\\n {0,3}${marks[0]}{${marks.length},}[ \\t]*(?:\\n|$)|\\n?$`).exec(rest)
  const body = rest.slice(0, closing?.index)
  return {
    value: body.replace(new RegExp(`\\n {0,${indent.length}}`, "g"), "\n").slice(1),
    end: text.length - rest.length + body.length + (closing?.[0].length ?? 0)
  }
}

export const markdownTree = (text: string): ReadonlyArray<RootContent> => {
  if (windowEnd(text, 0) === text.length) return fromMarkdown(text, OPTIONS).children
  const definitions = text.matchAll(/^ {0,3}\[([^[\]\\\n^][^[\]\\\n]{0,200})\]:/gm)
  const defined = new Set(Array.from(definitions, ([, label = ""]) => labelOf(label)).filter(Boolean))
  const result: Array<RootContent> = []
  // What reopens the unfinished block: the head of a table, or nothing for a list.
  let reopen: string | undefined
  for (let from = 0; from < text.length;) {
    const end = windowEnd(text, from)
    const known = standIns(text.slice(from, end), defined)
    const lead = known.join("") + (reopen ?? "")
    const window = lead + text.slice(from, end)
    const nodes = fromMarkdown(window, OPTIONS).children.slice(known.length)
    const last = end < text.length ? nodes.at(-1) : undefined
    const resumed = reopen !== undefined
    const start = lineStart(window, last)
    let stop = window.length
    reopen = undefined
    if (last && nodes.length > 1 && start > lead.length) stop = lineStart(window, nodes.pop())
    else if (last?.type === "list" && last.children.length > 1) {
      stop = lineStart(window, last.children.pop())
      reopen = ""
    } else if (last?.type === "table" && last.children.length > 2) {
      stop = lineStart(window, last.children.pop())
      reopen = `${"|-".repeat(last.children[0]?.children.length ?? 1)}|\n`.repeat(2)
    } else if (last?.type === "code") {
      const whole = fence(text, from + start - lead.length)
      if (whole) {
        last.value = whole.value
        stop = whole.end - from + lead.length
      }
    }
    result.push(...nodes.slice(resumed && continues(result.at(-1), nodes[0]) ? 1 : 0))
    from += stop - lead.length
  }
  return result
}
