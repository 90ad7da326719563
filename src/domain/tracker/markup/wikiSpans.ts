/** Reads the text effects, links and pictures in one line of Jira's wiki markup. */
import { decodeHTMLStrict } from "entities"
import type { Span, Spans, Style } from "./document.ts"
import { link, merged } from "./document.ts"

/** Superscript and subscript have no Markdown, so their marks stay, as in `x^2^`. */
const EFFECTS: Readonly<Record<string, Style>> = {
  "*": { strong: true },
  _: { em: true },
  "-": { strike: true },
  "+": {},
  "??": { em: true },
  "{{": { code: true }
}

const TOKEN = new RegExp(
  [
    /\\\\|\\[!-/:-@[-`{-~]/,
    /\[(?:\\.|[^[\]\\]){1,2000}\]/,
    /![^\s!|[\]][^!|[\]]{0,500}(?:\|[^!]{0,200})?!/,
    /https?:\/\/(?:(?!&#?\w+;)[^\s|[\]{}\\<>"]){0,2000}[a-zA-Z\d/=#]/,
    /\{(?:color|anchor)(?::[^{}]{0,100})?\}|\{[*_+-]\}|\{\}|\{\{(?![*_+-]\}[^}])|\}\}(?!\})/,
    /\?\?|-{2,}|[*_+-]/
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g"
)

const PICTURE = /^!([^|]+\.(?:png|jpe?g|gif|svg|webp|bmp)|https?:\/\/[^|\s]+)(?:\|.*)?!$/i

const bracketed = (inner: string): Spans | undefined => {
  if (/^~\S+$/.test(inner)) return [{ text: `@${inner.slice(1).replace(/^accountid:/, "")}` }]
  const [first = "", second] = inner.split(/(?<!\\)\|/)
  const target = (second ?? first).trim()
  const label = second === undefined ? [] : wikiSpans(first)
  if (target.startsWith("^"))
    return [...label, { text: `${label.length > 0 ? " " : ""}(attachment: ${target.slice(1)})` }]
  return /^(?:\w+:\/\/|mailto:)/i.test(target) ? link(label, target) : undefined
}

const WORD = /[\p{L}\d]/u

export const wikiSpans = (line: string): Spans => {
  // A mark is text until its partner turns up; then the two become the places where a style turns on and off.
  const parts: Array<Span | { readonly toggles: string }> = []
  const open = new Map<string, number>()
  const tokens = new RegExp(TOKEN)
  let at = 0
  for (let match = tokens.exec(line); match; match = tokens.exec(line)) {
    const [token] = match
    parts.push({ text: decodeHTMLStrict(line.slice(at, match.index)) })
    at = tokens.lastIndex
    const mark = token === "}}" ? "{{" : token.replace(/^\{(.)\}$/, "$1")
    if (mark in EFFECTS) {
      const [before, after] = [line[match.index - 1] ?? " ", line[at] ?? " "]
      const braced = /[{}]/.test(token)
      const opener = open.get(mark)
      const closes = braced ? token !== "{{" : /\S/.test(before) && !WORD.test(after) && before !== mark
      if (opener !== undefined && closes) {
        parts[opener] = { toggles: mark }
        parts.push({ toggles: mark })
        open.delete(mark)
      } else {
        if (braced ? token !== "}}" : /\S/.test(after) && !WORD.test(before) && after !== mark && before !== mark)
          open.set(mark, parts.length)
        parts.push({ text: token })
      }
    } else if (token.startsWith("\\")) parts.push({ text: token === "\\\\" ? "\n" : token.slice(1) })
    else if (token.startsWith("http") && !open.has("{{")) parts.push(...link([], token))
    else if (token.startsWith("[") || token.startsWith("!")) {
      const picture = PICTURE.exec(token)?.[1]
      const spans = picture
        ? link([], picture, true)
        : token.startsWith("[")
          ? bracketed(token.slice(1, -1))
          : undefined
      if (!spans) tokens.lastIndex = at = match.index + 1
      parts.push(...(spans ?? [{ text: token.charAt(0) }]))
    } else if (token === "{}" ? line[at] !== "}" && line[match.index - 1] !== "{" : !token.startsWith("{"))
      parts.push({ text: token })
  }
  parts.push({ text: decodeHTMLStrict(line.slice(at)) })

  const active = new Set<string>()
  return merged(
    parts.flatMap((part) => {
      if ("text" in part) return [...active].reduce((span, mark) => ({ ...span, ...EFFECTS[mark] }), part)
      if (!active.delete(part.toggles)) active.add(part.toggles)
      return []
    })
  )
}
