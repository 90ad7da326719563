import { expect, it } from "vitest"
import { detect } from "../../../src/domain/workspace/detect.ts"

const detectIn = (files) => detect({ files: Object.keys(files), texts: new Map(Object.entries(files)) })
const manifest = (scripts, more) => JSON.stringify({ scripts, ...more })

it.each([
  [
    "npm",
    { "package.json": manifest({ test: "x", lint: "y" }), "package-lock.json": "" },
    "npm ci",
    ["npm run lint", "npm test"]
  ],
  ["npm's placeholder test", { "package.json": manifest({ test: 'echo "Error: no test specified"' }) }, undefined, []],
  [
    "Yarn",
    { "package.json": manifest({ test: "x" }), "yarn.lock": "" },
    "yarn install --frozen-lockfile",
    ["yarn run test"]
  ],
  [
    "a pnpm workspace",
    {
      "package.json": "{}",
      "pnpm-workspace.yaml": "",
      "pnpm-lock.yaml": "",
      "a/package.json": manifest({ test: "x" })
    },
    "pnpm install --frozen-lockfile",
    ["pnpm -r --if-present run test"]
  ],
  [
    "unittest",
    { "tests/test_a.py": "import unittest" },
    undefined,
    [expect.stringContaining("unittest discover -s tests")]
  ],
  [
    "plain test functions",
    { "test_a.py": "def test_a(): pass" },
    expect.stringContaining("pytest"),
    [".venv/bin/python -m pytest"]
  ],
  ["Go", { "go.mod": "" }, "go mod download", ["go vet ./...", "go test ./..."]],
  ["Make", { Makefile: "lint := x\ncheck: all\n\ttrue\n" }, undefined, ["make check"]],
  [
    "Rust beside Node",
    { "Cargo.toml": "", "package.json": manifest({ test: "x" }) },
    "cargo fetch",
    ["npm test", "cargo test --workspace --offline"]
  ]
])("detects %s", (_name, files, setup, checks) => {
  const found = detectIn(files)
  expect([found.setup, Object.values(found.checks)]).toEqual([setup, checks])
})
