import { Result } from "effect"
import { expect, it } from "vitest"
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
  ["backend: a\nbackend: b\n", /^config.yaml:2: Map keys must be unique/],
  ["backend: *missing", /^config.yaml:1: Unresolved alias/],
  ["```yaml\nbackend: x\n```", /:1: This is a Markdown fence/],
  ['width: "3"', /width: Expected a number, without quotes/],
  ["backend = claude", /Expected lines of the form/]
])("refuses %j", (text, message) => expect(read(text)).toMatch(message))

it("lets the project override the user key by key, and replace the checks whole", () => {
  const user = read("backend: a\nchecks: { lint: x }\ngate: { env: [A] }\ntimeouts: { idle: 1s }")
  expect(mergeSettings("", user, read("checks: { test: y }\ngate: { serial: true }"))).toMatchObject({
    backend: "a",
    gate: { env: ["A"], serial: true },
    timeouts: { idle: 1000, step: 1_800_000 }
  })
  expect(mergeSettings("", user, read("checks: { test: y }")).checks).toEqual({ test: "y" })
})
