/** Writes Confluence's storage format, which is XML. */
import type { Block, Blocks, Item, Span, Spans } from "./document.ts"
import { bold, withBox } from "./document.ts"
import { readMarkdown } from "./fromMarkdown.ts"

const escaped = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")

const quoted = (text: string): string => `"${escaped(text).replaceAll('"', "&quot;")}"`

const element = (name: string, content: string, attributes = ""): string => `<${name}${attributes}>${content}</${name}>`

const styled = (span: Span): string => {
  if (span.image && span.href) {
    const source = /^https?:/i.test(span.href) ? "ri:url ri:value" : "ri:attachment ri:filename"
    return element("ac:image", `<${source}=${quoted(span.href)} />`, ` ac:alt=${quoted(span.text)}`)
  }
  let xml = escaped(span.text).replaceAll("\n", "<br />")
  if (span.code) xml = element("code", xml)
  if (span.strike) xml = element("s", xml)
  if (span.em) xml = element("em", xml)
  if (span.strong) xml = element("strong", xml)
  return span.href ? element("a", xml, ` href=${quoted(span.href)}`) : xml
}

const inline = (spans: Spans): string => spans.map(styled).join("")

const task = ({ done, blocks }: Item): string => {
  const body = blocks.map((block, index) =>
    index === 0 && block.type === "paragraph" ? inline(block.spans) : written(block)
  )
  return element(
    "ac:task",
    element("ac:task-status", done ? "complete" : "incomplete") + element("ac:task-body", body.join(""))
  )
}

const written = (block: Block): string => {
  switch (block.type) {
    case "paragraph":
      return element("p", inline(block.spans))
    case "heading":
      return element(`h${block.level}`, inline(block.spans))
    case "code": {
      const language = block.language && element("ac:parameter", escaped(block.language), ' ac:name="language"')
      const body = element("ac:plain-text-body", `<![CDATA[${block.text.replaceAll("]]>", "]]]]><![CDATA[>")}]]>`)
      return element("ac:structured-macro", language + body, ' ac:name="code"')
    }
    case "quote":
      return element("blockquote", writeStorage(block.blocks))
    case "rule":
      return "<hr />"
    case "list": {
      if (block.start === undefined && block.items.every((item) => item.done !== undefined))
        return element("ac:task-list", block.items.map(task).join(""))
      const items = block.items.map((item) => element("li", writeStorage(withBox(item)))).join("")
      if (block.start === undefined) return element("ul", items)
      return element("ol", items, block.start === 1 ? "" : ` start="${block.start}"`)
    }
    case "table": {
      const rows = block.rows.map((row, index) =>
        element("tr", row.map((cell) => element(index === 0 ? "th" : "td", element("p", inline(cell)))).join(""))
      )
      return element("table", element("tbody", rows.join("")))
    }
  }
}

export const writeStorage = (blocks: Blocks): string => blocks.map(written).join("")

type Heading = Extract<Block, { type: "heading" }>

const mapHeadings = (blocks: Blocks, change: (heading: Heading) => Block): Blocks =>
  blocks.map((block) => {
    if (block.type === "heading") return change(block)
    if (block.type === "quote") return { ...block, blocks: mapHeadings(block.blocks, change) }
    if (block.type !== "list") return block
    return { ...block, items: block.items.map((item) => ({ ...item, blocks: mapHeadings(item.blocks, change) })) }
  })

/** Moves all headings down together until they are deeper than `level`. Those past h6, or `barred`, become bold text. */
export const headingsBelow = (blocks: Blocks, level: number, barred?: (spans: Spans) => boolean): Blocks => {
  let shift = 0
  const allowed = mapHeadings(blocks, (heading) => {
    if (barred?.(heading.spans)) return bold(heading.spans)
    shift = Math.max(shift, level + 1 - heading.level)
    return heading
  })
  return mapHeadings(allowed, (heading) =>
    heading.level + shift > 6 ? bold(heading.spans) : { ...heading, level: heading.level + shift }
  )
}

export const markdownToStorage = (markdown: string, options: { readonly below?: number } = {}): string =>
  writeStorage(headingsBelow(readMarkdown(markdown), options.below ?? 0))
