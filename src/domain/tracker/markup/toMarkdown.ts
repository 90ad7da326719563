/** Writes Markdown for people and agents to read: what would be taken for markup is escaped, and little else. */
import type { BlockContent, PhrasingContent } from "mdast"
import { gfmToMarkdown } from "mdast-util-gfm"
import { type Options, toMarkdown } from "mdast-util-to-markdown"
import type { Block, Blocks, Span, Spans } from "./document.ts"
import { edges, merged, plain } from "./document.ts"

/** Escapes that change nothing but spoil `snake_case`, a URL, an address or "R&D". */
const NEEDLESS = /(\\\\)|\\(?=(?<=[\p{L}\d]\\)(?:[_@.][\p{L}\d]|:\/)|&(?![#\w]{1,32};))/gu

/** An address keeps its escapes where, as a bare link, it would swallow a backslash or the markup after it. */
const relaxed = (text: string, after: string): string =>
  text.replace(/[^ \t\n]+/g, (word, at: number) => {
    const bare = word.replace(NEEDLESS, "$1")
    const swallows = /\\|&#/.test(bare) || (at + word.length === text.length && /[^\s|]/.test(after))
    return swallows && /\\[:.@]/.test(word) ? word : bare
  })

const OPTIONS: Options = {
  bullet: "-",
  rule: "-",
  extensions: [gfmToMarkdown({ tablePipeAlign: false })],
  handlers: {
    text: (node: { value: string }, _parent, state, info) => relaxed(state.safe(node.value, info), info.after)
  }
}

const WRAPPERS = [
  ["href", "link"],
  ["strike", "delete"],
  ["strong", "strong"],
  ["em", "emphasis"]
] as const

const leaf = (span: Span): PhrasingContent =>
  span.image
    ? { type: "image", url: span.href ?? "", alt: span.text }
    : { type: span.code ? "inlineCode" : "text", value: span.text }

/** Nests the spans: neighbours that share a style share its markers, which must touch the text. */
const nested = (spans: Spans, level = 0): Array<PhrasingContent> => {
  const wrapper = WRAPPERS[level]
  if (!wrapper) return spans.map(leaf)
  const [style, type] = wrapper
  const runs: Array<{ value: string | boolean | undefined; spans: Array<Span> }> = []
  for (const span of spans) {
    const value = span.image ? undefined : span[style]
    const run = runs.at(-1)
    if (run && run.value === value) run.spans.push(span)
    else runs.push({ value, spans: [span] })
  }
  return runs.flatMap(({ value, spans }): Array<PhrasingContent> => {
    if (!value) return nested(spans, level + 1)
    const [before, core, after] = edges(plain(spans))
    const children = nested(trimmed(spans), level + 1)
    const node: PhrasingContent = type === "link" ? { type, url: String(value), children } : { type, children }
    return [...nested(merged([{ text: before }]), 4), ...(core ? [node] : []), ...nested(merged([{ text: after }]), 4)]
  })
}

const trimmed = (spans: Spans): Spans => {
  const holds = (span: Span): boolean => span.text.trim() !== ""
  return spans.slice(spans.findIndex(holds), spans.findLastIndex(holds) + 1).map((span, index, all) => {
    const text = index === 0 ? span.text.trimStart() : span.text
    return { ...span, text: index === all.length - 1 ? text.trimEnd() : text }
  })
}

const phrasing = (spans: Spans, newline: string): Array<PhrasingContent> =>
  nested(
    trimmed(merged(spans)).map((span) => ({
      ...span,
      text: span.text.replace(/\s+/g, (space) => (!/[\r\n]/.test(space) ? space : span.code ? " " : newline))
    }))
  )

const DEPTHS = [1, 2, 3, 4, 5, 6] as const

const content = (blocks: Blocks): Array<BlockContent> => blocks.flatMap(node)

const node = (block: Block): BlockContent | Array<BlockContent> => {
  switch (block.type) {
    case "paragraph":
      return plain(block.spans).trim() ? { type: "paragraph", children: phrasing(block.spans, "\n") } : []
    case "heading":
      return { type: "heading", depth: DEPTHS[block.level - 1] ?? 6, children: phrasing(block.spans, " ") }
    case "code":
      return { type: "code", lang: block.language, value: block.text }
    case "quote":
      return { type: "blockquote", children: content(block.blocks) }
    case "rule":
      return { type: "thematicBreak" }
    case "list":
      if (block.items.length === 0) return []
      return {
        type: "list",
        ordered: block.start !== undefined,
        start: block.start,
        spread: false,
        children: block.items.map((item) => {
          const children = content(item.blocks)
          const spread = children.slice(1).some((child) => child.type !== "list" && child.type !== "code")
          return { type: "listItem", checked: item.done, spread, children }
        })
      }
    case "table":
      if (block.rows.every((row) => row.length === 0)) return []
      return {
        type: "table",
        children: block.rows.map((row) => ({
          type: "tableRow",
          children: row.map((cell) => ({ type: "tableCell", children: phrasing(cell, " ") }))
        }))
      }
  }
}

export const writeMarkdown = (blocks: Blocks): string =>
  toMarkdown({ type: "root", children: content(blocks) }, OPTIONS).trimEnd()
