// A failure names its seed and input. MARKUP_SEEDS=5000 runs a longer search.
import schema from "@atlaskit/adf-schema/json-schema/v1/full.json" with { type: "json" }
import Ajv from "ajv-draft-04"
import { Result } from "effect"
import { decodeXML } from "entities"
import { fromMarkdown } from "mdast-util-from-markdown"
import { gfmFromMarkdown } from "mdast-util-gfm"
import { gfm } from "micromark-extension-gfm"
import { describe, expect, it } from "vitest"
import { adfToMarkdown } from "../../../../src/domain/tracker/markup/fromAdf.ts"
import { storageToMarkdown } from "../../../../src/domain/tracker/markup/fromStorage.ts"
import { wikiToMarkdown } from "../../../../src/domain/tracker/markup/fromWiki.ts"
import { readSection, replaceSection, withoutSection } from "../../../../src/domain/tracker/markup/section.ts"
import { markdownToAdf } from "../../../../src/domain/tracker/markup/toAdf.ts"
import { markdownToStorage } from "../../../../src/domain/tracker/markup/toStorage.ts"
import { markdownToWiki } from "../../../../src/domain/tracker/markup/toWiki.ts"
import { dice } from "../../../support/dice.ts"
import { page, soup, structured, wordsOf } from "./generate.ts"

const SEEDS = Number(process.env.MARKUP_SEEDS ?? 20)

const forAll = (generate, check) => () => {
  for (let seed = 0; seed < SEEDS; seed++) {
    const random = dice(seed)
    const markdown = generate(random)
    try {
      check(markdown, random)
    } catch (cause) {
      throw new Error(`Seed ${seed}: ${JSON.stringify(markdown)}`, { cause })
    }
  }
}

const isAdf = new Ajv({ strict: false, validateSchema: false, code: { optimize: false } }).compile(schema)

const ILLEGAL = /[^\t\n\r -\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu
const XML = /<!\[CDATA\[(.*?)\]\]>|<(\/?)([\w:-]+)(?: [\w:-]+="(?:[^<&"]|&\w+;)*")*( \/)?>|([^<>&]+|&(?:amp|lt|gt);)/gsy

/** The text of `xml`, which must be well-formed. */
const xmlText = (xml) => {
  const open = []
  let [text, read] = ["", 0]
  for (const [token, cdata, closes, name, empty, chars = ""] of xml.matchAll(XML)) {
    read += token.length
    text += cdata ?? decodeXML(chars) + decodeXML(/ac:alt="([^"]*)"/.exec(name ? token : "")?.[1] ?? "")
    if (closes) expect(open.pop()).toBe(name)
    else if (name && !empty) open.push(name)
  }
  expect([open, xml.slice(read), xml.match(ILLEGAL)]).toEqual([[], "", null])
  return text
}

const adfText = (node) => node.text ?? node.content?.map(adfText).join("") ?? ""

const parsed = (markdown) =>
  fromMarkdown(markdown.replace(ILLEGAL, "\uFFFD"), {
    extensions: [gfm({ singleTilde: false }), { disable: { null: ["htmlFlow", "htmlText"] } }],
    mdastExtensions: [gfmFromMarkdown()]
  })

const treeText = (node) => node.value ?? node.alt ?? node.children?.map(treeText).join("") ?? ""

/** What a reader of the Markdown sees, by the parser alone. */
const shown = (markdown) => treeText(parsed(markdown))

/** Every visible character is in `text`, in order. */
const expectShown = (markdown, text) => {
  let missing = shown(markdown).replace(/\s/g, "")
  for (const char of text) if (missing.startsWith(char)) missing = missing.slice(char.length)
  expect(missing, text).toBe("")
}

/** Every word is in `output`, also those in link targets and titles. The name of a code block's language is not text. */
const expectWords = (markdown, output) => {
  const words = wordsOf(JSON.stringify(parsed(markdown), (key, value) => (key === "lang" ? undefined : value)))
  expect(
    words.filter((word) => !output.includes(word)),
    output
  ).toEqual([])
}

describe.each([
  ["structured Markdown", structured],
  ["a soup of punctuation", soup]
])("%s", { timeout: 600_000 }, (_, generate) => {
  it(
    "becomes ADF that the schema accepts, and loses no text there or back",
    forAll(generate, (markdown) => {
      const adf = markdownToAdf(markdown)
      expect(isAdf(adf), JSON.stringify(adf)).toBe(true)
      expectWords(markdown, JSON.stringify(adf))
      expectShown(markdown, adfText(adf))
      expectShown(markdown, shown(adfToMarkdown(adf)))
    })
  )

  it(
    "becomes wiki markup, and loses no text there or back",
    forAll(generate, (markdown) => {
      const wiki = markdownToWiki(markdown)
      expectWords(markdown, wiki)
      expectShown(markdown, shown(wikiToMarkdown(wiki)))
    })
  )

  it(
    "becomes well-formed storage, and loses no text there or back",
    forAll(generate, (markdown) => {
      const storage = markdownToStorage(markdown)
      expectWords(markdown, storage)
      expectShown(markdown, xmlText(storage))
      expectShown(markdown, shown(storageToMarkdown(storage)))
    })
  )

  it(
    "replaces a section, changes no byte outside it, and changes nothing the second time",
    forAll(generate, (markdown, random) => {
      const { before, heading, content, after } = page(random)
      const original = before + heading + content + after
      expect(readSection(original, "Plan")).toBe(content)
      const edited = Result.getOrThrow(replaceSection(original, "## plan ", markdown))
      const written = readSection(edited, "Plan")
      expect(edited).toBe(before + heading + written + after)
      expect(withoutSection(edited, "Plan")).toBe(before + after)
      xmlText(written)
      expectWords(markdown, written)
      expect(Result.getOrThrow(replaceSection(edited, "Plan", markdown))).toBe(edited)
    })
  )

  it(
    "adds a missing section once, whatever its heading, and can take it out again",
    forAll(generate, (markdown, random) => {
      const { before, after } = page(random)
      const heading = random.chance(0.5) ? "Plan" : `${soup(random).slice(0, 12)} plan`
      const edited = Result.getOrThrow(replaceSection(before + after, heading, markdown))
      expectWords(markdown, readSection(edited, heading))
      expect(withoutSection(edited, heading)).toBe(before + after)
      expect(Result.getOrThrow(replaceSection(edited, heading, markdown))).toBe(edited)
    })
  )
})
