/** Writes the wiki markup of Jira Data Center. */
import type { Block, Blocks, List, Span, Spans } from "./document.ts"
import { bold, edges, inlined, merged, paragraph, prefixed, unlinked, withBox } from "./document.ts"
import { readMarkdown } from "./fromMarkdown.ts"

/** Jira shows an error above code in any other language. */
const LANGUAGES = new Set(
  `actionscript ada applescript bash c c# c++ cpp css erlang go groovy haskell html java javascript js json lua nyan
  objc perl php python r rainbow ruby scala sh sql swift visualbasic xml yaml`.split(/\s+/)
)

const SPECIAL = new RegExp(
  [
    /[{}[\]|*^~+]/,
    // Inside a word these are harmless, and an escape would stop PROJ-12 from becoming a link.
    /(?<![\p{L}\d])[-_]|[-_](?![\p{L}\d])/u,
    /!(?!\s)|\?(?=\?|$)|(?<=^|\?)\?|(?<=^\s*)#/,
    // Emoticons.
    /\((?=(?:[ynix/?]|on|off|flag|flagoff)\))|(?<=[:;])[()]|:(?=[PpD]\b)/
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "gu"
)

const escaped = (text: string): string =>
  text
    .replace(/&(?=#?\w+;)/g, "&amp;")
    .replace(SPECIAL, "\\$&\0")
    // Two backslashes are a line break, so one that is text is an entity.
    .replace(/\\(.)\0|\\/g, (_, mark?: string) => (mark ? `\\${mark}` : "&#92;"))
    .replace(/^(h[1-6]|bq)\./i, "$1&#46;")

const EFFECTS = [
  ["strike", "-"],
  ["em", "_"],
  ["strong", "*"]
] as const

const styled = (span: Span, before: string, after: string): string => {
  const [left, core, right] = edges(span.text)
  if (!core) return span.text
  // An effect that touches anything but a space or a stop needs braces.
  const free = /^[\s(]?$/.test(left.at(-1) ?? before) && /^[\s.,:;)]?$/.test(right[0] ?? after)
  let text = span.code ? `{{${escaped(core)}}}` : escaped(core)
  if (span.href) {
    const target = span.href.replace(/[\s|[\]{}\\]/g, encodeURIComponent)
    text = core === target && !span.code ? `[${target}]` : `[${text}|${target}]`
  }
  for (const [style, mark] of EFFECTS) if (span[style]) text = free ? mark + text + mark : `{${mark}}${text}{${mark}}`
  return left + text + right
}

/** In brackets, anything but a full address would name a user, an attachment or a ticket. */
const followable = (span: Span): Spans => {
  const { href, ...rest } = span
  return !href || /^(?:\w+:\/\/|mailto:)/i.test(href) ? [span] : unlinked([rest], href)
}

const inline = (spans: Spans, newline: string): string => {
  const pieces = merged(spans.flatMap(followable)).flatMap((span) =>
    span.text
      .split(/(\n)/)
      .filter(Boolean)
      .map((text) => ({ ...span, text }))
  )
  const edge = (span: Span | undefined, index: number): string => {
    const char = span?.text.at(index) ?? ""
    return char.trim() && (span?.code || span?.href || EFFECTS.some(([style]) => span?.[style])) ? "x" : char
  }
  return pieces
    .map((span, index) => styled(span, edge(pieces[index - 1], -1), edge(pieces[index + 1], 0)))
    .join("")
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean)
    .join(newline)
}

/** Nothing escapes a macro's own name inside it, so code that holds both names is cut in two inside one. */
const code = (language: string, text: string): string => {
  if (LANGUAGES.has(language) && !/\{code/i.test(text)) return `{code:${language}}\n${text}\n{code}`
  if (/\{noformat/i.test(text) && !/\{code/i.test(text)) return `{code:none}\n${text}\n{code}`
  return text
    .split(/(?<=\{)(?=noformat)/i)
    .map((part) => `{noformat}\n${part}\n{noformat}`)
    .join("\n")
}

const unquoted = (blocks: Blocks): Blocks =>
  blocks.flatMap((block) => (block.type === "quote" ? unquoted(block.blocks) : block))

const list = ({ start, items }: List, outer: string): string => {
  // Numbering always starts at one, so other numbers are written out.
  const marker = outer + (start === 1 ? "#" : "*")
  const lines = items.flatMap((item, index) => {
    const blocks = prefixed(start === undefined || start === 1 ? "" : `${start + index}. `, unquoted(withBox(item)))
    return blocks.map((block, position) => {
      if (position === 0) return `${marker} ${written(block) || "&nbsp;"}`
      if (block.type === "list") return list(block, marker)
      if (block.type === "heading") return written(bold(block.spans))
      return written(block.type === "rule" ? paragraph(inlined([block])) : block)
    })
  })
  return lines.filter(Boolean).join("\n")
}

const written = (block: Block): string => {
  switch (block.type) {
    case "paragraph":
      return inline(block.spans, "\n")
    case "heading":
      return `h${block.level}. ${inline(block.spans, " ")}`
    case "code":
      return code(block.language.toLowerCase(), block.text)
    case "quote":
      return `{quote}\n${unquoted(block.blocks).map(written).join("\n\n")}\n{quote}`
    case "rule":
      return "----"
    case "list":
      return list(block, "")
    case "table":
      return block.rows
        .map((row, index) => ["", ...row.map((cell) => inline(cell, " ") || " "), ""].join(index === 0 ? "||" : "|"))
        .join("\n")
  }
}

export const markdownToWiki = (markdown: string): string => readMarkdown(markdown).map(written).join("\n\n")
