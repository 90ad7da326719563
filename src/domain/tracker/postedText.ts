/** Text that Rick posts on GitHub. */
import type { Nodes } from "mdast"
import { fromMarkdown } from "mdast-util-from-markdown"
import { gfmFromMarkdown } from "mdast-util-gfm"
import { gfm } from "micromark-extension-gfm"
import { redact } from "../capture/redact.ts"
import { fenced } from "../text.ts"

const CLOSING = /\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=[:*_\s]+\[?([\w./-]*#\d|GH-\d|<?https?:\S+\/issues\/\d))/gi
const JOINER = "\u2060"

const disarm = (prose: string): string =>
  prose
    .replace(/&(?=#|commat;|num;)/g, "&amp;")
    .replace(/(?<![a-z\d])@(?=\w)/gi, `@${JOINER}`)
    .replace(CLOSING, (word) => `${word[0]}${JOINER}${word.slice(1)}`)
    .replace(/\\?<(?!https?:[^\s<]+>)/g, "&lt;")
    .replaceAll("![", "!\\[")
    .replaceAll("]:", "]\\:")

/** Where each code span and code block starts and ends. */
const codeIn = (markdown: string): ReadonlyArray<readonly [number, number]> => {
  if (!/`|~~~|\t| {4}/.test(markdown)) return []
  const within = (node: Nodes): ReadonlyArray<readonly [number, number]> => {
    if ("children" in node) return node.children.flatMap(within)
    const isCode = node.type === "code" || node.type === "inlineCode"
    return isCode ? [[node.position?.start.offset ?? 0, node.position?.end.offset ?? 0]] : []
  }
  return within(fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }))
}

/** Escaping HTML can change what counts as code, so it goes on until nothing changes. */
const disarmProse = (markdown: string): string => {
  let result = ""
  let from = 0
  for (const [start, end] of codeIn(markdown)) {
    result += disarm(markdown.slice(from, start)) + markdown.slice(start, end)
    from = end
  }
  result += disarm(markdown.slice(from))
  return result === markdown ? result : disarmProse(result)
}

/** A fence that is left open would turn the code of whatever follows into prose. */
const closeFence = (markdown: string): string => {
  const [start = 0, end = 0] = codeIn(`${markdown}\n\nx`).at(-1) ?? []
  return end > markdown.length + 2 ? `${markdown}\n${/`+|~+/.exec(markdown.slice(start))?.[0]}` : markdown
}

/** The parser's time grows with the square of the punctuation and of the nesting. */
const isTooIntricate = (markdown: string): boolean =>
  markdown.replace(/[^\n!-/:-@[-`{-~]/g, "").length > 5000 ||
  /^(?:[ \t]*(?:>|(?:[-*+]|\d+[.)])[ \t])){20}/m.test(markdown)

/** An agent's or a stranger's Markdown, made unable to notify anyone, close an issue, load an image or hide text. */
export const inert = (markdown: string): string => {
  const text = redact(markdown).replace(/^\uFEFF+/, "")
  return isTooIntricate(text) ? fenced(text) : closeFence(disarmProse(text))
}

/** Goes at the end of a body. Readers do not see it, and Rick finds the write by it. */
export const hidden = (mark: string): string => `<!-- ${mark} -->`

export const isFromRick = (body: string): boolean => /<!-- rick-[\da-f]+ -->\s*$/.test(body)
