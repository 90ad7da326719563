import { Schema } from "effect"
import { existsSync, globSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { parse } from "yaml"
import { explain, refreshed, REGION, rick, settings, TABLES } from "../../scripts/reference.js"
import { mergeSettings, SettingsFile } from "../../src/domain/settings/settings.ts"
import { NO_TRIGGERS } from "../../src/domain/settings/triggers.ts"
import { brokenLinks, linksIn, pagesIn, prose, resolves, shellLines } from "../support/manual.ts"
import { packageDir, scratch, writeFiles } from "../support/scratch.ts"

const pages = pagesIn(packageDir)
const manual = pages.map(({ text }) => text).join("\n")
const read = (file) => readFileSync(join(packageDir, file), "utf8")
const sources = (...patterns) => globSync(patterns, { cwd: packageDir }).map(read).join("\n")
const product = sources("src/**/*.ts", "ui/src/**/*.{ts,svelte}", "proto/**/*.proto")
const spans = pages.flatMap(({ text }) => [...prose(text).matchAll(/`([^`]+)`/g)].map(([, span]) => span))
const found = (text, pattern) => [...new Set(text.match(pattern))]

describe("the generated tables", () => {
  it("are up to date", () => {
    for (const { file, text } of pages)
      expect(text, `${file} is out of date. Run \`npm run docs\``).toBe(refreshed(text))
  })

  it("each stand once", () =>
    expect([...manual.matchAll(REGION)].map(([, , name]) => name).toSorted()).toEqual(Object.keys(TABLES).toSorted()))

  it("give the defaults that a run and the triggers really have", () => {
    const real = { ...mergeSettings("", {}, {}), triggers: NO_TRIGGERS }
    const at = (value, path) => path.reduce((inner, name) => inner?.[name], value)
    const plain = settings.filter(({ key }) => /^(string|number|boolean)$/.test(typeof at(real, key.split("."))))
    expect(plain.length).toBeGreaterThan(10)
    for (const { description, key } of plain) {
      const path = key.split(".")
      const file = path.reduceRight((value, name) => ({ [name]: value }), parse(explain(description)[1]))
      expect(at(Schema.decodeUnknownSync(SettingsFile)(file), path), key).toBe(at(real, path))
    }
  })
})

describe("links", () => {
  it("resolve, with their anchors", () => expect(brokenLinks(packageDir)).toEqual([]))

  it("are seen to be broken", () => {
    const root = writeFiles(scratch(), {
      "a.md": "# The `A`, again\n[`a`](#the-a-again) [b](docs/b.md#b) [c](c.md) [d](docs/b.md#d) `[e](e.md)`",
      "docs/b.md": "# B\n```sh\n# d\n```\n![f](../f.png)"
    })
    expect(brokenLinks(root).toSorted()).toEqual(["a.md: c.md", "a.md: docs/b.md#d", "docs/b.md: ../f.png"])
  })

  it("from the code resolve", () => {
    const named = found(product + sources("{bench,scripts}/*.{js,ts}"), /\bdocs\/[\w-]+\.md(#[\w-]+)?/g)
    expect(named.length).toBeGreaterThan(0)
    expect(named.filter((link) => !resolves(join(packageDir, "README.md"), link))).toEqual([])
  })

  it("lead from the README to every page", () => {
    const linked = linksIn(read("README.md"))
    expect(globSync("docs/*.md", { cwd: packageDir }).filter((file) => !linked.includes(file))).toEqual([])
  })
})

describe("the manual", () => {
  /** The words of a command line that the parser would not know. */
  const unknownIn = (command, [word, ...rest], inherited = []) => {
    const { args = [], flags } = command.buildHelpDoc([])
    const known = [...inherited, ...flags.flatMap(({ aliases, name }) => [`--${name}`, ...aliases])]
    const next = command.subcommands.flatMap(({ commands }) => commands).find(({ name }) => name === word)
    if (next) return unknownIn(next, rest, known)
    if (args.length === 0 && /^[a-z]/.test(word ?? "")) return [word]
    return [word ?? "", ...rest].filter((each) => /^--?[a-z]/.test(each) && !known.includes(each))
  }

  it("uses only commands and flags that exist", () => {
    const lines = [...spans, ...shellLines(manual)].filter((line) => line.startsWith("rick "))
    const wrong = (line) => unknownIn(rick, line.split(/\s+/).slice(1), ["--help", "--version"]).length > 0
    expect(lines.length).toBeGreaterThan(100)
    expect(["rick cleanup", "rick memory serach", "rick run x --fast"].every(wrong)).toBe(true)
    expect(lines.filter(wrong)).toEqual([])
  })

  it("names only source files that exist", () => {
    const paths = spans.filter((span) =>
      /^(src|test|scripts|domain|services|layers|programs|app)\/[\w/.-]*$/.test(span)
    )
    expect(paths.length).toBeGreaterThan(30)
    expect(paths.filter((path) => ![".", "src"].some((under) => existsSync(join(packageDir, under, path))))).toEqual([])
  })

  it("has each of Rick's own variables", () => {
    const internal = ["RICK_PROCESS", "RICK_IDENTITY"]
    const variables = found(product, /\b(SIMPLE_)?RICK_[A-Z_]+/g)
    expect(variables).toContain("RICK_HOME")
    expect(variables.filter((name) => !spans.includes(name) && !internal.includes(name))).toEqual([])
  })

  it("has each built-in workflow", () => {
    const ids = globSync("*.yaml", { cwd: join(packageDir, "workflows") }).map((file) => file.replace(".yaml", ""))
    expect(ids.filter((id) => !read("docs/workflows.md").includes(`\`${id}\``))).toEqual([])
  })
})
