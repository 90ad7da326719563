/** Parses Confluence's storage format into elements that know their place in the string. */
import { decodeHTMLAttribute, decodeHTMLStrict } from "entities"
import { Tokenizer } from "htmlparser2"
import { MAX_DEPTH } from "./document.ts"

export interface Element {
  readonly name: string
  readonly attributes: Map<string, string>
  readonly children: Array<Element | string>
  /** Where the opening tag starts. */
  readonly start: number
  /** Where the closing tag starts. */
  close: number
  /** Just after the closing tag. */
  end: number
}

const VOID = new Set(["br", "hr", "img", "col"])

const ignore = (): void => {}

// The library's own tree builder takes quadratic time on deep nesting, so this one sits on its tokenizer.
export const storageTree = (xml: string): Element => {
  const create = (name: string, start: number): Element => ({
    name,
    attributes: new Map(),
    children: [],
    start,
    close: xml.length,
    end: xml.length
  })
  const root = create("", 0)
  const stack = [root]
  const open = new Map<string, number>()
  const count = (name: string, change: number): unknown => open.set(name, (open.get(name) ?? 0) + change)
  const add = (child: Element | string): unknown => stack[Math.min(stack.length - 1, MAX_DEPTH)]?.children.push(child)
  let tag = root
  let attribute = ""

  const opened = (last: number, empty: boolean): void => {
    add(tag)
    if (empty) tag.close = tag.end = last + 1
    else {
      stack.push(tag)
      count(tag.name, 1)
    }
  }

  const closed = (from: number, to: number): void => {
    const name = xml.slice(from, to).toLowerCase()
    if (!open.get(name)) return
    for (let element = stack.pop(); element; element = stack.pop()) {
      count(element.name, -1)
      element.close = element.end = xml.lastIndexOf("<", from)
      if (element.name !== name) continue
      element.end = xml.indexOf(">", to) + 1 || xml.length
      return
    }
  }

  const tokenizer = new Tokenizer(
    { xmlMode: true, decodeEntities: false },
    {
      onopentagname: (from, to) => (tag = create(xml.slice(from, to).toLowerCase(), from - 1)),
      onattribname: (from, to) => (attribute = xml.slice(from, to)),
      onattribdata: (from, to) => tag.attributes.set(attribute, decodeHTMLAttribute(xml.slice(from, to))),
      onopentagend: (last) => opened(last, VOID.has(tag.name)),
      onselfclosingtag: (last) => opened(last, true),
      onclosetag: closed,
      ontext: (from, to) => add(decodeHTMLStrict(xml.slice(from, to))),
      oncdata: (from, to, trailing) => add(xml.slice(from, to - trailing)),
      onattribend: ignore,
      onattribentity: ignore,
      oncomment: ignore,
      ondeclaration: ignore,
      onend: ignore,
      onprocessinginstruction: ignore,
      ontextentity: ignore
    }
  )
  tokenizer.write(xml)
  tokenizer.end()
  return root
}

export const elementsOf = (parent: Element): ReadonlyArray<Element> =>
  parent.children.filter((child) => typeof child !== "string")

/** The text of a node, without the settings of macros inside it. */
export const textOf = (node: Element | string | undefined): string => {
  if (typeof node !== "object") return node ?? ""
  if (node.name === "br") return "\n"
  return node.children
    .map((child) => (typeof child !== "string" && child.name === "ac:parameter" ? "" : textOf(child)))
    .join("")
}

export const headingLevel = (element: Element): number | undefined =>
  /^h[1-6]$/.test(element.name) ? Number(element.name[1]) : undefined
