/** What Markdown, ADF, wiki markup and Confluence storage have in common. Every conversion passes through it. */

export interface Style {
  readonly strong?: boolean
  readonly em?: boolean
  readonly strike?: boolean
  readonly code?: boolean
  readonly href?: string
  /** `href` is a picture, and the text describes it. */
  readonly image?: boolean
}

/** Text in one style. A newline in it is a line break. */
export interface Span extends Style {
  readonly text: string
}
export type Spans = ReadonlyArray<Span>

export interface Item {
  /** Present on a task. */
  readonly done?: boolean | undefined
  readonly blocks: Blocks
}

export interface List {
  readonly type: "list"
  /** Present on a numbered list. */
  readonly start?: number | undefined
  readonly items: ReadonlyArray<Item>
}

export type Row = ReadonlyArray<Spans>

export type Block =
  | { readonly type: "paragraph"; readonly spans: Spans }
  | { readonly type: "heading"; readonly level: number; readonly spans: Spans }
  | { readonly type: "code"; readonly language: string; readonly text: string }
  | { readonly type: "quote"; readonly blocks: Blocks }
  | { readonly type: "table"; readonly rows: ReadonlyArray<Row> }
  | { readonly type: "rule" }
  | List
export type Blocks = ReadonlyArray<Block>

/** Readers flatten whatever nests deeper, so that everything after them may recurse. */
export const MAX_DEPTH = 60

export const paragraph = (spans: Spans): Block => ({ type: "paragraph", spans })

export const bold = (spans: Spans): Block => paragraph(spans.map((span) => ({ ...span, strong: true })))

/** A panel, an expander or the like: a quotation under its title. */
export const aside = (title: string, blocks: Blocks): Block => ({
  type: "quote",
  blocks: [bold([{ text: title.charAt(0).toUpperCase() + title.slice(1) }]), ...blocks]
})

export const plain = (spans: Spans): string => spans.map((span) => span.text).join("")

export const joined = (parts: ReadonlyArray<Spans>, text: string): Spans =>
  parts.flatMap((part, index) => (index === 0 ? part : [{ text }, ...part]))

/** Starts the first paragraph with `text`. */
export const prefixed = (text: string, blocks: Blocks): Blocks =>
  blocks[0]?.type === "paragraph"
    ? [paragraph([{ text }, ...blocks[0].spans]), ...blocks.slice(1)]
    : [paragraph([{ text }]), ...blocks]

/** An item for a place that has no checkboxes. */
export const withBox = ({ done, blocks }: Item): Blocks =>
  done === undefined ? blocks : prefixed(done ? "☑ " : "☐ ", blocks)

/** Blocks for a place that takes only text, such as a table cell. */
export const inlined = (blocks: Blocks): Spans =>
  joined(
    blocks.map((block): Spans => {
      switch (block.type) {
        case "paragraph":
        case "heading":
          return block.spans
        case "code":
          return [{ text: block.text, code: true }]
        case "quote":
          return inlined(block.blocks)
        case "list":
          return inlined(block.items.flatMap((item) => prefixed("• ", withBox(item))))
        case "table":
          return inlined(block.rows.map((row) => paragraph(joined(row, " | "))))
        case "rule":
          return [{ text: "———" }]
      }
    }),
    "\n"
  )

/** Gathers the text that stands between blocks into paragraphs. */
export const asBlocks = (parts: ReadonlyArray<Block | Span>): Blocks => {
  const blocks: Array<Block> = []
  let open: Array<Span> | undefined
  for (const part of parts) {
    if ("type" in part) {
      blocks.push(part)
      open = undefined
    } else if (open) open.push(part)
    else if (part.text.trim() || part.image) blocks.push(paragraph((open = [part])))
  }
  return blocks
}

const STYLES = ["strong", "em", "strike", "code", "href"] as const

/** Drops empty spans and joins neighbours of one style. */
export const merged = (spans: Spans): Spans => {
  const result: Array<Span> = []
  for (const span of spans) {
    const last = result.at(-1)
    if (last && !last.image && !span.image && STYLES.every((style) => last[style] === span[style]))
      result[result.length - 1] = { ...last, text: last.text + span.text }
    else if (span.text || span.image) result.push(span)
  }
  return result
}

/** The space before `text`, the text, and the space after it. */
export const edges = (text: string): readonly [string, string, string] => {
  const rest = text.trimStart()
  const core = rest.trimEnd()
  return [text.slice(0, text.length - rest.length), core, rest.slice(core.length)]
}

/** A link that cannot be followed shows where it points. */
export const unlinked = (label: Spans, href: string): Spans =>
  !href || plain(label) === href ? label : [...label, { text: plain(label) ? ` (${href})` : href }]

const SAFE_TARGET = /^(?:https?:\/\/|ftp:\/\/|mailto:|tel:|[^:/?#]*(?:[/?#]|$))/i

/** The one way to make a link: a scheme that could run code gives text instead. */
export const link = (label: Spans, href: string, image = false): Spans => {
  if (!href || !SAFE_TARGET.test(href)) return unlinked(label, href)
  const shown = plain(label).trim() ? label : [{ text: href }]
  return shown.map((span) => (span.image ? { ...span, image: false, href } : { ...span, href, image }))
}

/** A cell that spans columns, then empty ones, so that those after it stay under their headings. */
export const spanning = (cell: Spans, columns = ""): Row => [
  cell,
  ...Array.from({ length: Math.min(Number(columns), 20) - 1 }, () => [])
]
