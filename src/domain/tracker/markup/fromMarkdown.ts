/** Reads Markdown. As in a GitHub comment a newline is a line break; raw HTML is text. */
import type { Definition, Nodes } from "mdast"
import type { Block, Blocks, Spans, Style } from "./document.ts"
import { link, merged, paragraph, prefixed } from "./document.ts"
import { markdownTree } from "./markdownTree.ts"

/** Deeper than anyone writes, and shallow enough for a service's JSON and XML parsers. */
const MAX_NESTING = 12

/** Replaces what XML cannot hold. */
const legal = (text: string): string =>
  text.replace(/\r\n?/g, "\n").replace(/[^\t\n -\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu, "\uFFFD")

function* descendants(roots: ReadonlyArray<Nodes>): Generator<Nodes> {
  const stack = roots.toReversed()
  for (let node = stack.pop(); node; node = stack.pop()) {
    yield node
    if ("children" in node) for (const child of node.children.toReversed()) stack.push(child)
  }
}

/** All that a node says by itself, without formatting. */
const ownText = (node: Nodes): string =>
  [
    "lang" in node && node.lang,
    "meta" in node && node.meta,
    "label" in node && `[${node.label}]`,
    "value" in node && node.value,
    "alt" in node && node.alt,
    "url" in node && node.url,
    "title" in node && node.title
  ]
    .filter(Boolean)
    .join(" ")

const flattened = (node: Nodes, style: Style = {}): Spans => [
  { ...style, text: legal([...descendants([node])].map(ownText).filter(Boolean).join(" ")) }
]

export const readMarkdown = (markdown: string): Blocks => {
  const tree = markdownTree(legal(markdown).replace(/^\uFEFF+/, ""))
  const definitions = new Map<string, Definition>()
  const used = new Set<Definition | undefined>()
  const all = [...descendants(tree)]
  for (const node of all.toReversed()) if (node.type === "definition") definitions.set(node.identifier, node)
  for (const node of all) if ("referenceType" in node) used.add(definitions.get(node.identifier))

  const spans = (parent: Nodes, style: Style = {}, depth = 0): Spans =>
    merged("children" in parent ? parent.children.flatMap((node) => inline(node, style, depth + 1)) : [])

  const inline = (node: Nodes, style: Style, depth: number): Spans => {
    if (depth > MAX_NESTING) return flattened(node, style)
    switch (node.type) {
      case "strong":
        return spans(node, { ...style, strong: true }, depth)
      case "emphasis":
        return spans(node, { ...style, em: true }, depth)
      case "delete":
        return spans(node, { ...style, strike: true }, depth)
      case "inlineCode":
        return [{ ...style, code: true, text: node.value.replaceAll("\n", " ") }]
      case "break":
        return [{ text: "\n" }]
      case "footnoteReference":
        return [{ ...style, text: `[^${legal(node.label ?? "")}]` }]
      case "link":
      case "image":
      case "linkReference":
      case "imageReference": {
        const target = "url" in node ? node : definitions.get(node.identifier)
        const label = "children" in node ? spans(node, style, depth) : [{ ...style, text: legal(node.alt ?? "") }]
        // In a long text, a line of code can pass for a definition.
        if (!target && "referenceType" in node)
          return [
            { text: "[" },
            ...label,
            { text: node.referenceType === "full" ? `][${legal(node.label ?? "")}]` : "]" }
          ]
        // One link holds one target, so a linked picture comes apart into two links.
        const inner = label.filter((span) => span.href).map(({ href = "" }) => [{ text: " " }, ...link([], href)])
        const title = target?.title ? [{ text: ` (${legal(target.title)})` }] : []
        return [...link(label, legal(target?.url ?? ""), !("children" in node)), ...inner.flat(), ...title]
      }
      default:
        return flattened(node, style)
    }
  }

  const blocks = (nodes: ReadonlyArray<Nodes>, depth: number): Blocks => nodes.flatMap((node) => block(node, depth + 1))

  const block = (node: Nodes, depth: number): Block | Blocks => {
    if (depth > MAX_NESTING) return paragraph(merged(flattened(node)))
    switch (node.type) {
      case "paragraph":
        return paragraph(spans(node))
      case "heading":
        return { type: "heading", level: node.depth, spans: spans(node) }
      case "thematicBreak":
        return { type: "rule" }
      case "blockquote":
        return { type: "quote", blocks: blocks(node.children, depth) }
      case "code": {
        const language = /^[\w+#.-]+$/.test(node.lang ?? "") ? (node.lang ?? "") : ""
        const caption = legal([language ? "" : node.lang, node.meta].filter(Boolean).join(" "))
        const code: Block = { type: "code", language, text: node.value }
        return caption ? [paragraph([{ text: caption }]), code] : code
      }
      case "list":
        return {
          type: "list",
          start: node.ordered ? (node.start ?? 1) : undefined,
          items: node.children.map((item) => ({
            done: item.checked ?? undefined,
            blocks: blocks(item.children, depth)
          }))
        }
      case "table": {
        const width = node.children.reduce((most, row) => Math.max(most, row.children.length), 0)
        // Padding is bounded, or one wide row above many short ones would be quadratic.
        const padding = (count: number): Array<Spans> => Array.from({ length: Math.min(count, 20) }, () => [])
        const rows = node.children.map((row) => row.children.map((cell) => spans(cell)))
        return { type: "table", rows: rows.map((row) => [...row, ...padding(width - row.length)]) }
      }
      case "footnoteDefinition":
        return prefixed(`[^${legal(node.label ?? "")}]: `, blocks(node.children, depth))
      case "definition": {
        // A line such as "[TODO]: later" is a definition only by accident.
        const text = `[${node.label}]: ${node.url}${node.title ? ` "${node.title}"` : ""}`
        return used.has(node) ? [] : paragraph([{ text: legal(text) }])
      }
      default:
        return paragraph(merged(flattened(node)))
    }
  }

  return blocks(tree, 0)
}
