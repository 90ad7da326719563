/** Documents as headed sections of plain sentences. Reads Markdown, and the headings of reStructuredText and AsciiDoc. */

export interface Section {
  /** Empty for what comes before the first heading. */
  readonly heading: string
  readonly line: number
  readonly body: string
}

export interface Block {
  readonly text: string
  /** Lines below the section's `line`. */
  readonly offset: number
  readonly isItem: boolean
}

const FENCE = /^\s*(```|~~~)/
const UNDERLINE = /^([=~^*-])\1{2,}\s*$/
const ITEM = /^\s*([-*+]|\d+[.)])\s+(\[[ x]\]\s+)?/
const TAG =
  /<\/?(a|b|br|center|code|details|div|em|h\d|hr|i|img|kbd|li|p|picture|source|span|strong|su[bp]|summary|t[dhr]|table|tbody|ul)\b[^<>]*>/gi

/** One line, without badges, link targets, HTML or emphasis. Code spans stay as they are. */
export const plain = (markup: string): string =>
  markup
    .replace(/\bimage::?[^\s[]{1,300}\[[^[\]]*\]/g, "")
    .replace(/\b(?:https?|link):[^\s[]{1,300}\[([^[\]]*)\]/g, "$1")
    .replace(/!\[[^[\]]*\](\([^()]*\)|\[[^[\]]*\])?/g, "")
    .replace(/\[([^[\]]*)\](\([^()]*\)|\[[^[\]]*\])/g, "$1")
    .replace(/`([^`<]+) <[^`>]+>`_+/g, "$1")
    .split(/(`[^`]*`)/)
    .map((part, index) =>
      index % 2 === 1
        ? part
        : part
            .replace(TAG, " ")
            .replace(/\*\*|&nbsp;/g, "")
            .replace(/(?<=^|\s)(__?|\*)([^\W_][^_*]*)\1(?!\w)/g, "$2")
    )
    .join("")
    .replace(/\s+/g, " ")
    .trim()

/** Cuts between words only, so that a secret stays whole and can still be recognised. */
export const shorten = (text: string, budget: number): string =>
  text.length <= budget ? text : `${text.slice(0, text.slice(0, budget).search(/\s\S*$/) + 1).trimEnd()}…`

export const sentences = (text: string): ReadonlyArray<string> =>
  text.split(/(?<=[.!?])(?<!\b(?:e\.g|i\.e|vs|etc)\.)\s+(?=[\p{Lu}`"])/u)

/** As many whole sentences from the start as fit. */
export const lead = (text: string, budget: number): string => {
  const [first = "", ...rest] = sentences(text)
  let kept = first
  for (const sentence of rest) {
    if (kept.length + sentence.length >= budget) break
    kept += ` ${sentence}`
  }
  return shorten(kept, budget)
}

/** Front matter and comments become empty lines, so that line numbers hold. */
const visibleLines = (document: string): ReadonlyArray<string> =>
  document
    .replace(/^---\r?\n[^]*?\n---|<!--[^]*?(-->|$)/g, (hidden) => hidden.replace(/[^\n]/g, ""))
    .replace(/^[ \t]*<h(\d)\b[^<>\n]*>(.*)<\/h\1>/gim, "# $2")
    .split(/\r?\n/)

export const sections = (document: string): ReadonlyArray<Section> => {
  const lines = visibleLines(document)
  const starts = [{ heading: "", line: 0 }]
  let inFence = false
  for (const [index, line] of lines.entries()) {
    if (FENCE.test(line)) inFence = !inFence
    if (inFence || FENCE.test(line)) continue
    const isUnderlined = /^\s?[\p{L}\d`[]/u.test(line) && UNDERLINE.test(lines[index + 1] ?? "")
    const heading = /^(?:#{1,6}|={1,5})\s(.*)/.exec(line)?.[1] ?? (isUnderlined ? line : undefined)
    if (heading !== undefined) starts.push({ heading: plain(heading).replace(/ #+$/, ""), line: index + 1 })
  }
  return starts.map(({ heading, line }, index) => ({
    heading,
    line,
    body: lines
      .slice(line, (starts[index + 1]?.line ?? Infinity) - 1)
      .map((each) => (UNDERLINE.test(each) ? "" : each))
      .join("\n")
  }))
}

/** Paragraphs and list items. Code, tables, directives and link definitions are left out. */
export const blocks = (body: string): ReadonlyArray<Block> => {
  const found: Array<{ text: string; offset: number; isItem: boolean }> = []
  let [inFence, isOpen] = [false, false]
  for (const [index, line] of body.split("\n").entries()) {
    if (FENCE.test(line)) inFence = !inFence
    const isItem = ITEM.test(line)
    const isCode = inFence || FENCE.test(line) || (!isOpen && !isItem && /^( {4}|\t)/.test(line))
    const text = line.replace(ITEM, "").replace(/^\s*> ?(\[!\w+\])?/, "")
    const last = found.at(-1)
    if (isCode || /^\s*($|\||\.\. |:[\w-]+:( |$)|\[[^\]]+\]: )/.test(text)) isOpen = false
    else if (isOpen && !isItem && last) last.text += ` ${text}`
    else isOpen = found.push({ text, offset: index + 1, isItem }) > 0
  }
  return found.map((block) => ({ ...block, text: plain(block.text) })).filter(({ text }) => /\p{L}/u.test(text))
}

/** A section's words on one line. */
export const flatten = (body: string): string =>
  blocks(body)
    .map(({ isItem, text }) => (isItem && !/[.!?:;,]$/.test(text) ? `${text}.` : text))
    .join(" ")

/** "a, b and 3 more" */
export const listed = (items: ReadonlyArray<string>, limit: number): string =>
  items.length <= limit + 1 ? items.join(", ") : `${items.slice(0, limit).join(", ")} and ${items.length - limit} more`
