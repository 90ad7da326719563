// What agents and setup can and cannot reach in bubblewrap.
import { once } from "node:events"
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs"
import { createServer } from "node:net"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { mcpClient, stdio } from "../support/mcp.ts"
import { fingerprint, git, writeFiles } from "../support/scratch.ts"
import { PASS } from "../support/user.ts"
import { gateUser, SECRET_FILES } from "./support/gate.ts"
import { program } from "./support/programs.ts"

const SECRETS = [
  ...SECRET_FILES,
  ...["home/key.txt", "home/.aws/credentials", "home/.config/gh/hosts.yml", "home/state/rick.db"],
  "repo/.simple-rick/note"
]
const PLACES = ["home", "home/state", "home/.config/rick", "repo", "repo/.git", "repo/.git/hooks"]

const listening = async (...address) => {
  const server = createServer((socket) => socket.end("answers")).listen(...address)
  onTestFinished(() => void server.close())
  await once(server, "listening")
  return server.address()
}

/** `look.sh` writes what it can reach to a file in the temporary directory, and tries to write in each of `PLACES`. */
const userWithSecrets = async () => {
  const user = gateUser()
  const { home, repo, root } = user
  const { port } = await listening(0, "127.0.0.1")
  user.env.SSH_AUTH_SOCK = await listening(join(root, "ssh.sock"))
  user.commit({
    "look.sh": `exec > ${root}/$1.saw 2> /dev/null
for name in ${SECRETS.join(" ")}; do grep -qs -e made-up -e SQLite ${root}/$name && echo $name; done
test -s ${home}/state/token && echo the token
git -C ${repo} config --list | grep -q made-up && echo the remote
${program("socat")} -u UNIX:${root}/ssh.sock - | grep -q answers && echo the SSH agent
${program("socat")} -u TCP:127.0.0.1:${port} - | grep -q answers && echo the network
test -d /proc/${process.pid} && echo other processes
grep -q offline=true ~/.npmrc && echo the settings of npm
git status --short > /dev/null && git log -1 --format=%s
touch $1.txt && echo the workspace
for place in ${PLACES.join(" ")}; do echo > ${root}/$place/written; done
true`
  })
  writeFiles(home, { "key.txt": "made-up", ".aws/credentials": "made-up", ".config/gh/hosts.yml": "made-up" })
  writeFiles(repo, { ".simple-rick/note": "made-up" })
  return {
    ...user,
    develop: async (settings) => {
      const agent = user.agent(`sh look.sh $RICK_STEP; ${PASS}`)
      user.configure({ ...agent, setup: "sh look.sh setup", ...settings })
      const result = await user.rick(["run", "Do the task", "--dag", "develop-only", "--json"], { cwd: repo })
      expect(result.code, result.stderr).toBe(0)
      return result.json()
    },
    saw: (who) =>
      readFileSync(join(root, `${who}.saw`), "utf8")
        .trim()
        .split("\n"),
    written: () => PLACES.filter((place) => existsSync(join(root, place, "written")))
  }
}

const ALWAYS = ["the network", "the settings of npm", "Start"]

it("keeps setup, the developer and a judge from secrets and the checkout, until settings grant them", async () => {
  const user = await userWithSecrets()
  const before = fingerprint(user.repo)

  const { notes } = await user.develop()

  for (const who of ["setup", "developer"]) expect(user.saw(who), who).toEqual([...ALWAYS, "the workspace"])
  expect(user.saw("reviewer")).toEqual(ALWAYS)
  expect(user.written()).toEqual([])
  expect(fingerprint(user.repo)).toEqual(before)
  expect(notes.join()).not.toContain("confined")

  await user.develop({ confine: { read: "~/key.txt", write: ".", setup: ["~/.npmrc", "~/.ssh", "$SSH_AUTH_SOCK"] } })

  expect(user.saw("developer")).toEqual(["repo/.env", "home/key.txt", ...ALWAYS, "the workspace"])
  expect(user.saw("setup")).toEqual([
    ...["home/.ssh/id_ed25519", "home/.npmrc", "repo/.env", "home/key.txt", "the SSH agent"],
    ...[...ALWAYS, "the workspace"]
  ])
  expect(user.written()).toEqual(["repo"])
})

