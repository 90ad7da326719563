import { expect, it } from "vitest"
import { inert } from "../../../src/domain/tracker/postedText.ts"

const shown = (markdown) => inert(markdown).replaceAll("\u2060", "¦")

it.each([
  ["@maintainer and _@acme/team_", "@¦maintainer and _@¦acme/team_"],
  ["&#64;maintainer &commat;maintainer", "&amp;#64;maintainer &amp;commat;maintainer"],
  ["Fixes #7, closes: acme/shop#8, resolved\nGH-9", "F¦ixes #7, c¦loses: acme/shop#8, r¦esolved\nGH-9"],
  ["<!-- rick-ab --> Array<string>", "&lt;!-- rick-ab --> Array&lt;string>"],
  ["![x](https://example.invalid/x.png)", "!\\[x](https://example.invalid/x.png)"],
  ["[//]: # (unseen)", "[//]\\: # (unseen)"],
  ["`a\nb` @maintainer `c`", "`a\nb` @¦maintainer `c`"],
  ["~~~\n```\n~~~\n@maintainer\n```\nopen", "~~~\n```\n~~~\n@¦maintainer\n```\nopen\n```"],
  ["| a | b |\n|-|-|\n| `x | @maintainer` |", "| a | b |\n|-|-|\n| `x | @¦maintainer` |"],
  ['<a title="`"> ` @maintainer `', '&lt;a title="`"> ` @¦maintainer `']
])("disarms %j", (markdown, expected) => {
  expect(shown(markdown)).toBe(expected)
  expect(inert(inert(markdown))).toBe(inert(markdown))
})

it.each([
  "Write to team@example.invalid, see #7 and <https://example.invalid/a>",
  "`@Input() a: Array<string>` and ``fixes #7 `<b>` ``",
  "- a list\n\n  ```ts\n  @Input() a: Array<string>\n  ```",
  "🙂 `<b>`\r\n\r\n    <indented>"
])("leaves %j as it is", (markdown) => expect(inert(markdown)).toBe(markdown))

it("takes out a secret, even in code", () => expect(inert("`DB_PASSWORD=hunter2hunter2`")).not.toContain("hunter2"))

it.each([">".repeat(3000), "*a ".repeat(6000)])("quotes what is too intricate to parse", (start) =>
  expect(inert(`${start}\`a\` @maintainer`)).toBe(`\`\`\`text\n${start}\`a\` @maintainer\n\`\`\``)
)
