import { Result, Schema } from "effect"
import { expect, it } from "vitest"
import { amountOf, LIMITS } from "../../../src/domain/limits.ts"
import { mergeSettings, SettingsFile } from "../../../src/domain/settings/settings.ts"
import { decodeYaml } from "../../../src/domain/settings/yaml.ts"

const read = (text) =>
  Result.match(decodeYaml(SettingsFile, "config.yaml", text), {
    onSuccess: ({ value }) => value,
    onFailure: ({ message }) => message
  })

it.each([
  ["", {}],
  ["setup:\u00A0npm\u00A0ci", { setup: "npm ci" }],
  ["# nothing yet\n", {}],
  ["\uFEFFbackend: x\r\nallow: npx vitest\r\n", { backend: "x", allow: ["npx vitest"] }],
  ["---\ngate:\n  # ports: [1]\nsetup:\n", {}],
  [
    "timeouts: { step: 1.5h, idle: 90 seconds, check: 10M }",
    { timeouts: { step: 5_400_000, idle: 90_000, check: 600_000 } }
  ],
  ["timeouts: { step: 1h30m, idle: 5 mins }", { timeouts: { step: 5_400_000, idle: 300_000 } }],
  ["\u200Bbackend:\tx\t# mine", { backend: "x" }],
  ["setup: 'echo “a”'\ncopy: a b\nfallback: ['a, b']", { setup: "echo “a”", copy: ["a b"], fallback: ["a, b"] }],
  ["timeouts: { step: 250ms }", { timeouts: { step: 250 } }]
])("reads %j", (text, expected) => expect(read(text)).toEqual(expected))

it.each([
  ["backend: x\nchekcs: {}\n", /^config.yaml:2: Unknown key "chekcs". The nearest is "checks"/],
  ["gate:\n  env: []\n  port: [1]\n", /^config.yaml:3: Unknown key "gate.port". The nearest is "ports"/],
  ["Backend: x\n", /The nearest is "backend"/],
  ["gate:\n  ports:\n    - 1\n    - 99999\n", /^config.yaml:4: gate.ports.1: /],
  ["\ntimeouts: { step: 30 }", /^config.yaml:2: timeouts.step: Expected a duration such as/],
  ["timeouts: { step: 0s }", /Expected a duration/],
  ["checks: npm test", /checks: Expected names with their commands/],
  ["backends:\n  mine:\n    command: node agent.mjs", /:3: backends.mine.command: Expected a list/],
  ["sandbox: docker", /:1: sandbox: Expected "auto" \| "container" \| "vm" \| "host"/],
  ["gate: { memory: 512 }", /gate.memory: Expected a size such as 512M or 4G/],
  ["container: { image: --privileged }", /container.image: Expected the name of an image/],
  ["gate:\n\tports: [1]\n", /^config.yaml:2: Tabs are not allowed/],
  ["backend: a\nbackend: b\n", /^config.yaml:2: The key "backend" appears twice/],
  ["backend: *missing", /^config.yaml:1: YAML reads a leading \* as an alias/],
  ["```yaml\nbackend: x\n```", /:1: This is a Markdown fence/],
  ['width: "3"', /width: Expected a number, without quotes/],
  ["checks: { test:npm test }", /:1: An entry in { } has no value/],
  ["\nbudget: { usd: 2,5 }", /:2: An entry in { } has no value/],
  ["checks:\n  test: # npm test", /:2: checks.test: Expected a command/],
  ["checks:\n  clean: ! grep TODO a.ts", /:2: YAML reads a leading ! as a tag/],
  ["checks:\n  test: echo a: b", /:2: This reads as a key inside a value/],
  ["checks:\n  test: “npm test”", /:2: This has curly quotes/],
  ["copy: .env, .env.test", /:1: copy: Expected one entry, or a list in brackets/],
  ["copy:\n  – a\n  – b", /:1: copy: Expected one entry/],
  ["gate: { env: [$DATABASE_URL] }", /gate.env.0: Expected names of variables/],
  ["gate: { serial: yes }", /gate.serial: Expected true or false/],
  ["backend: a\n---\n", /:2: A second document starts here/],
  ["gate: &a { read: *a }", /The alias \*a is inside its own anchor/],
  ["backend = claude", /Expected lines of the form/]
])("refuses %j", (text, message) => expect(read(text)).toMatch(message))

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth)
const aliases = (count) => `[&a x${", *a".repeat(count)}]`
/** A list, and a thousand values for each entry. */
const repeated = (count) => `[&a [${"x,".repeat(999)}]${", *a".repeat(498)}${", x".repeat(count - 499_001)}]`

it.each([
  ["yamlDepth", nested],
  ["yamlDepth", (depth) => `[&a ${nested(depth - 2)}, [*a]]`],
  ["yamlAliases", aliases],
  ["yamlValues", repeated]
])("reads up to the limit %s", (name, make) => {
  const limit = LIMITS[name]
  expect(decodeYaml(Schema.Unknown, "", make(limit.most))._tag).toBe("Success")
  expect(read(make(limit.most + 1))).toContain(`over the limit of ${amountOf(limit)}`)
})

it("lets the project override the user key by key, and replace the checks whole", () => {
  const user = read("backend: a\nchecks: { lint: x }\ngate: { env: [A] }\ntimeouts: { idle: 1s }")
  expect(mergeSettings("", user, read("checks: { test: y }\ngate: { serial: true }"))).toMatchObject({
    backend: "a",
    gate: { env: ["A"], serial: true },
    timeouts: { idle: 1000, step: 1_800_000 }
  })
  expect(mergeSettings("", user, read("checks: { test: y }")).checks).toEqual({ test: "y" })
})
