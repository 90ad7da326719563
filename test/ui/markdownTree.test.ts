import { expect, it } from "vitest"
import { markdownTree } from "../../ui/src/components/markdownTree.ts"

it("parses what people write", () => {
  const text = `> - 1. **deep**\n\n${"- a `snake_case` [link](https://example.com)\n".repeat(20)}`
  expect(markdownTree(text).children.map(({ type }) => type)).toEqual(["blockquote", "list"])
})

it.each([
  ["quotes", `${">".repeat(8000)} a`],
  ["lists", `Steps:\n${"- 1. ".repeat(1000)}a`],
  ["emphasis", `${"*".repeat(4000)}a${"*".repeat(4000)}`],
  ["brackets", "[a".repeat(2000) + "]".repeat(2000)]
])("leaves as text %s nested so deeply that parsing would crash or freeze the page", (_, text) => {
  expect(markdownTree(text)).toBeUndefined()
})
