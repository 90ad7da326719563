/** Text that Rick posts on GitHub. */
import { redact } from "../capture/redact.ts"

const CODE = /(^ {0,3}(`{3,})[^`\n]*\n[^]*?^ {0,3}\2`* *$|(?<![`\\])`[^`\n]+`(?!`))/gm
const CLOSING = /\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=[:*_ ]+([\w./-]*#\d|GH-\d|https?:\S+\/issues\/\d))/gi
const JOINER = "\u2060"

const disarm = (prose: string): string =>
  prose
    .replace(/(?<!\w)@(?=\w)/g, `@${JOINER}`)
    .replace(CLOSING, (word) => `${word[0]}${JOINER}${word.slice(1)}`)
    .replace(/<(?!https?:\S+>)/g, "&lt;")
    .replaceAll("![", "!\\[")

/** An agent's or a stranger's Markdown, made unable to notify anyone, close an issue, load an image or hide text. */
export const inert = (markdown: string): string =>
  redact(markdown)
    .split(CODE)
    .map((part = "", index) => [disarm(part), part, ""][index % 3])
    .join("")

/** Goes at the end of a body. Readers do not see it, and Rick finds the write by it. */
export const hidden = (mark: string): string => `<!-- ${mark} -->`

export const isFromRick = (body: string): boolean => /<!-- rick-[\da-f]+ -->\s*$/.test(body)
