import { describe, expect, it } from "vitest"
import { describeEdit } from "../../../src/domain/memory/scan/changes.ts"
import { findings } from "../../../src/domain/memory/scan/findings.ts"

/** Commits are given oldest first, as `[subject, body, files]`. */
const found = (kind, texts, log = []) => {
  const commits = log.map(([subject, body = "", files = []], index) => ({
    hash: String(index).padStart(8, "0").padEnd(40, "a"),
    at: index * 1000,
    subject,
    body,
    files
  }))
  const tree = { files: Object.keys(texts), texts: new Map(Object.entries(texts)), dateOf: () => 5 }
  return findings(tree, commits.toReversed()).filter((finding) => finding.kind === kind)
}
const said = (...args) => found(...args).map(({ summary }) => summary.replace(" (1970-01-01)", ""))
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))

describe("the overview", () => {
  it.each([
    [
      "pyproject.toml",
      `[project]\nname = "inn"\ndescription = "Books rooms."\nrequires-python = ">=3.11"\ndependencies = ["httpx>=1", "Django[argon2]"]\n[tool.ruff]\n`,
      ["inn: Books rooms.", "Runtime: Python >=3.11. Dependencies: django, httpx. Tools: ruff."]
    ],
    [
      "Cargo.toml",
      `[package]\nname = "inn"\ndescription.workspace = true\n[dependencies]\nserde = "1"\ntokio = { version = "1" }\n`,
      ["Dependencies: tokio, serde."]
    ],
    [
      "go.mod",
      "module example.invalid/inn\n\ngo 1.22\n\nrequire (\n\texample.invalid/a/pgx/v5 v5.1.0\n\texample.invalid/b/text v0.1.0 // indirect\n)\n",
      ["Runtime: Go 1.22. Dependencies: pgx."]
    ],
    [
      "README.rst",
      "===\nInn\n===\n\n.. image:: a.svg\n   :alt: A badge for the build of it\n\nBooks rooms for `small hotels <https://example.invalid>`_.\n",
      ["Inn: Books rooms for small hotels."]
    ]
  ])("reads %s", (path, text, expected) => {
    expect(said("overview", { [path]: text })).toEqual(expect.arrayContaining(expected))
  })

  it("survives a malformed manifest", () => {
    expect(said("overview", { "package.json": "{", "main.js": "" })).toEqual([
      "Entry points: main.js.",
      "Languages: JavaScript."
    ])
  })

  it("names the commit convention and where work goes on", () => {
    const log = times(6, (n) => [`feat(${n % 2 ? "cart" : "pay"}): add a way to pay, ${n}`, "", ["src/pay/a.ts"]])
    const text = said("overview", { "src/pay/a.ts": "" }, log).join("\n")
    expect(text).toMatch(/follow Conventional Commits.*Usual scopes: cart, pay\./)
    expect(text).toContain("mostly in src/pay/ (6)")
  })
})

