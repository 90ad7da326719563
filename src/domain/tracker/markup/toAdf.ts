/** Writes the Atlassian Document Format, which Jira Cloud takes. What ADF forbids in a place takes a plainer form. */
import type { Schema } from "effect"
import type { Block, Blocks, List, Span, Spans } from "./document.ts"
import { bold, inlined, paragraph, withBox } from "./document.ts"
import { readMarkdown } from "./fromMarkdown.ts"

type Nodes = ReadonlyArray<Schema.JsonObject>

const marksOf = (span: Span): Nodes => [
  // Code combines with no mark but a link.
  ...(span.code ? ["code"] : (["strong", "em", "strike"] as const).filter((mark) => span[mark])).map((type) => ({
    type
  })),
  ...(span.href ? [{ type: "link", attrs: { href: span.href } }] : [])
]

const inline = (spans: Spans): Nodes =>
  spans.flatMap((span) => {
    const marks = marksOf(span)
    return span.text
      .split(/(\n)/)
      .filter(Boolean)
      .map((text): Schema.JsonObject =>
        text === "\n" ? { type: "hardBreak" } : { type: "text", text, ...(marks.length > 0 && { marks }) }
      )
  })

/** What may stand in a list item or a quotation. */
const nestable = (blocks: Blocks): Blocks =>
  blocks.flatMap((block) => {
    if (block.type === "quote") return nestable(block.blocks)
    if (block.type === "heading") return bold(block.spans)
    return block.type === "table" || block.type === "rule" ? paragraph(inlined([block])) : block
  })

/** A task holds one paragraph, and below it only other tasks. */
const isTaskList = (block: Block): block is List =>
  block.type === "list" &&
  block.start === undefined &&
  block.items.every(
    ({ done, blocks }) => done !== undefined && blocks[0]?.type === "paragraph" && blocks.slice(1).every(isTaskList)
  )

const taskList = (list: List, id: string): Schema.JsonObject => ({
  type: "taskList",
  attrs: { localId: id },
  content: list.items.flatMap(({ done, blocks }, index) => [
    {
      type: "taskItem",
      attrs: { localId: `${id}-${index}`, state: done ? "DONE" : "TODO" },
      content: inline(inlined(blocks.slice(0, 1)))
    },
    ...blocks.filter(isTaskList).map((below, position) => taskList(below, `${id}-${index}-${position}`))
  ])
})

const inside = (blocks: Blocks): Nodes => {
  const allowed = nestable(blocks)
  return (allowed.length === 0 || allowed[0]?.type === "list" ? [paragraph([]), ...allowed] : allowed).map(node)
}

const node = (block: Block): Schema.JsonObject => {
  switch (block.type) {
    case "paragraph":
      return { type: "paragraph", content: inline(block.spans) }
    case "heading":
      return { type: "heading", attrs: { level: block.level }, content: inline(block.spans) }
    case "code":
      return {
        type: "codeBlock",
        ...(block.language && { attrs: { language: block.language } }),
        content: block.text ? [{ type: "text", text: block.text }] : []
      }
    case "quote":
      return { type: "blockquote", content: inside(block.blocks) }
    case "rule":
      return { type: "rule" }
    case "list": {
      const content = block.items.map((item) => ({ type: "listItem", content: inside(withBox(item)) }))
      return block.start === undefined
        ? { type: "bulletList", content }
        : { type: "orderedList", attrs: { order: block.start }, content }
    }
    case "table":
      return {
        type: "table",
        content: block.rows.map((row, index) => ({
          type: "tableRow",
          content: row.map((cell) => ({
            type: index === 0 ? "tableHeader" : "tableCell",
            content: [node(paragraph(cell))]
          }))
        }))
      }
  }
}

export const markdownToAdf = (markdown: string): Schema.Json => ({
  type: "doc",
  version: 1,
  content: readMarkdown(markdown).map((block, index) =>
    isTaskList(block) ? taskList(block, `tasks-${index}`) : node(block)
  )
})
