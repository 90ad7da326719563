/** Reads Confluence's storage format. An element or macro that is unknown keeps its text. */
import type { Block, Blocks, Item, Row, Span, Spans, Style } from "./document.ts"
import { asBlocks, aside, inlined, link, paragraph, plain, spanning, unlinked } from "./document.ts"
import { type Element, elementsOf, headingLevel, storageTree, textOf } from "./storageTree.ts"
import { writeMarkdown } from "./toMarkdown.ts"

type Parts = ReadonlyArray<Block | Span>

const STYLES = new Map<string, Style>([
  ["strong", { strong: true }],
  ["b", { strong: true }],
  ["em", { em: true }],
  ["i", { em: true }],
  ["s", { strike: true }],
  ["del", { strike: true }],
  ["code", { code: true }]
])

/** Bookkeeping, and the hints that only the editor shows. */
const HIDDEN = new Set(["ac:task-id", "ac:task-uuid", "ac:task-status", "ac:placeholder", "ac:adf-attribute"])

const PANELS = new Set(["info", "note", "tip", "warning"])

const child = (parent: Element, name: string): Element | undefined =>
  elementsOf(parent).find((found) => found.name === name)

const attribute = (element: Element | undefined, ...names: ReadonlyArray<string>): string =>
  names.map((name) => element?.attributes.get(name)).find(Boolean) ?? ""

const parts = (parent: Element | undefined, style: Style): Parts =>
  parent?.children.flatMap((node) => read(node, style)) ?? []

const blocks = (parent: Element | undefined, style: Style): Blocks => asBlocks(parts(parent, style))

const spans = (parent: Element | undefined, style: Style): Spans =>
  parts(parent, style).flatMap((part) => ("type" in part ? [...inlined([part]), { text: "\n" }] : part))

/** The name of the page, file, person or address that a link or picture points to. */
const resource = (parent: Element): string => {
  const target = elementsOf(parent).find(({ name }) => name.startsWith("ri:"))
  if (target?.name === "ri:user") return `@${attribute(target, "ri:username", "ri:account-id", "ri:userkey")}`
  return attribute(target, "ri:content-title", "ri:filename", "ri:value", "ri:space-key")
}

const macro = (element: Element, style: Style): Parts => {
  const name = attribute(element, "ac:name")
  const parameters = new Map(
    elementsOf(element)
      .filter((found) => found.name === "ac:parameter")
      .map((found) => [attribute(found, "ac:name"), resource(found) || shownText(found)])
  )
  const title = parameters.get("title") ?? ""
  const rich = child(element, "ac:rich-text-body")
  const literal = child(element, "ac:plain-text-body")
  if (literal)
    return [
      paragraph([{ text: title }]),
      { type: "code", language: parameters.get("language") ?? "", text: textOf(literal) }
    ]
  if (PANELS.has(name)) return [aside(title ? `${name}: ${title}` : name, blocks(rich, style))]
  if (rich) return title || name === "panel" ? [aside(title, blocks(rich, style))] : blocks(rich, style)
  if (name === "anchor" || name === "toc") return []
  if (name === "status") return [{ text: title, code: true }]
  if (name === "jira")
    return [{ ...style, text: parameters.get("key") ?? `(Jira: ${parameters.get("jqlQuery") ?? "issues"})` }]
  const settings = [...parameters.values()].filter(Boolean).join(", ")
  return [{ text: `(${name} macro${settings && `: ${settings}`})` }]
}

/** The editor puts a list that is below an item either inside that item or after it. */
const items = (list: Element, style: Style): ReadonlyArray<Item> => {
  const result: Array<{ done: boolean | undefined; blocks: Array<Block> }> = []
  for (const node of list.children) {
    const content = asBlocks(read(node, style))
    const isItem = typeof node !== "string" && (node.name === "li" || node.name === "ac:task")
    const status = isItem ? child(node, "ac:task-status") : undefined
    const above = isItem ? undefined : result.at(-1)
    if (above) for (const block of content) above.blocks.push(block)
    else if (isItem || content.length > 0)
      result.push({ done: status && textOf(status).trim() === "complete", blocks: [...content] })
  }
  return result
}

const rows = (parent: Element, style: Style): ReadonlyArray<Row> =>
  elementsOf(parent).flatMap((element) => {
    if (element.name === "caption") return [[spans(element, style)]]
    if (element.name !== "tr") return rows(element, style)
    return [elementsOf(element).flatMap((cell) => spanning(spans(cell, style), attribute(cell, "colspan")))]
  })

const read = (node: Element | string, style: Style): Parts => {
  if (typeof node === "string") return [{ ...style, text: node.replace(/\s+/g, " ") }]
  if (HIDDEN.has(node.name)) return []
  const level = headingLevel(node)
  if (level) return [{ type: "heading", level, spans: spans(node, style) }]
  switch (node.name) {
    case "p":
    case "div":
    case "dt":
    case "dd":
    case "ac:layout-cell":
      return blocks(node, style)
    case "br":
      return [{ text: "\n" }]
    case "hr":
      return [{ type: "rule" }]
    case "pre":
      return [{ type: "code", language: "", text: textOf(node) }]
    case "blockquote":
      return [{ type: "quote", blocks: blocks(node, style) }]
    case "ul":
    case "ac:task-list":
      return [{ type: "list", items: items(node, style) }]
    case "ol":
      return [
        { type: "list", start: Number(/^\d{1,9}$/.exec(attribute(node, "start")) ?? 1), items: items(node, style) }
      ]
    case "table":
      return [{ type: "table", rows: rows(node, style) }]
    case "a":
      return link(spans(node, style), attribute(node, "href"))
    case "img":
      return link([{ text: attribute(node, "alt") }], attribute(node, "src"), true)
    case "ac:image":
      return [...link([{ text: attribute(node, "ac:alt") }], resource(node), true), ...parts(node, style)]
    case "ac:link":
      return unlinked(textOf(node).trim() ? spans(node, style) : [], resource(node) || attribute(node, "ac:anchor"))
    case "ac:emoticon":
      return [{ text: attribute(node, "ac:emoji-fallback") || `:${attribute(node, "ac:name")}:` }]
    case "time":
      return [{ ...style, text: attribute(node, "datetime") || textOf(node) }]
    case "ac:structured-macro":
    case "ac:macro":
      return macro(node, style)
    case "ac:adf-extension":
      // The fallback repeats the node.
      return blocks(child(node, "ac:adf-fallback") ?? node, style)
    default: {
      const struck = attribute(node, "style").includes("line-through")
      return parts(node, { ...style, ...STYLES.get(node.name), ...(struck && { strike: true }) })
    }
  }
}

/** The text that `storageToMarkdown` gives for an element, with its status badges, dates and page links. */
export const shownText = (element: Element): string => plain(spans(element, {}))

export const storageToMarkdown = (storage: string): string => writeMarkdown(blocks(storageTree(storage), {}))