describe("decisions", () => {
  it("gives each record its status", () => {
    const records = found("decision", {
      "docs/adr/0001.md":
        "# Use MySQL\n\nDate: 2020-02-03\n\n## Status\n\nSuperseded by [2](0002.md)\n\n## Decision\n\nWe use MySQL.",
      "docs/adr/0002.md":
        "# Use Postgres\n\n## Status\n\nAccepted\n\nSupersedes 1\n\n## Context\n\nLocks.\n\n## Decision\n\nWe use Postgres.",
      "docs/adr/0003.md": `---\nstatus: "proposed"\n---\n# Add a queue\n\n## Decision Outcome\n\nChosen option: NATS.`,
      "docs/adr/template.md": "# Title"
    })
    expect(records).toMatchObject([
      { state: "superseded", summary: "Use MySQL (Superseded by 2): We use MySQL.", at: Date.parse("2020-02-03") },
      { state: "active", summary: "Use Postgres (Accepted Supersedes 1): We use Postgres.", weight: 0.9 },
      { state: "active", summary: "Add a queue (proposed): Chosen option: NATS.", weight: 0.4 }
    ])
  })

  it("keeps rules with what gives them their meaning, and drops pleasantries and code", () => {
    const guide =
      "## Never\n\n- Use default exports\n\n## Style\n\n- Tabs for indentation\n\n```\nAlways in a fence.\n```\n"
    expect(
      said("decision", {
        "AGENTS.md": guide,
        "CLAUDE.md": guide,
        "web/AGENTS.md": "Do not import from the server.",
        "CONTRIBUTING.md": "Don't hesitate to ask.\n\n## Releases\n\nTags must be signed.\n\nYou must run this:\n"
      })
    ).toEqual([
      "Never: Use default exports",
      "Releases: Tags must be signed.",
      "Tabs for indentation",
      "In web/: Do not import from the server."
    ])
  })

  it.each([
    ["build: switch from webpack to Vite", true],
    ["Drop support for Node 16", true],
    ["feat(api)!: require a token everywhere", true],
    ["Replace moment with date-fns", true, ["package.json"]],
    ["Replace a loop with map", false, ["src/a.ts"]],
    ["Switch from eslint 8.1 to 8.2", false],
    ["Migrate to v2.3.1", false],
    ["chore(deps): replace left-pad with 1.3.0", false, ["package.json"]],
    ["Fix the switch to dark mode", false],
    ["Move to test directory", false]
  ])("%s: %s", (subject, isDecision, files) => {
    expect(said("decision", {}, [[subject, "", files]])).toEqual(isDecision ? [`${subject}.`] : [])
  })

  it("restores a decision whose revert was reverted", () => {
    const log = [["Switch to Vite"], [`Revert "Switch to Vite"`, "This reverts commit 00000000aaaa."]]
    expect(said("decision", {}, log)).toEqual([])
    expect(said("learning", {}, log)).toEqual([`Tried and reverted: "Switch to Vite".`])
    const again = [...log, [`Reapply "Switch to Vite"`, "This reverts commit 00000001aaaa."]]
    expect(said("decision", {}, again)).toEqual(["Switch to Vite."])
    expect(said("learning", {}, again)).toEqual([])
  })
})

describe("learnings", () => {
  const paths = ["schema.sql", "model.ts", "model.test.ts", "view.ts", "CHANGELOG.md", "yarn.lock"]
  const texts = Object.fromEntries(paths.map((path) => [path, ""]))

  it("pairs files that change together, but not through tests, bookkeeping or bulk commits", () => {
    const log = [
      ...times(5, () => ["Add a column", "", paths.filter((path) => path !== "view.ts")]),
      ...times(20, () => ["Rename it all", "", ["view.ts", "model.ts", ...times(30, String)]])
    ]
    expect(said("learning", texts, log)).toEqual([
      "When schema.sql changes, model.ts usually does too (5 of its 5 commits)."
    ])
  })

  it("counts fixes of files that still exist, and not typos", () => {
    const log = [
      ...times(3, () => ["Fix a crash", "", ["view.ts", "gone.ts"]]),
      ...times(3, () => ["Fix a typo", "", ["model.ts"]])
    ]
    expect(said("learning", texts, log)).toEqual(["Files fixed most often: view.ts (3 fixes)."])
  })
})

it("takes TODOs from comments only", () => {
  const source = `run() # HACK(ops): retry hides a race\nsay("a # TODO: inside a string")\nTODO = "a constant of that name"\n# TODO: fix\n`
  expect(said("todo", { "a.py": source })).toEqual(["HACK: retry hides a race"])
})

it("keeps a long manual from crowding out other docs", () => {
  const section = (n) => `## Part ${n}\n\nThis part explains one more thing at some length.\n`
  const docs = found("doc", { "docs/long.md": times(500, section).join("\n"), "docs/short.md": section("x") })
  expect(docs).toHaveLength(200)
  expect(docs.map(({ ref }) => ref)).toContain("docs/short.md:1")
})

it("keeps a diff short, and sees no change in line ends", () => {
  expect(describeEdit("a", "x\ny", "x\r\ny\r\n")).toBeUndefined()
  const text = describeEdit("a", undefined, `${"x".repeat(900)}\n${"line\n".repeat(5000)}`)
  expect(text).toMatch(/^Created a\n@@.*\n\+\[a line of 900 characters\]\n\+line\n[^]*more lines …\]$/)
  expect(text.length).toBeLessThan(4100)
})
