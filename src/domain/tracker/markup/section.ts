/** Reads and edits one section of a Confluence page by splicing its storage, so that no other byte changes. */
import { Result } from "effect"
import { headline } from "../../text.ts"
import { inlined, plain, type Spans } from "./document.ts"
import { readMarkdown } from "./fromMarkdown.ts"
import { shownText } from "./fromStorage.ts"
import { type Element, elementsOf, headingLevel, storageTree, textOf } from "./storageTree.ts"
import { headingsBelow, markdownToStorage, writeStorage } from "./toStorage.ts"

interface Section {
  /** The heading's text, without and with what its macros show. */
  readonly keys: ReadonlyArray<string>
  readonly level: number
  /** Where the heading starts. */
  readonly start: number
  /** Where the content under it starts. */
  readonly body: number
  end: number
}

/** A full-width row, for a section added to a page that has a layout. */
const ROW_START = '<ac:layout-section ac:type="single"><ac:layout-cell>'
const ROW_END = "</ac:layout-cell></ac:layout-section>"

const keyOf = (text: string): string =>
  text
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/^[\s#]+/, "")
    .replace(/\s+/g, " ")
    .trim()
    .toLowerCase()

/** The heading without its Markdown. The `#` of "#1 priority" is text. */
const titleOf = (heading: string): string =>
  plain(inlined(readMarkdown(`# ${heading.replace(/\s+/g, " ").replace(/^ ?#+(?!\d)/, "")}`))).trim()

const sectionsOf = (parent: Element): ReadonlyArray<Section> => {
  let open: ReadonlyArray<Section> = []
  return elementsOf(parent).flatMap((element) => {
    const level = headingLevel(element)
    if (!level) return sectionsOf(element)
    for (const section of open) if (section.level >= level) section.end = element.start
    const keys = [textOf(element), shownText(element)].map(keyOf).filter(Boolean)
    const section = { keys, level, start: element.start, body: element.end, end: parent.close }
    open = [...open.filter((above) => above.level < level), section]
    return section
  })
}

/** The heading as typed comes first, so that `__init__` finds itself before it finds "init". */
const matching = (page: Element, heading: string): ReadonlyArray<Section> => {
  const sections = sectionsOf(page)
  const named = (text: string): ReadonlyArray<Section> => {
    const key = keyOf(text)
    return sections.filter(({ keys }) => keys.includes(key))
  }
  const exact = named(heading)
  return exact.length > 0 ? exact : named(titleOf(heading))
}

const only = (storage: string, heading: string): Section | undefined => {
  const found = matching(storageTree(storage), heading)
  return found.length === 1 ? found[0] : undefined
}

/** The new content never repeats the section's heading, which would make the next edit ambiguous. */
const contentOf = (markdown: string, heading: string, level: number): string => {
  const keys = [keyOf(heading), keyOf(titleOf(heading))]
  const repeats = (spans: Spans): boolean =>
    [spans, spans.filter((span) => !span.image)].some((shown) => keys.includes(keyOf(plain(shown))))
  const blocks = readMarkdown(markdown)
  const [first] = blocks
  const titled = first?.type === "heading" && repeats(first.spans) && first.spans.every((span) => !span.href)
  return writeStorage(headingsBelow(blocks.slice(titled ? 1 : 0), level, repeats))
}

const appended = (storage: string, page: Element, heading: string, markdown: string): string => {
  // As high as the page's highest heading, or it would be part of the section before it and go when that is replaced.
  const highest = sectionsOf(page).reduce((level, section) => Math.min(level, section.level), 2)
  const section =
    writeStorage([{ type: "heading", level: highest, spans: [{ text: titleOf(heading) }] }]) +
    contentOf(markdown, heading, highest)
  return atEnd(storage, page, section)
}

/** A page with a layout holds nothing outside it, so there `added` gets a row of its own. */
const atEnd = (storage: string, page: Element, added: string): string => {
  const layout = elementsOf(page).findLast((element) => element.name === "ac:layout")
  return layout && layout.close < layout.end && !textAfter(page, layout)
    ? storage.slice(0, layout.close) + ROW_START + added + ROW_END + storage.slice(layout.close)
    : storage + added
}

const textAfter = (page: Element, element: Element): boolean =>
  page.children.slice(page.children.indexOf(element) + 1).some((node) => textOf(node).trim() !== "")

export const appendTo = (storage: string, markdown: string): string =>
  atEnd(storage, storageTree(storage), markdownToStorage(markdown))

/** Replaces what is under `heading`, or adds the section at the end of a page that lacks it. */
export const replaceSection = (storage: string, heading: string, markdown: string): Result.Result<string, string> => {
  if (!keyOf(titleOf(heading))) return Result.fail("The heading is empty. Give the text of the section's heading.")
  const page = storageTree(storage)
  const [section, ...others] = matching(page, heading)
  if (others.length > 0)
    return Result.fail(
      `The page has ${others.length + 1} headings "${headline(heading)}". Rename all but one, or choose another heading.`
    )
  return Result.succeed(
    section
      ? storage.slice(0, section.body) + contentOf(markdown, heading, section.level) + storage.slice(section.end)
      : appended(storage, page, heading, markdown)
  )
}

/** The storage under `heading`, unless that is missing or ambiguous. */
export const readSection = (storage: string, heading: string): string | undefined => {
  const section = only(storage, heading)
  return section && storage.slice(section.body, section.end)
}

/** The page without `heading` and what is under it; unchanged if that is missing or ambiguous. */
export const withoutSection = (storage: string, heading: string): string => {
  const section = only(storage, heading)
  if (!section) return storage
  const [before, after] = [storage.slice(0, section.start), storage.slice(section.end)]
  return before.endsWith(ROW_START) && after.startsWith(ROW_END)
    ? before.slice(0, -ROW_START.length) + after.slice(ROW_END.length)
    : before + after
}
