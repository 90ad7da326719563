// Ways in which a memory could mislead, leak or lose what it is told.
import { cpSync, existsSync, rmSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { toTurn } from "../../../src/domain/capture/activity.ts"
import { cleanTurn } from "../../../src/domain/capture/clean.ts"
import { fromToolCall } from "../../../src/domain/capture/toolCall.ts"
import { FAKE_KEYS, fakeProvider } from "../../support/fakeProviders.ts"
import { edited, failed, onDisk, openMemory, prompt, ran } from "../../support/memory.ts"
import { makeRepo, writeFiles } from "../../support/scratch.ts"

const shell = (command, output, input) =>
  fromToolCall({ tool: "Bash", key: "k", failed: false, input: { command, ...input }, output })
const FAILS = failed("npm test", "TypeError: broken")

it("uses no provider that came with a copied memory", async () => {
  const fake = await fakeProvider("openai")
  const memory = await openMemory({ variables: FAKE_KEYS })
  await memory.init({ provider: "openai", url: fake.url })
  const project = join(memory.root, "clone")
  cpSync(memory.project, project, { recursive: true, preserveTimestamps: true })
  await memory.decide("Use tabs", { project })
  await memory.drain({ project })
  expect([fake.requests, (await memory.status({ project })).provider, (await memory.status()).provider.name]).toEqual([
    [],
    { name: "local" },
    "openai"
  ])
})

it("writes to the new database when the memory is replaced under it", async () => {
  const memory = await openMemory()
  rmSync(join(memory.project, ".simple-rick"), { recursive: true })
  await memory.decide("Use walruses")
  expect(onDisk(memory.project)).toContain("walruses")
})

it("creates no memory for a call that it refuses", async () => {
  const memory = await openMemory()
  const project = makeRepo(join(memory.root, "other"), { "junk.txt": "words" })
  await expect(memory.decide("x", { project, rationale: " " })).rejects.toThrow(/no memory/)
  await expect(memory.import({ project, file: join(project, "junk.txt") })).rejects.toThrow(/holds no JSON/)
  expect(existsSync(join(project, ".simple-rick"))).toBe(false)
})

it("reads a piped or background command by what it can know", () => {
  const calls = [
    shell("npm test | tail", "1 failed"),
    shell("npm test | tail", "9 passed"),
    shell("npm test | grep x", ""),
    shell("npm test", "", { run_in_background: true })
  ]
  expect(calls.map((call) => call.failed)).toEqual([true, false, undefined, undefined])
  expect(cleanTurn({ ...shell("printenv DB_PASSWORD", "plainwords"), session: "s" }).text).toBe("[REDACTED]")
  const setting = { agent: "claude", conversation: "c", at: 1, fileOf: (path) => path.slice("/p/".length) || "." }
  expect(
    ["cd /p && make", 'cd "/p/a b" && make'].map((command) => toTurn(shell(command, ""), setting).command)
  ).toEqual(["cd . && make", 'cd "a b" && make'])
})

it.each([
  ["on another branch", "codex:2", [edited("b.js"), { ...ran("npm test"), branch: "other" }]],
  ["in another directory", "claude:1", [edited("b.js"), ran("cd web && npm test")]],
  ["after a stash", "claude:1", [ran("git stash"), ran("npm test"), ran("git stash pop")]],
  ["of unknown outcome", "claude:1", [edited("b.js"), { ...ran("npm test"), failed: undefined }]]
])("takes no pass %s for a fix", async (_name, session, turns) => {
  const memory = await openMemory()
  memory.hear("claude:1", FAILS)
  memory.hear(session, ...turns)
  expect(await memory.briefing()).toMatch(/## Open issues\n- `npm test` fails(?![^]*Learnings)/)
})

it("briefs no slip, no part of tests that have passed, and no failure from before the last pass", async () => {
  const memory = await openMemory()
  memory.hear(
    "claude:1",
    failed("pyhton x.py", "Exit code 127"),
    failed("git commit", "nothing"),
    failed("npm test -- a.js", "Error"),
    ran("npm test")
  )
  await memory.status()
  memory.hear("claude:0", { ...FAILS, at: Date.now() - 3 * 86_400_000 })
  expect(await memory.briefing()).not.toContain("Open issues")
})

it("forgets a learning with any episode that it quotes, a session by the agent's own id, and the description", async () => {
  const memory = await openMemory()
  await memory.init({ description: "About narwhals" })
  memory.hear("claude:1", FAILS, prompt("Mend it"), edited("a.js", "+zebracorp"), prompt("Try again"), ran("npm test"))
  await memory.forget({ ids: [(await memory.search("mend"))[0].id] })
  await memory.forget({ text: "narwhal" })
  expect(onDisk(memory.project)).not.toMatch(/zebracorp|narwhal/)
  expect((await memory.forget({ session: "1" })).turns).toBe(3)
})

it("keeps a reversed decision reversed, through a new scan, an import, and a change of mind", async () => {
  const rules = (heading) => ({ "AGENTS.md": `# ${heading}\n\n- Always use yarn to install the packages.\n` })
  const [memory, other] = [await openMemory({ files: rules("Rules") }), await openMemory()]
  await other.importLines(...(await memory.export()))
  await memory.decide("Use pnpm", { supersedes: "use yarn" })
  await other.importLines(...(await memory.export()))
  writeFiles(memory.project, rules("House rules"))
  await memory.init({})
  for (const each of [memory, other]) expect(await each.briefing()).toMatch(/^(?![^]*yarn)[^]*Use pnpm/)

  await memory.decide("Use bun", { supersedes: "use pnpm" })
  await memory.decide("Use pnpm")
  expect(await memory.briefing()).toMatch(/^(?![^]*Use bun)[^]*Use pnpm/)
})

it("takes a time out of range for a malformed line", async () => {
  const memory = await openMemory()
  const turn =
    '{"rick":1,"type":"turn","id":"t","session":"s","source":"x","kind":"prompt","text":"x","at":1798890174152000000}'
  expect([(await memory.importLines(turn)).malformed.length, (await memory.status()).turns]).toEqual([1, 0])
})
