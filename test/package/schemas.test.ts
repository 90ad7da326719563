import Ajv from "ajv"
import { globSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { parse } from "yaml"
import { packageDir } from "../support/scratch.ts"

const read = (file) => readFileSync(join(packageDir, file), "utf8")
const files = (pattern) => globSync(pattern, { cwd: packageDir })
const schemas = {
  config: JSON.parse(read("dist/schemas/config.json")),
  workflow: JSON.parse(read("dist/schemas/workflow.json"))
}
const ajv = new Ajv({ strictTuples: false })
const problems = (kind, yaml) => (ajv.validate(schemas[kind], parse(yaml)) ? "" : ajv.errorsText())

describe("the JSON Schemas that the build writes", () => {
  it("accept every built-in and example workflow", () => {
    const found = files(["workflows/*.yaml", "examples/*/.rick/workflows/*.yaml"])
    expect(found.length).toBeGreaterThan(10)
    for (const file of found) expect(problems("workflow", read(file)), file).toBe("")
  })

  it("accept every YAML example in the docs", () => {
    const blocks = files(["README.md", "docs/*.md"]).flatMap((file) =>
      [...read(file).matchAll(/^```yaml\n([^]*?)^```/gm)].map(([, yaml]) => yaml)
    )
    expect(blocks.length).toBeGreaterThan(3)
    // An indented example is a few of a workflow's steps.
    const whole = blocks.map((yaml) => (yaml.startsWith(" ") ? `id: a\nsteps:\n${yaml}` : yaml))
    for (const yaml of whole) expect(problems(/^id:/m.test(yaml) ? "workflow" : "config", yaml), yaml).toBe("")
  })

  it("accept the short forms that Rick reads", () => {
    expect(problems("workflow", "id: a\nsteps:\n  workspace:\n  developer: { after: workspace }")).toBe("")
    expect(problems("config", "fallback: codex\ngate: { ports: 5432 }")).toBe("")
  })

  it.each([
    ["config", "chekcs: { test: npm test }"],
    ["config", "gate: { port: 5432 }"],
    ["config", "steps: { reviewer: { modle: big } }"],
    ["config", "publish: pull"],
    ["config", "formats: { branch: '{tikcet}' }"],
    ["workflow", "id: a\nsteps: { developer: { afer: [workspace] } }"],
    ["workflow", "id: a\non_limit: stop\nsteps: {}"],
    ["workflow", "steps: {}"]
  ])("refuse a typo in %s: %s", (kind, yaml) => expect(problems(kind, yaml)).not.toBe(""))

  it("describe every key", () => {
    const keys = (node) =>
      typeof node === "object" ? [...Object.entries(node.properties ?? {}), ...Object.values(node).flatMap(keys)] : []
    expect(keys(schemas).length).toBeGreaterThan(70)
    expect(keys(schemas).flatMap(([name, { description }]) => (description ? [] : name))).toEqual([])
  })
})
