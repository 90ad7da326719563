import { Effect } from "effect"
import { readdirSync, rmSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { scan } from "../../../src/programs/memory/scan/scan.ts"
import { checkoutServices, commit } from "../../support/checkouts.ts"
import { fingerprint, git, makeRepo, scratch, writeFiles } from "../../support/scratch.ts"

const run = (root, variables) => Effect.runPromise(Effect.provide(scan(root), checkoutServices(variables)))
const summaries = ({ drafts }, kind) => drafts.filter((draft) => draft.kind === kind).map(({ summary }) => summary)

const SHOP = {
  "README.md": `<p align="center"><img src="logo.png"></p>\n\n# Shop\n\n[![CI](https://example.invalid/b.svg)](https://example.invalid)\n\nShop sells **tea** over a small [HTTP](https://example.invalid) API.\n\n## Deploying\n\nDeploys go out from the release branch every weekday morning.\n`,
  "package.json": JSON.stringify({
    name: "shop",
    scripts: { dev: "vite", test: "vitest" },
    dependencies: { ms: "1", fastify: "5" },
    devDependencies: { vitest: "5" }
  }),
  "pnpm-lock.yaml": "",
  "AGENTS.md": "# Notes\n\nPrices are in cents. Never store a price as a float.\n",
  "src/main.ts": "start()\n// FIXME: the cart is lost on restart,\n// because it is only in memory.\n"
}

it("tells a newcomer what the project is, how to run it and where things are", async () => {
  const repo = makeRepo(scratch(), SHOP)
  const untouched = fingerprint(repo)
  const result = await run(repo)
  expect(summaries(result, "overview")).toEqual([
    "Shop sells tea over a small HTTP API.",
    "Commands: setup `pnpm install --frozen-lockfile`; test `pnpm run test`. Package scripts: dev.",
    "Layout, with file counts: src/ (1). Entry points: src/main.ts.",
    "Languages: TypeScript. Dependencies: fastify, ms. Tools: vitest.",
    "Rules for contributors: AGENTS.md."
  ])
  expect(result.drafts).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ kind: "decision", summary: "Never store a price as a float.", ref: "AGENTS.md:3" }),
      expect.objectContaining({ kind: "doc", summary: expect.stringMatching(/^Deploying: /), ref: "README.md:9" }),
      expect.objectContaining({
        kind: "todo",
        summary: "FIXME: the cart is lost on restart, because it is only in memory.",
        ref: "src/main.ts:2"
      })
    ])
  )
  expect(result).toMatchObject({ files: 4, commits: 1 })
  expect(fingerprint(repo)).toEqual(untouched)
})

it("gives the same drafts again, in a clone too, and keeps a TODO's key when its line moves", async () => {
  const repo = makeRepo(scratch(), SHOP)
  const first = await run(repo)
  const clone = scratch()
  git(clone, "clone", repo, ".")
  expect(await run(clone)).toEqual(first)

  writeFiles(repo, { "src/main.ts": `\n\n${SHOP["src/main.ts"]}` })
  const second = await run(repo)
  expect(second.drafts.map(({ key }) => key)).toEqual(first.drafts.map(({ key }) => key))
  expect(new Set(first.drafts.map(({ key }) => key)).size).toBe(first.drafts.length)
  expect(second.drafts.find(({ kind }) => kind === "todo").ref).toBe("src/main.ts:4")
})

it("reads decisions, reverts and fixes from git's history", async () => {
  const repo = makeRepo(scratch(), SHOP)
  commit(repo, "Switch from REST to GraphQL", { "src/api.ts": "graphql" })
  git(repo, "revert", "--no-commit", "HEAD")
  commit(repo, `Revert "Switch from REST to GraphQL"\n\nThe mobile app cannot cache it.`)
  const chosen = commit(repo, "Migrate to Postgres\n\nSQLite locks under load.\n\nRefs: 12", { "src/db.ts": "pg" })
  commit(repo, "Fix rounding of the total", { "src/é t.ts": "round", ".env": "A=1" })
  const result = await run(repo)
  expect(summaries(result, "decision")).toEqual([
    "Never store a price as a float.",
    expect.stringMatching(/^Migrate to Postgres \([\d-]+\)\. SQLite locks under load\.$/)
  ])
  expect(result.drafts.find(({ commit }) => commit === chosen).ref).toBe(chosen.slice(0, 8))
  expect(summaries(result, "learning")).toEqual([
    expect.stringMatching(/^Tried and reverted: "Switch from REST to GraphQL" .* The mobile app cannot cache it\.$/)
  ])
  expect(result.drafts.filter(({ kind }) => kind === "commit")).toMatchObject([
    { summary: "Fix rounding of the total", intent: "bugfix", files: ["src/é t.ts"] }
  ])
})

it.each([
  ["a plain directory", () => {}],
  ["a repository with no commits", (root) => git(root, "init")]
])("reads only what it may in %s", async (_, prepare) => {
  const note = (word) => `// TODO: this one is ${word}\n`
  const outside = writeFiles(scratch(), { "a.ts": note("outside") })
  const root = writeFiles(scratch(), {
    ".gitignore": "out/\n",
    "src/.gitignore": "*.gen.ts\n",
    "src/kept.ts": note("kept"),
    "src/a.gen.ts": note("ignored"),
    "src/binary.ts": `${note("binary")}\0`,
    "src/huge.ts": note("huge") + "x\n".repeat(30_000),
    "out/a.ts": note("built"),
    "node_modules/a/index.js": note("installed"),
    ".simple-rick/a.ts": note("memory"),
    ".env.sh": note("secret")
  })
  symlinkSync(join(outside, "a.ts"), join(root, "src/link.ts"))
  symlinkSync(outside, join(root, "linked"))
  prepare(root)
  const entries = readdirSync(root)
  const result = await run(root)
  expect(summaries(result, "todo")).toEqual(["TODO: this one is kept"])
  expect(result).toMatchObject({ files: 1, commits: 0 })
  expect(readdirSync(root)).toEqual(entries)
})

it("leaves out a tracked file that was deleted", async () => {
  const repo = makeRepo(scratch(), SHOP)
  rmSync(join(repo, "AGENTS.md"))
  expect(JSON.stringify(await run(repo))).not.toContain("AGENTS.md")
})

it("spends a small budget on the most telling files", async () => {
  const root = writeFiles(scratch(), SHOP)
  const few = await run(root, { SIMPLE_RICK_MAX_FILES: "2" })
  expect(few.files).toBe(2)
  expect(summaries(few, "overview").join("\n")).toMatch(/sells tea[^]*pnpm run test/)
  expect(summaries(await run(root, { SIMPLE_RICK_MAX_FILE_SIZE: "60" }), "todo")).toEqual([])
})

it("finds nothing in an empty directory", async () => {
  expect(await run(scratch())).toEqual({ drafts: [], files: 0, commits: 0 })
})

it("refuses a bad limit, a missing directory and a broken repository", async () => {
  await expect(run(scratch(), { SIMPLE_RICK_MAX_FILES: "many" })).rejects.toThrow(/SIMPLE_RICK_MAX_FILES is "many"/)
  await expect(run(join(scratch(), "gone"))).rejects.toThrow(/gone is not a readable directory/)
  await expect(run(writeFiles(scratch(), { ".git": "gitdir: gone" }))).rejects.toThrow(/Cannot scan: git rev-parse/)
})
