/** Parses Markdown from anyone, unless that would hold up the page or overflow the parser's stack. */
import type { Root } from "mdast"
import { fromMarkdown } from "mdast-util-from-markdown"
import { gfmFromMarkdown } from "mdast-util-gfm"
import { gfm } from "micromark-extension-gfm"

const LONGEST = 50_000

/** Quotes and lists inside each other, opened on one line. */
const TOO_NESTED = /^(?:[ \t]*(?:>|[-+*][ \t]|\d{1,9}[.)][ \t])){12}/m

/** Pairing up a paragraph's emphasis and brackets takes time by the square of their number. */
const MOST_PAIRINGS = 1500 ** 2

const pairingsIn = (text: string): number =>
  text.split(/\n[ \t\r]*\n/).reduce((sum, paragraph) => sum + (paragraph.match(/[*_~[\]]/g)?.length ?? 0) ** 2, 0)

/** Undefined for a text that is to be shown as it was written. */
export const markdownTree = (text: string): Root | undefined =>
  text.length > LONGEST || TOO_NESTED.test(text) || pairingsIn(text) > MOST_PAIRINGS
    ? undefined
    : fromMarkdown(text, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] })