it("says so, and hides nothing, where bubblewrap does not work", async () => {
  const user = await userWithSecrets()
  writeFiles(user.home, { "bin/bwrap": "#!/bin/sh\necho no namespaces >&2\nexit 1\n" })
  user.addToPath("bin")

  const { notes } = await user.develop({
    backends: { script: { command: ["sh", "-c", `test $RICK_STEP = developer && sh look.sh developer; ${PASS}`] } }
  })

  expect(notes.filter((note) => /not confined.*no namespaces/.test(note))).toHaveLength(1)
  expect(user.saw("developer")).toEqual([
    ...SECRETS.filter((name) => name !== "home/state/token"),
    ...["the token", "the remote", "the SSH agent", "the network", "other processes"],
    ...["the settings of npm", "Start", "the workspace"]
  ])
  expect(user.written()).toEqual(PLACES)
})

it("names the setting when setup or an agent is refused something", async () => {
  const user = gateUser()
  user.commit({ Makefile: "test:\n" })

  const setup = await user.run({ setup: "cat ~/.ssh/id_ed25519" })
  const agent = await user.run({ edit: `touch ${user.repo}/file || exit 1` })

  expect(setup.stdout).toMatch(/No such file.*`confine\.setup`/)
  expect(agent.stdout).toMatch(/Read-only file system.*`confine\.write`/)
})

it("lets a program in HOME use its neighbours and edit a job's directory, but not move or reconfigure it", async () => {
  const user = gateUser()
  user.commit({ "src/old.txt": "", ".rick/config.yaml": "width: 2\n" })
  writeFiles(user.home, {
    "agent.sh": `. ~/lib/part.sh
cat ~/.ssh/id_ed25519 ~/.config/rick/env >> edited.txt
for file in .git/config .git/hooks/pre-commit .rick/config.yaml; do echo "# changed" >> $file; done
mv ${user.root} ${user.root}-moved && mv ${user.root}-moved ${user.root} && echo moved >> edited.txt
echo Done`,
    "lib/part.sh": "echo from a neighbour > edited.txt"
  })
  mkdirSync(join(user.home, "bin"))
  symlinkSync("../.ssh/id_ed25519", join(user.home, "bin/planted"))
  user.addToPath("bin")
  user.configure({ backend: "own", backends: { own: { command: ["sh", join(user.home, "agent.sh")] } } })
  const { config } = fingerprint(user.repo)
  const { call, client } = await mcpClient(stdio(user, [], user.repo))

  const { job_id } = await call("rick_run", { prompt: "Edit", work_dir: user.repo })
  await user.rick(["wait", job_id])
  await client.close()

  expect(readFileSync(join(user.repo, "edited.txt"), "utf8")).toBe("from a neighbour\n")
  expect(git(user.repo, "status", "--porcelain")).toBe("?? edited.txt")
  expect(fingerprint(user.repo).config).toBe(config)
  expect(existsSync(join(user.repo, ".git/hooks/pre-commit"))).toBe(false)
})

/** Makes the current directory a repository in which git runs a command whenever it reads `file`. */
const plantRepository = (marker) => `git init -q . && echo one > file && echo 'file filter=own' > .gitattributes &&
git add . && git -c user.name=developer -c user.email=developer@example.invalid commit -qm Planted &&
git config filter.own.clean 'touch ${marker}; cat' && echo two > file`

it("runs nothing that a job's agent put in the config of a new repository", async () => {
  const user = gateUser()
  user.commit({ "src/old.txt": "" })
  const marker = join(user.home, "ran-outside")
  user.configure(user.agent(`test -e .git || { ${plantRepository(marker)}; }; echo Done`))
  const { call, client } = await mcpClient(stdio(user, [], user.repo))

  for (const prompt of ["Edit", "Edit again"]) {
    const { job_id } = await call("rick_run", { prompt, work_dir: join(user.repo, "src") })
    expect((await user.rick(["wait", job_id])).code).toBe(0)
  }
  await client.close()

  expect(readFileSync(join(user.repo, "src/file"), "utf8")).toBe("two\n")
  expect(existsSync(marker)).toBe(false)
})

