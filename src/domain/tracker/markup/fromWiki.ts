/** Reads the wiki markup of Jira Data Center. A macro that is unknown or never closed stays text. */
import type { Block, Blocks, Row, Span } from "./document.ts"
import { aside, MAX_DEPTH, paragraph } from "./document.ts"
import { writeMarkdown } from "./toMarkdown.ts"
import { wikiSpans } from "./wikiSpans.ts"

const macro = (name: string, parameters: string, body: string): Blocks => {
  const title = /(?:^|\|)title=([^|]*)/.exec(parameters)?.[1] ?? ""
  if (name === "quote") return [{ type: "quote", blocks: read(body) }]
  if (name !== "code" && name !== "noformat") return [aside(title || name.replace("panel", ""), read(body))]
  const language = /(?:^|\|)(?:lang(?:uage)?=)?(?!none)([\w+#]+)(?:\||$)/.exec(parameters)?.[1] ?? ""
  return [paragraph([{ text: title }]), { type: "code", language, text: body.replace(/^\n|\n$/g, "") }]
}

/** The lines of `text`, with each macro as the blocks it stands for. No macro nests in itself, which bounds the depth. */
function* pieces(text: string): Generator<string | Blocks> {
  const opening = /(?<!\\|(?<!\{)\{)\{(code|noformat|quote|panel|info|note|tip|warning)(?::([^{}\n]*))?\}/g
  const unclosed = new Set<string>()
  let at = 0
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const [, name = "", parameters = ""] = match
    const end = unclosed.has(name) ? -1 : closing(text, name, opening.lastIndex)
    if (end < 0) {
      unclosed.add(name)
      continue
    }
    const before = text.slice(at, match.index).replace(/^\n|\n$/g, "")
    if (match.index - at > 1 || before) yield* before.split("\n")
    yield macro(name, parameters, text.slice(opening.lastIndex, end))
    opening.lastIndex = at = end + name.length + 2
  }
  yield* text.slice(at).replace(/^\n/, "").split("\n")
}

/** Where the macro ends. What looks like its end inside code is code. */
const closing = (text: string, name: string, from: number): number => {
  if (name === "code" || name === "noformat") return text.indexOf(`{${name}}`, from)
  const tag = new RegExp(`(?<!\\\\)\\{(${name}(?=\\})|code|noformat)[:}]`, "g")
  const unclosed = new Set<string>()
  tag.lastIndex = from
  for (let match = tag.exec(text); match; match = tag.exec(text)) {
    const [, found = ""] = match
    if (found === name) return match.index
    const end = unclosed.has(found) ? -1 : closing(text, found, tag.lastIndex)
    if (end < 0) unclosed.add(found)
    else tag.lastIndex = end + 1
  }
  return -1
}

/** A bar inside a link or a picture does not end the cell. */
const CELL = /(?:\\.|\[(?:\\.|[^[\]\\]){0,2000}\]|![^\s!|]{1,200}\.\w+\|[^!|]{0,200}!|[^|])+/g

const cells = (line: string): Row => (line.match(CELL) ?? []).map(wikiSpans)

/** A row that does not end in a bar goes on in the next line. */
function* wholeRows(source: Iterable<string | Blocks>): Generator<string | Blocks> {
  let row: Array<string> = []
  for (const piece of source) {
    const line = typeof piece === "string" ? piece.trim() : ""
    if (row.length > 0 && (!line || line.startsWith("|") || row.at(-1)?.endsWith("|"))) {
      yield row.join(" ")
      row = []
    }
    if (row.length > 0 || line.startsWith("|")) row.push(line)
    else yield piece
  }
  if (row.length > 0) yield row.join(" ")
}

interface OpenList {
  readonly type: "list"
  readonly start: number | undefined
  readonly items: Array<{ readonly blocks: Array<Block> }>
}

const read = (text: string): Blocks => {
  const result: Array<Block> = []
  let lists: Array<OpenList> = []
  let rows: Array<Row> | undefined
  let lines: Array<Span> | undefined
  const add = (block: Block): void => void (lists.at(-1)?.items.at(-1)?.blocks ?? result).push(block)

  const addItem = (markers: string): void => {
    const starts = Array.from(markers.slice(0, MAX_DEPTH), (marker) => (marker === "#" ? 1 : undefined))
    lists = lists.slice(0, starts.length)
    if (lists.length === starts.length && lists.at(-1)?.start !== starts.at(-1)) lists.pop()
    if (lists.length < starts.length) {
      const list: OpenList = { type: "list", start: starts.at(-1), items: [] }
      add(list)
      lists.push(list)
    }
    lists.at(-1)?.items.push({ blocks: [] })
  }

  for (const piece of wholeRows(pieces(text))) {
    if (typeof piece !== "string") {
      piece.forEach(add)
      rows = lines = undefined
      continue
    }
    const line = piece.trim()
    const [prefix = "", level, markers] = /^(?:h([1-6])\.\s*|bq\.\s+|-{4,}$|([*#]+|-)\s+)/.exec(line) ?? []
    const rest = line.slice(prefix.length)
    if (line.startsWith("|")) {
      if (!rows) add({ type: "table", rows: (rows = []) })
      rows.push(cells(line))
      lines = undefined
      continue
    }
    rows = undefined
    if (markers) {
      addItem(markers)
      add(paragraph((lines = [...wikiSpans(rest)])))
    } else if (prefix || !line) {
      lists = []
      lines = undefined
      if (level) add({ type: "heading", level: Number(level), spans: wikiSpans(rest) })
      else if (rest) add({ type: "quote", blocks: [paragraph(wikiSpans(rest))] })
      else if (prefix) add({ type: "rule" })
    } else if (lines) for (const span of [{ text: "\n" }, ...wikiSpans(line)]) lines.push(span)
    else add(paragraph((lines = [...wikiSpans(line)])))
  }
  return result
}

export const wikiToMarkdown = (wiki: string): string => writeMarkdown(read(wiki.replace(/\r\n?/g, "\n")))
