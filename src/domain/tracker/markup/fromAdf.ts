/** Reads the Atlassian Document Format. It gains nodes every year, so one that is unknown or malformed keeps its text. */
import { Predicate } from "effect"
import type { Block, Blocks, Item, Span, Spans } from "./document.ts"
import { asBlocks, aside, inlined, link, MAX_DEPTH, paragraph, spanning } from "./document.ts"
import { writeMarkdown } from "./toMarkdown.ts"

const field = (value: unknown, name: string): unknown => (Predicate.hasProperty(value, name) ? value[name] : undefined)

const word = (value: unknown): string => (typeof value === "string" || typeof value === "number" ? String(value) : "")

const listed = (value: unknown, name: string): ReadonlyArray<unknown> => {
  const found = field(value, name)
  return Array.isArray(found) ? found : []
}

const attribute = (node: unknown, ...names: ReadonlyArray<string>): string =>
  names.map((name) => word(field(field(node, "attrs"), name))).find(Boolean) ?? ""

const ownText = (node: unknown): string =>
  word(node) || word(field(node, "text")) || attribute(node, "text", "title", "url")

const allText = (root: unknown): string => {
  const texts: Array<string> = []
  for (const stack = [root]; stack.length > 0;) {
    const node = stack.pop()
    texts.push(ownText(node))
    for (const child of listed(node, "content").toReversed()) stack.push(child)
  }
  return texts.filter(Boolean).join(" ")
}

const marked = (node: unknown): Spans => {
  const marks = new Map(listed(node, "marks").map((mark) => [field(mark, "type"), mark]))
  const span = {
    text: ownText(node),
    ...Object.fromEntries(
      ["strong", "em", "strike", "code"].filter((mark) => marks.has(mark)).map((mark) => [mark, true])
    )
  }
  return link([span], attribute(marks.get("link"), "href"))
}

const day = (timestamp: string): string => {
  const date = new Date(Number(timestamp || NaN))
  return Number.isNaN(date.getTime()) ? timestamp : date.toISOString().slice(0, 10)
}

const within = (node: unknown, depth: number): Blocks =>
  asBlocks(listed(node, "content").flatMap((child) => read(child, depth + 1)))

/** A list of tasks holds the lists below a task as its siblings. */
const items = (list: unknown, depth: number): ReadonlyArray<Item> => {
  const result: Array<{ done: boolean | undefined; blocks: Array<Block> }> = []
  for (const child of listed(list, "content")) {
    const blocks = asBlocks(read(child, depth + 1))
    const type = word(field(child, "type"))
    const above = type.endsWith("List") ? result.at(-1) : undefined
    const done = /taskItem$/i.test(type) ? attribute(child, "state") === "DONE" : undefined
    if (above) for (const block of blocks) above.blocks.push(block)
    else result.push({ done, blocks: [...blocks] })
  }
  return result
}

const read = (node: unknown, depth: number): ReadonlyArray<Block | Span> => {
  if (depth > MAX_DEPTH) return [{ text: allText(node) }]
  const type = word(field(node, "type"))
  switch (type) {
    case "text":
      return marked(node)
    case "hardBreak":
      return [{ text: "\n" }]
    case "mention":
      return [{ text: `@${attribute(node, "text", "id").replace(/^@/, "")}` }]
    case "emoji":
      return [{ text: attribute(node, "text", "shortName") }]
    case "status":
      return [{ text: attribute(node, "text"), code: true }]
    case "date":
      return [{ text: day(attribute(node, "timestamp")) }]
    case "inlineCard":
    case "blockCard":
    case "embedCard": {
      const card = link([], attribute(node, "url") || word(field(field(field(node, "attrs"), "data"), "url")))
      return type === "inlineCard" ? card : [paragraph(card)]
    }
    case "media":
    case "mediaInline": {
      const url = attribute(node, "url")
      const name = attribute(node, "alt", "id")
      const media = url ? link([{ text: name }], url, true) : [{ text: `(attachment: ${name})` }]
      return type === "media" ? [paragraph(media)] : media
    }
    case "extension":
    case "inlineExtension":
      return [{ text: ownText(node) || `(${attribute(node, "extensionKey")} macro)` }]
    case "heading":
      return [{ type, level: Number(attribute(node, "level")) || 1, spans: inlined(within(node, depth)) }]
    case "codeBlock": {
      const text = listed(node, "content").map((child) => allText(child) || "\n")
      return [{ type: "code", language: attribute(node, "language"), text: text.join("") }]
    }
    case "blockquote":
      return [{ type: "quote", blocks: within(node, depth) }]
    case "panel":
      return [aside(attribute(node, "panelType").replace("custom", ""), within(node, depth))]
    case "expand":
    case "nestedExpand":
      return [aside(attribute(node, "title"), within(node, depth))]
    case "rule":
      return [{ type }]
    case "bulletList":
    case "taskList":
      return [{ type: "list", items: items(node, depth) }]
    case "orderedList":
      return [
        { type: "list", start: Number(/^\d{1,9}$/.exec(attribute(node, "order")) ?? 1), items: items(node, depth) }
      ]
    case "decisionList":
      return [aside("Decisions", [{ type: "list", items: items(node, depth) }])]
    case "table": {
      const cells = (row: unknown): ReadonlyArray<Spans> =>
        listed(row, "content").flatMap((cell) =>
          spanning(inlined(asBlocks(read(cell, depth + 2))), attribute(cell, "colspan"))
        )
      return [{ type, rows: listed(node, "content").map(cells) }]
    }
    default: {
      const blocks = within(node, depth)
      const own = { text: ownText(node) }
      return blocks.length === 0 ? [own] : [...asBlocks([own]), ...blocks]
    }
  }
}

export const adfToMarkdown = (adf: unknown): string => writeMarkdown(asBlocks(read(adf, 0)))