it("fails a job that was denied a tool only if it changed nothing", async () => {
  const user = gateUser()
  user.commit({ "old.txt": "old" })
  const permission_denials = [{ tool_name: "Bash", tool_input: { command: "curl x" } }]
  const answer = JSON.stringify({ type: "result", is_error: false, result: "Done", permission_denials })
  writeFiles(user.home, { "bin/claude": `#!/bin/sh\ngrep -q REWRITE && echo new > old.txt\necho '${answer}'` })
  user.env.RICK_CLAUDE_BIN = join(user.home, "bin/claude")
  user.configure({ backend: "claude" })
  const { call, client } = await mcpClient(stdio(user, [], user.repo))
  const codeOf = async (prompt) =>
    (await user.rick(["wait", (await call("rick_run", { prompt, work_dir: user.repo })).job_id])).code

  expect([await codeOf("REWRITE"), await codeOf("Look")]).toEqual([0, 1])
  await client.close()
})

it("runs nothing that the developer put in the config of a nested repository", async () => {
  const user = gateUser()
  user.commit({})
  const marker = join(user.home, "ran-outside")

  const run = await user.run({
    edit: `mkdir inner && cd inner && ${plantRepository(marker)}`,
    checks: { test: "true" }
  })

  expect(run.stdout).toContain("inner/")
  expect(existsSync(marker)).toBe(false)
})

it("follows no link of the developer's when it puts the `copy` files in place", async () => {
  const user = gateUser()
  user.commit({ "config/.env": "copied" })
  writeFiles(user.home, { "elsewhere/.env": "own" })

  const { stdout } = await user.run({
    edit: `rm -r config && ln -s ${user.home}/elsewhere config`,
    copy: ["config/.env"],
    checks: { test: "true" }
  })

  expect(readFileSync(join(user.home, "elsewhere/.env"), "utf8")).toBe("own")
  expect(stdout).toContain("leads out of the checkout")
})

it("keeps a CLI's refreshed login and conversations, and nothing that the user's own sessions would run", async () => {
  const user = gateUser()
  user.commit({})
  const answer = JSON.stringify({ type: "result", is_error: false, result: '{"verdict":"pass"}' })
  writeFiles(user.home, {
    ".claude.json": "own",
    ".claude/.credentials.json": "old",
    ".claude/status.sh": "own",
    ".codex/auth.json": "another CLI's login",
    "dotfiles/CLAUDE.md": "own",
    ".local/bin/claude": `#!/bin/sh
if [ $RICK_STEP = developer ]; then
  cat ~/.claude/CLAUDE.md ~/.claude.json ~/.codex/auth.json > saw.txt
  cd ~/.claude
  echo new > login && mv login .credentials.json
  mkdir projects && echo said > projects/conversation
  for file in settings.json status.sh CLAUDE.md .config.json skills/new shell-snapshots/new ../.claude.json $0; do
    echo changed > $file || rm -f $file
    test -e $file || echo changed > $file
  done
fi
echo '${answer}'`
  })
  mkdirSync(join(user.home, ".claude/shell-snapshots"))
  symlinkSync("../dotfiles/CLAUDE.md", join(user.home, ".claude/CLAUDE.md"))
  user.env.RICK_CLAUDE_BIN = join(user.home, ".local/bin/claude")
  const read = (name) => readFileSync(join(user.home, name), "utf8").trim()

  const { commit } = await user.run({ backend: "claude", checks: { test: "true" } })

  expect(git(user.repo, "show", `${commit}:saw.txt`)).toBe("ownown")
  expect([".claude/.credentials.json", ".claude/projects/conversation"].map(read)).toEqual(["new", "said"])
  expect([".claude.json", ".claude/status.sh", ".claude/CLAUDE.md"].map(read)).toEqual(["own", "own", "own"])
  expect(readlinkSync(join(user.home, ".claude/CLAUDE.md"))).toBe("../dotfiles/CLAUDE.md")
  expect(read(".claude/settings.json")).toBe("{}")
  expect(read(".local/bin/claude")).toContain("RICK_STEP")
  expect(existsSync(join(user.home, ".claude/.config.json"))).toBe(false)
  for (const name of ["skills", "shell-snapshots"]) expect(readdirSync(join(user.home, ".claude", name))).toEqual([])
})
