/**
 * Edits to JSON with comments that leave every other character alone, so that adding and removing an entry restores
 * the file. jsonc-parser's own `modify` reformats the neighbours, and moves or drops their comments.
 */
import { createScanner, getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser"

export type Path = ReadonlyArray<string | number>

const treeOf = (text: string, errors: Array<ParseError> = []): Node | undefined =>
  parseTree(text, errors, { allowTrailingComma: true })

/** Why `text` is not a JSON object. */
export const problemIn = (text: string): string | undefined => {
  const errors: Array<ParseError> = []
  const tree = treeOf(text, errors)
  const [first] = errors
  if (first === undefined) return tree?.type === "object" ? undefined : "it does not hold a JSON object"
  const words = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&")
  return `line ${text.slice(0, first.offset).split("\n").length}: ${words.toLowerCase()}`
}

/** Of two equal keys, the agents read the last. */
const childOf = (node: Node | undefined, key: string | number): Node | undefined => {
  if (typeof key === "number") return node?.type === "array" ? node.children?.[key] : undefined
  if (node?.type !== "object") return undefined
  return node.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1]
}

const nodeAt = (text: string, path: Path): Node | undefined => path.reduce(childOf, treeOf(text))

export const get = (text: string, path: Path): unknown => {
  const node = nodeAt(text, path)
  return node && getNodeValue(node)
}

const endOf = ({ length, offset }: Node): number => offset + length

const splice = (text: string, start: number, end: number, replacement = ""): string =>
  text.slice(0, start) + replacement + text.slice(end)

const commaAfter = (text: string, node: Node): number | undefined => {
  const scanner = createScanner(text, true)
  scanner.setPosition(endOf(node))
  scanner.scan()
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined
}

const spaceBefore = (text: string, offset: number): number => text.slice(0, offset).trimEnd().length

const marginAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? ""

const styleOf = (text: string): { readonly indent: string; readonly newline: string } => ({
  indent: /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ",
  newline: text.includes("\r\n") ? "\r\n" : "\n"
})

const render = (text: string, value: unknown, margin: string): string => {
  const { indent, newline } = styleOf(text)
  return JSON.stringify(value, null, indent).replaceAll("\n", newline + margin)
}

const addTo = (text: string, container: Node, label: string, value: unknown): string => {
  const { indent, newline } = styleOf(text)
  const close = endOf(container) - 1
  const place = spaceBefore(text, close)
  const last = container.children?.at(-1)
  const outer = marginAt(text, container.offset)
  const isOneLine = !text.slice(container.offset, close).includes("\n")
  const margin = outer + indent
  const entry =
    last && isOneLine ? ` ${label}${JSON.stringify(value)}` : newline + margin + label + render(text, value, margin)
  if (last === undefined) return splice(text, place, place, isOneLine ? entry + newline + outer : entry)
  if (commaAfter(text, last) !== undefined) return splice(text, place, place, `${entry},`)
  return splice(splice(text, place, place, entry), endOf(last), endOf(last), ",")
}

/** Makes the objects on the way. A number as the last key stands for the end of a list. */
export const set = (text: string, path: Path, value: unknown): string => {
  const node = nodeAt(text, path)
  if (node !== undefined) {
    if (JSON.stringify(getNodeValue(node)) === JSON.stringify(value)) return text
    return splice(text, node.offset, endOf(node), render(text, value, marginAt(text, node.offset)))
  }
  const key = path.at(-1) ?? ""
  const parent = nodeAt(text, path.slice(0, -1))
  if (parent?.type === (typeof key === "number" ? "array" : "object")) {
    return addTo(text, parent, typeof key === "number" ? "" : `${JSON.stringify(key)}: `, value)
  }
  return set(text, path.slice(0, -1), typeof key === "number" ? [value] : { [key]: value })
}

/** The first key on the way to `path` that holds something which `set` would have to overwrite. */
export const obstacleTo = (text: string, path: Path): string | undefined => {
  const depth = path.findIndex((key, index) => {
    const type = nodeAt(text, path.slice(0, index))?.type ?? "null"
    return type !== "null" && type !== (typeof key === "number" ? "array" : "object")
  })
  if (depth < 0) return undefined
  return `"${path.slice(0, depth).join(".")}" is not ${typeof path[depth] === "number" ? "a list" : "an object"}`
}

/** Also removes the objects and lists that this leaves with nothing in them, not even a comment. */
export const remove = (text: string, path: Path): string => {
  const node = nodeAt(text, path)
  const entry = node?.parent?.type === "property" ? node.parent : node
  const siblings = entry?.parent?.children
  if (entry === undefined || siblings === undefined) return text
  const previous = siblings[siblings.indexOf(entry) - 1]
  const comma = commaAfter(text, entry) ?? (previous && commaAfter(text, previous))
  const blanked = comma === undefined ? text : splice(text, comma, comma + 1)
  const shift = comma !== undefined && comma < entry.offset ? 1 : 0
  const start = spaceBefore(blanked, entry.offset - shift)
  const end = endOf(entry) - shift
  // What follows on the entry's line must not end up in a comment on the line above.
  const joinsComment = blanked.slice(blanked.lastIndexOf("\n", start - 1) + 1, start).includes("//")
  const keepsLine = joinsComment && !/^[ \t]*\r?\n/.test(blanked.slice(end))
  const result = splice(blanked, keepsLine ? entry.offset - shift : start, end)
  const parent = nodeAt(result, path.slice(0, -1))
  const isEmpty = parent !== undefined && result.slice(parent.offset + 1, endOf(parent) - 1).trim() === ""
  return isEmpty ? remove(result, path.slice(0, -1)) : result
}
