import { parse } from "jsonc-parser"
import { execSync } from "node:child_process"
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { AGENTS, findAgents, register, unregister } from "../../../src/programs/init/agents/register.ts"
import { runAs } from "../../support/runAs.ts"
import { fingerprint, git, makeRepo, scratch, writeFiles } from "../../support/scratch.ts"

const GEMINI = ".gemini/settings.json"
const CODEX = ".codex/config.toml"

const setUp = (committed = {}) => {
  const home = scratch()
  const root = makeRepo(scratch(), committed)
  return {
    home,
    root,
    add: (agent, { memoryOnly = false, ...options } = {}) =>
      runAs(home, register(agent, { root, memoryOnly }), options),
    remove: (agent) => runAs(home, unregister(agent, { root })),
    read: (file, directory = root) => readFileSync(join(directory, file), "utf8")
  }
}

const filesIn = (directory) =>
  Object.fromEntries(
    readdirSync(directory, { recursive: true })
      .filter((name) => !/^\.git\/(?!info)/.test(name) && statSync(join(directory, name)).isFile())
      .map((name) => [name, readFileSync(join(directory, name), "utf8")])
  )

it.each(AGENTS)("registers %s once, unseen by git, and leaves no trace when removed", async (agent) => {
  const { add, home, remove, root } = setUp()
  const all = () => ({ ...filesIn(home), ...filesIn(root) })
  const [before, checkout] = [all(), fingerprint(root)]
  expect((await add(agent))[0]).toContain("added to")
  expect(git(root, "status", "--porcelain")).toBe("")
  const registered = all()
  expect(Object.values(registered).join()).toContain("/opt/rick/dist/main.js")
  expect((await add(agent)).join()).not.toContain("added to")
  expect(all()).toEqual(registered)
  expect((await remove(agent))[0]).toContain("removed from")
  expect([all(), fingerprint(root)]).toEqual([before, checkout])
  expect(await remove(agent)).toEqual([])
})

it("names the project only for the agents that do not start a server in it", async () => {
  const { add, home, read, root } = setUp()
  await add("claude", { memoryOnly: true })
  await add("cursor")
  const server = ["/opt/rick/dist/main.js", "mcp"]
  expect(parse(read(".claude.json", home)).projects[root].mcpServers.rick.args).toEqual([...server, "--memory-only"])
  expect(parse(read(".cursor/mcp.json")).mcpServers.rick.args).toEqual([...server, "--project", root])
})

