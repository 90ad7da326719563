import { chmodSync, closeSync, openSync, readdirSync, readFileSync, statSync, writeFileSync, writeSync } from "node:fs"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { expect, it } from "vitest"
import { fakeProvider } from "../support/fakeProviders.ts"
import { makeRepo, packageDir, writeFiles } from "../support/scratch.ts"
import { newUser } from "../support/user.ts"
import { SYSTEM_PATH } from "./support/programs.ts"

const SECRET = "s3cret-0123456789"

const patient = () => {
  const user = newUser()
  const bin = writeFiles(join(user.root, "bin"), {
    claude: '#!/bin/sh\necho "$*" >> "$0.calls"; echo "2.1.7 (Claude Code)"\n',
    gh: "#!/bin/sh\nexit 1\n",
    node: `#!/bin/sh\nexec "${process.execPath}" "$@"\n`
  })
  Object.assign(user.env, { PATH: `${bin}:${SYSTEM_PATH}`, RICK_CLAUDE_BIN: join(bin, "claude") })
  const repo = makeRepo(join(user.root, "café project"), { "a.txt": "" })
  const rick = (args, env = {}) => user.rick(args, { cwd: repo, env })
  const doctor = async (env = {}) => {
    const { code, json, stderr, stdout } = await rick(["doctor", "--json"], env)
    expect(stdout + stderr).not.toContain(SECRET)
    const { checks, ok } = json()
    expect(code).toBe(ok ? 0 : 1)
    const having = (wanted) =>
      Object.fromEntries(
        checks.filter(({ status }) => status === wanted).map(({ detail, fix, name }) => [name, `${detail} => ${fix}`])
      )
    return { ok: having("ok"), warning: having("warning"), failed: having("failed") }
  }
  return { ...user, bin, repo, rick, doctor }
}

const snapshot = (root) =>
  readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((name) => !name.startsWith("bin"))
    .map((name) => [name, statSync(join(root, name)).isFile() && statSync(join(root, name)).mtimeMs])

const like = (pattern) => expect.stringMatching(pattern)

it("passes a new user with one agent, starts it only for its version, and leaves nothing behind", async () => {
  const user = patient()
  const before = snapshot(user.root)
  const { code, stdout } = await user.rick(["doctor"])

  expect(stdout).toMatch(/! claude +2\.1\.7 .*has no login.*\n +Fix: Run `claude` and use \/login/)
  expect(stdout).toMatch(/✓ sandbox.*\n✓ confinement/)
  expect(stdout).toMatch(/· jira +Not set up/)
  expect(stdout).toContain("0 failures, 1 warning.")
  expect(code).toBe(0)
  expect(readFileSync(join(user.bin, "claude.calls"), "utf8")).toBe("--version\n")
  expect(snapshot(user.root)).toEqual(before)
})

it("only warns of a missing agent or sandbox until runs are wanted", async () => {
  const user = patient()
  writeFiles(user.bin, { bwrap: "#!/bin/sh\nexit 1\n" })
  const bare = await user.doctor({ RICK_CLAUDE_BIN: "/none" })
  expect(bare.failed).toEqual({})
  expect(bare.warning).toMatchObject({ agents: like(/No agent CLI/), sandbox: like(/Memory does not need it/) })

  expect((await user.doctor()).failed).toHaveProperty("sandbox")
  await user.rick(["init", "--memory-only", "--agent", "claude"])
  expect((await user.doctor()).failed).toEqual({})
})

it("passes a project in use, then names each thing that breaks, with its fix", async () => {
  const user = patient()
  const keys = {
    OPENAI_API_KEY: SECRET,
    ANTHROPIC_API_KEY: SECRET,
    OPENAI_BASE_URL: (await fakeProvider("openai")).url
  }
  const agents = ["claude", "codex", "opencode"].flatMap((agent) => ["--agent", agent])
  await user.rick(["init", "--memory-only", "--provider", "openai", ...agents], keys)
  await user.rick(["status"])

  const well = await user.doctor({ ...keys, JIRA_URL: "jira.example.invalid", JIRA_TOKEN: SECRET })
  expect({ ...well.failed, ...well.warning }).toEqual({})
  expect(well.ok).toMatchObject({
    claude: like(/login in ANTHROPIC_API_KEY/),
    jira: like(/jira.example.invalid/),
    "hooks and MCP": like(/opencode/),
    server: like(user.server().url),
    "run database": like(/is whole, in format/),
    "memory database": like(/is whole, in format/),
    "memory provider": like(/openai/)
  })

  await user.rick(["stop"])
  user.configure({ fallback: ["codex"], publish: "pr" })
  writeFiles(user.home, { ".config/rick/env": `JIRA_URL=shop.atlassian.net\nJIRA_TOKEN=${SECRET}\n` })
  chmodSync(join(user.env.RICK_HOME, "token"), 0o640)
  writeFiles(user.bin, { claude: "#!/bin/sh\necho Cannot find module >&2; exit 1\n", bwrap: "#!/bin/sh\nexit 1\n" })
  writeFiles(user.repo, { ".rick/workflows/mine.yaml": "id: mine\nsteps:\n  develper: {}\n" })
  const hooks = join(user.repo, ".claude/settings.local.json")
  writeFileSync(hooks, readFileSync(hooks, "utf8").replaceAll(packageDir, "/moved"))
  const store = openSync(join(user.env.RICK_HOME, "rick.db"), "r+")
  writeSync(store, Buffer.alloc(4096, 7), 0, 4096, 4096)
  closeSync(store)

  const before = snapshot(user.root)
  const ill = await user.doctor()
  expect(ill.failed).toEqual({
    workflows: like(/mine\.yaml.*=> Did you mean "developer"/),
    claude: like(/Cannot find module.*=> Install it again/),
    codex: like(/=> Install it/),
    sandbox: like(/does not work here.*=> .*sandbox: host/),
    github: like(/GITHUB_TOKEN is not set. => Export it/),
    jira: like(/JIRA_EMAIL is not set/),
    "env file": like(/=> Run `chmod 600/),
    "token file": like(/mode 640/),
    "hooks and MCP": like(/\/moved\/dist\/hook.cjs, which is gone. => Run `rick init --agent claude`/),
    "run database": like(/=> .*backup/),
    "memory provider": like(/OPENAI_API_KEY is not set/)
  })
  expect(ill.warning.confinement).toContain("not confined")
  expect(snapshot(user.root)).toEqual(before)

  user.configure({ sandbx: "host" })
  const memory = new DatabaseSync(join(user.repo, ".simple-rick/simple-rick.db"))
  memory.exec("PRAGMA user_version = 999")
  memory.close()
  expect((await user.doctor({ PATH: user.bin })).failed).toMatchObject({
    git: like(/=> Install git/),
    settings: like(/config\.yaml.*"sandbx".*=> .*"sandbox"/),
    "memory database": like(/newer version of Rick. => Upgrade/)
  })
})
