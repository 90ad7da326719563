import { Result } from "effect"
import { describe, expect, it } from "vitest"
import { adfToMarkdown } from "../../../../src/domain/tracker/markup/fromAdf.ts"
import { storageToMarkdown } from "../../../../src/domain/tracker/markup/fromStorage.ts"
import { wikiToMarkdown } from "../../../../src/domain/tracker/markup/fromWiki.ts"
import { readSection, replaceSection } from "../../../../src/domain/tracker/markup/section.ts"
import { markdownToAdf } from "../../../../src/domain/tracker/markup/toAdf.ts"
import { markdownToStorage } from "../../../../src/domain/tracker/markup/toStorage.ts"
import { markdownToWiki } from "../../../../src/domain/tracker/markup/toWiki.ts"

const TICKET = `## Plan

Return \`Array<string>\` from **list_users**, as in [the guide](https://a.test/guide).

- first
  1. nested
- second

| Name | Type |
| - | - |
| id | \`a\\|b\` |

> quoted

\`\`\`js
a[b[0]]>1
\`\`\``

const node = (type, attrs, ...content) => ({ type, attrs, content })
const text = (text) => ({ type: "text", text })
const p = (...content) => node("paragraph", {}, ...content)
const macro = (name, parameters, body = "") =>
  `<ac:structured-macro ac:name="${name}">${Object.entries(parameters)
    .map(([key, value]) => `<ac:parameter ac:name="${key}">${value}</ac:parameter>`)
    .join("")}${body && `<ac:rich-text-body>${body}</ac:rich-text-body>`}</ac:structured-macro>`

describe.each([
  ["ADF", markdownToAdf, adfToMarkdown],
  ["wiki markup", markdownToWiki, wikiToMarkdown],
  ["storage", markdownToStorage, storageToMarkdown]
])("%s", (_, write, read) => {
  it("gives a ticket back as it was written", () => expect(read(write(TICKET))).toBe(TICKET))

  it("shows HTML and unsafe links as text", () =>
    expect(read(write("Array<string> <b>x</b> [go](JavaScript:run)"))).toBe(
      "Array\\<string> \\<b>x\\</b> go (JavaScript:run)"
    ))
})

describe("writing", () => {
  it("keeps what looks like wiki markup as text", () =>
    expect(markdownToWiki("h1. {toc} [~admin] !a.png! -x- (y) C:\\dir PROJ-12")).toBe(
      "h1&#46; \\{toc\\} \\[\\~admin\\] \\!a.png! \\-x\\- \\(y) C:&#92;dir PROJ-12"
    ))

  it("does not let code close its own wiki macro", () =>
    expect(markdownToWiki("```js\n{code}\n```")).toBe("{noformat}\n{code}\n{noformat}"))

  it("makes real tasks", () => {
    const tasks = "- [x] done\n  - [ ] open"
    expect(markdownToAdf(tasks).content[0].type).toBe("taskList")
    expect(adfToMarkdown(markdownToAdf(tasks))).toBe(tasks)
    expect(storageToMarkdown(markdownToStorage(tasks))).toBe(tasks)
  })

  it("moves headings below a level", () =>
    expect(markdownToStorage("# a\n## b\n### c", { below: 4 })).toBe("<h5>a</h5><h6>b</h6><p><strong>c</strong></p>"))

  it("keeps the lists, tables, code and references of a long text whole", () => {
    const marks = ",".repeat(100)
    const code = `${",".repeat(4000)}\n\n# no heading`
    const long = `[a][far]\n\n${`- a${marks}\n`.repeat(40)}\n|h|\n|-|\n${`|${marks}|\n`.repeat(40)}\n~~~\n${code}\n~~~\n[far]: https://a.test`
    const [first, list, table, block, ...rest] = markdownToAdf(long).content
    expect(first.content[0].marks).toEqual([{ type: "link", attrs: { href: "https://a.test" } }])
    expect([list.content.length, table.content.length, block.content, rest]).toEqual([40, 41, [text(code)], []])
  })
})