it("keeps a byte order mark", async () => {
  const { add, home, read, remove } = setUp()
  const theirs = '\uFEFF{\n  "theme": "dark"\n}\n'
  writeFiles(home, { ".claude.json": theirs })
  await add("claude")
  expect(read(".claude.json", home)).toMatch(/^\uFEFF\{[^]*"rick"/)
  await remove("claude")
  expect(read(".claude.json", home)).toMatch(/^\uFEFF\{\n {2}"theme"/)
})

const THEIRS = '{ "hooks": [{ "type": "command", "command": "lint" }] }'

it.each([
  ["comments", `// mine\n{\n  "hooks": {\n    "AfterTool": [\n      ${THEIRS} // why\n    ]\n  } // last\n}\n`],
  ["tabs and CRLF", `{\r\n\t"hooks": {\r\n\t\t"AfterTool": [${THEIRS}]\r\n\t}\r\n}`],
  ["trailing commas", `{\n    "hooks": { "AfterTool": [${THEIRS},], },\n}\n`],
  ["one line", `{"mcpServers":{"other":{"command":"x"}},"hooks":{"AfterTool":[${THEIRS}]}}`]
])("merges into settings with %s, and restores them exactly", async (_, text) => {
  const { add, read, remove, root } = setUp()
  writeFiles(root, { [GEMINI]: text })
  await add("gemini")
  const errors = []
  const settings = parse(read(GEMINI), errors, { allowTrailingComma: true })
  expect(errors).toEqual([])
  expect(settings.mcpServers.rick.command).toBe("node")
  expect(settings.hooks.AfterTool.map(({ hooks }) => hooks[0].command)).toEqual([
    "lint",
    "node /opt/rick/dist/hook.cjs gemini"
  ])
  await remove("gemini")
  expect(read(GEMINI)).toBe(text)
})

it("updates its entries after a move, and keeps what the user added to them", async () => {
  const { add, read, remove, root } = setUp()
  const mine = '# mine\nmodel = "m"\n'
  const after = '\n# theirs\n[mcp_servers.other]\ncommand = "x"\n'
  writeFiles(root, { [CODEX]: mine })
  for (const agent of ["codex", "gemini", "opencode"]) await add(agent, { packageDir: "/old" })
  writeFiles(root, {
    [CODEX]: `${read(CODEX)}\n[mcp_servers.rick.env]\nA = "1"\n${after}`,
    [GEMINI]: read(GEMINI).replace('"command": "node",', '$& "trust": true,')
  })
  for (const agent of ["codex", "gemini", "opencode"]) await add(agent)
  expect(Object.values(filesIn(root)).join()).not.toContain("/old")
  expect(read(CODEX)).toContain('args = ["/opt/rick/dist/main.js", "mcp"]\n\n[mcp_servers.rick.env]')
  expect(parse(read(GEMINI))).toMatchObject({ mcpServers: { rick: { trust: true } }, hooks: { AfterTool: [{}] } })
  await remove("codex")
  expect(read(CODEX)).toBe(mine + after)
})

it("quotes the hook's path for the shell", async () => {
  const { add, home, read } = setUp()
  const packageDir = writeFiles(join(home, `it's a $place`), { "dist/hook.cjs": "console.log(process.argv[2])" })
  await add("claude", { packageDir })
  const { command } = parse(read(".claude/settings.local.json")).hooks.Stop[0].hooks[0]
  expect(execSync(command, { encoding: "utf8" })).toBe("claude\n")
})

it("uses the user's own file where the project's is committed", async () => {
  const { add, home, read, remove, root } = setUp({ [GEMINI]: "{}", ".opencode/opencode.json": "{}" })
  expect((await add("gemini"))[0]).toContain("the project's own file is committed")
  expect((await add("opencode"))[0]).toContain(".opencode/opencode.jsonc")
  expect(git(root, "status", "--porcelain")).toBe("")
  expect(parse(read(GEMINI, home)).hooks.SessionStart).toHaveLength(1)
  expect((await remove("gemini"))[0]).toContain("any other project")
})

it("registers in the user's other worktrees too, but not in those of runs", async () => {
  const { add, home, remove, root } = setUp()
  const [side, run] = [join(home, "side"), join(home, "state/run")]
  for (const worktree of [side, run]) git(root, "worktree", "add", worktree)
  const holders = () => [root, side, run].filter((checkout) => existsSync(join(checkout, GEMINI)))
  await add("gemini")
  expect([holders(), git(side, "status", "--porcelain")]).toEqual([[root, side], ""])
  await remove("gemini")
  expect(holders()).toEqual([])
})

it("says so when its entries have been committed since", async () => {
  const { add, remove, root } = setUp()
  await add("gemini")
  git(root, "add", "--force", GEMINI)
  expect(await remove("gemini")).toEqual([expect.stringContaining("take Rick's entries out of it yourself")])
})

it.each([
  ["claude", ".claude/settings.local.json", '{\n"hooks": oops }', "line 2"],
  ["claude", ".claude/settings.local.json", '{"hooks": {"Stop": "x"}}', '"hooks.Stop" is not a list'],
  ["gemini", GEMINI, "[]", "JSON object"],
  ["gemini", GEMINI, Buffer.from('{"a": "\xe9"}', "latin1"), "not UTF-8"],
  ["gemini", GEMINI, '{"mcpServers": {"rick": {"command": "other"}}}', "another MCP server"],
  ["gemini", GEMINI, "{\n“a”: 1}", "line 2"],
  ["gemini", GEMINI, "[".repeat(50_000), "cannot be read"],
  ["codex", CODEX, "model = ", "line 1"],
  ["codex", CODEX, 'mcp_servers = { a = { command = "x" } }', "as tables"]
])("refuses %s's %s by name, and changes nothing (%#)", async (agent, file, text, problem) => {
  const { add, home, root } = setUp()
  writeFiles(root, { [file]: text })
  const before = filesIn(root)
  const error = await add(agent).catch((error) => error)
  expect(error._tag).toBe("Refused")
  expect(error.message).toContain(join(root, file))
  expect(error.message).toContain(problem)
  expect([filesIn(root), filesIn(home)]).toEqual([before, {}])
})

it("writes through a link, and keeps the file's mode", async () => {
  const { add, home, read } = setUp()
  writeFiles(home, { "dotfiles/claude.json": '{"theme": "dark"}' })
  symlinkSync("dotfiles/claude.json", join(home, ".claude.json"))
  const { mode } = statSync(join(home, ".claude.json"))
  await add("claude")
  expect(lstatSync(join(home, ".claude.json")).isSymbolicLink()).toBe(true)
  expect(statSync(join(home, ".claude.json")).mode).toBe(mode)
  expect(read("dotfiles/claude.json", home)).toContain('"rick"')
})

it("works outside git, and leaves Claude Desktop's entry to the project that took it last", async () => {
  const { add, home, remove } = setUp()
  const root = scratch()
  await add("claude-desktop")
  for (const agent of ["claude-desktop", "codex"]) await runAs(home, register(agent, { root, memoryOnly: true }))
  expect(existsSync(join(root, ".codex/hooks.json"))).toBe(true)
  expect(await remove("claude-desktop")).toEqual([])
})

it("finds agents by their program or their settings", async () => {
  const home = writeFiles(scratch(), { "bin/codex": "#!/bin/sh\n" })
  mkdirSync(join(home, ".cursor"))
  expect(await runAs(home, findAgents, { variables: { PATH: join(home, "bin") } })).toEqual(["codex", "cursor"])
})