describe("reading", () => {
  it.each([
    [
      p(node("mention", { id: "1", text: "@reviewer" }), text(" by "), node("date", { timestamp: "86400000" })),
      "@reviewer by 1970-01-02"
    ],
    [
      p(node("status", { text: "DONE" }), text(" "), node("inlineCard", { url: "https://a.test" })),
      "`DONE` <https://a.test>"
    ],
    [node("panel", { panelType: "warning" }, p(text("Careful"))), "> **Warning**\n>\n> Careful"],
    [node("expand", { title: "Logs" }, p(text("none"))), "> **Logs**\n>\n> none"],
    [node("mediaSingle", {}, node("media", { id: "1", alt: "shot.png" })), "(attachment: shot.png)"],
    [node("hologram", {}, p(text("a")), null, p(text("b"))), "a\n\nb"],
    [null, ""]
  ])("reads ADF %#", (adf, markdown) => expect(adfToMarkdown(adf)).toBe(markdown))

  it.each([
    [
      "[~reviewer] see [^log.txt] and !shot.png|thumbnail!",
      "@reviewer see (attachment: log.txt) and ![shot.png](shot.png)"
    ],
    ["{color:red}*Stop*{color} C++ - a-b-c {{{}x{}}} {unknown}", "**Stop** C++ - a-b-c `x` {unknown}"],
    ["{panel:title=Logs}\r\n{code:java}a{panel}{code}\r\n{panel}", "> **Logs**\n>\n> ```java\n> a{panel}\n> ```"],
    ["||a||b||\n|[x|https://a.test]|two\nlines|", "| a | b |\n| - | - |\n| [x](https://a.test) | two lines |"],
    ["# one\n{noformat}\nx\n{noformat}\n# two", "1. one\n   ```\n   x\n   ```\n2. two"]
  ])("reads the wiki markup %j", (wiki, markdown) => expect(wikiToMarkdown(wiki)).toBe(markdown))

  it.each([
    [macro("info", {}, "<p>caf&eacute;</p>"), "> **Info**\n>\n> café"],
    [macro("expand", { title: "More" }, "<p>x</p>"), "> **More**\n>\n> x"],
    [`<p>See ${macro("jira", { server: "Jira", key: "PROJ-1" })}</p>`, "See PROJ-1"],
    ['<ac:link><ri:page ri:content-title="Design"/><ac:link-body>this</ac:link-body></ac:link>', "this (Design)"],
    ['<ac:image ac:alt="flow"><ri:attachment ri:filename="a.png"/></ac:image>', "![flow](a.png)"],
    [macro("children", { depth: "2" }), "(children macro: 2)"]
  ])("reads storage %#", (storage, markdown) => expect(storageToMarkdown(storage)).toBe(markdown))

  it("keeps the text at the bottom of any nesting", () => {
    let adf = text("deep")
    for (let depth = 0; depth < 20_000; depth++) adf = node("blockquote", {}, adf)
    expect(adfToMarkdown(adf)).toContain("deep")
    expect(storageToMarkdown(`${"<ul><li>".repeat(10_000)}deep`)).toContain("deep")
    expect(wikiToMarkdown(`${"*".repeat(20_000)} deep`)).toContain("deep")
    expect(markdownToStorage(`${">".repeat(5000)} deep`)).toContain("deep")
  })
})

describe("a section", () => {
  const edited = (...edit) => Result.getOrThrow(replaceSection(...edit))

  it("takes content that repeats its heading", () =>
    expect(edited("<h2>Q&amp;A</h2><p>old</p><h2>Next</h2>", "**q&a**", "# Q&A\n## One\n## Q&A")).toBe(
      "<h2>Q&amp;A</h2><h3>One</h3><p><strong>Q&amp;A</strong></p><h2>Next</h2>"
    ))

  it("is found by its heading with or without the badge in it", () => {
    const page = `<h2>Plan ${macro("status", { title: "DONE" })}</h2><p>x</p>`
    expect([readSection(page, "Plan"), readSection(page, "## Plan `DONE`")]).toEqual(["<p>x</p>", "<p>x</p>"])
  })

  it("is added to a layout as a row of its own", () =>
    expect(edited("<ac:layout></ac:layout>", "Plan", "x")).toBe(
      '<ac:layout><ac:layout-section ac:type="single"><ac:layout-cell><h2>Plan</h2><p>x</p></ac:layout-cell></ac:layout-section></ac:layout>'
    ))

  it("is refused when its heading is ambiguous or empty", () => {
    expect(replaceSection("<h1>Plan</h1><h2>plan</h2>", "Plan", "x").failure).toContain('2 headings "Plan"')
    expect(replaceSection("<h1></h1>", " ## ", "x").failure).toContain("empty")
  })
})
