// What a check can and cannot reach in bubblewrap.
import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs"
import { createServer } from "node:net"
import { join } from "node:path"
import { describe, expect, it, onTestFinished } from "vitest"
import { fingerprint, git, scratch, writeFiles } from "../support/scratch.ts"
import { expectPassed, gateUser, SECRET_FILES } from "./support/gate.ts"
import { program } from "./support/programs.ts"

/** A user whose project's only check is this shell script. */
const checking = (script) => {
  const user = gateUser()
  user.commit({
    Makefile: "test:\n\t@sh -e check.sh\n",
    "check.sh": typeof script === "string" ? script : script(user)
  })
  return user
}

it("hides every secret that a check finds with `sandbox: host`", async () => {
  const user = checking("./secrets.sh")

  expectPassed(await user.run(), "nothing private in sight")

  const { log } = await user.run({ sandbox: "host" })
  const [onTheChange] = log.split("on the base commit")
  expect(onTheChange.match(/(?<=^can read ).*/gm)).toEqual([...SECRET_FILES, "the remote"])
})

it("keeps secrets hidden when HOME and the checkout are themselves on PATH", async () => {
  const user = checking("./secrets.sh")
  mkdirSync(join(user.home, "bin"))
  user.addToPath(".", "bin", "../repo")

  expectPassed(await user.run(), "nothing private in sight")
})

it("follows links to programs, grants and RICK_HOME", async () => {
  const user = checking("hello\ncat ~/data/file\ngit status")
  writeFiles(user.home, { ".nvm/versions/v1/bin/hello": "#!/bin/sh\necho hello from v1\n", "files/file": "granted\n" })
  symlinkSync(join(user.home, ".nvm/versions/v1"), join(user.home, ".nvm/current"))
  symlinkSync(join(user.home, "files"), join(user.home, "data"))
  mkdirSync(join(user.root, "disk"))
  symlinkSync(join(user.root, "disk"), user.env.RICK_HOME)
  user.addToPath(".nvm/current/bin")

  expectPassed(await user.run({ gate: { read: ["~/data"] } }), "hello from v1", "granted")
})

it("does not take bubblewrap from the tree under work when PATH has a relative entry", async () => {
  const user = gateUser()
  user.commit({ Makefile: "test:\n\t./secrets.sh\n", "bin/bwrap": "#!/bin/sh\necho from the tree\n" })
  user.env.PATH = `bin:${user.env.PATH}`

  expectPassed(await user.run(), "nothing private in sight")
})

it("lets no write outside the tree last", async () => {
  // The check says where it could write, which is fine as long as nothing arrives.
  const places = ({ home, repo, root }) => [root, home, repo, `${repo}/.git/refs/heads`, `${home}/bin`]
  const user = checking(
    (each) => `touch inside
for place in ${places(each).join(" ")} ../work; do touch $place/written || true; done
echo elsewhere > .git || echo "the git link is read-only"
test -w /usr || echo "the system is read-only"`
  )
  mkdirSync(join(user.home, "bin"))
  user.addToPath("bin")
  const before = fingerprint(user.repo)

  const run = await user.run()

  expectPassed(run, "the git link is read-only", "the system is read-only")
  expect([...places(user), run.workspace].filter((place) => existsSync(join(place, "written")))).toEqual([])
  expect(fingerprint(user.repo)).toEqual(before)
})

it("reaches a loopback server only through `gate.ports`", async () => {
  const server = createServer((socket) => socket.end("hello from outside\n")).listen(0, "127.0.0.1")
  onTestFinished(() => void server.close())
  await once(server, "listening")
  const { port } = server.address()
  const user = checking(`${program("socat")} -u TCP:127.0.0.1:${port} -`)

  const refused = await user.run()
  expect(refused.commit).toBeNull()
  expect(refused.log).toContain("Connection refused")

  expectPassed(await user.run({ gate: { ports: [port] } }), "hello from outside")
})

it("lets a check listen on a loopback of its own", async () => {
  const socat = program("socat")
  const user = checking(`echo "hello from inside" | ${socat} -u - TCP-LISTEN:8000,bind=127.0.0.1 &
${socat} -u TCP:127.0.0.1:8000,retry=100,interval=0.1 -`)

  expectPassed(await user.run(), "hello from inside")
})

it("grants what `gate.env`, `gate.read` and `gate.write` name, and no more", async () => {
  const user = checking(`echo "variables: $FROM_SHELL, $FROM_FILE, \${OTHER:-none}"
cat ~/fixtures/data
touch ~/fixtures/written || true
test -e ~/other || echo "no other file"
echo result > ~/reports/report`)
  writeFiles(user.home, {
    ".config/rick/env": "FROM_FILE=two\n",
    "fixtures/data": "a fixture\n",
    "reports/old": "",
    other: ""
  })
  Object.assign(user.env, { FROM_SHELL: "one", OTHER: "three" })

  const run = await user.run({ gate: { env: ["FROM_SHELL", "FROM_FILE"], read: ["~/fixtures"], write: ["~/reports"] } })

  expectPassed(run, "variables: one, two, none", "a fixture", "no other file")
  expect(readFileSync(join(user.home, "reports/report"), "utf8")).toBe("result\n")
  expect(existsSync(join(user.home, "fixtures/written"))).toBe(false)
})

it("has a working git", async () => {
  const user = checking(`git diff --exit-code HEAD
echo "status: [$(git status --porcelain)]"
echo "changed: $(git diff --name-only trunk HEAD)"
git describe --tags`)
  git(user.repo, "tag", "v1.0")
  git(user.repo, "gc", "--quiet")

  expectPassed(await user.run(), "status: []", "changed: new.txt", "v1.0-1-g")
})

it("ends a check's background processes", async () => {
  // Process ids differ inside the sandbox, so the process is known by its path.
  const user = checking(
    "cp /bin/sleep lingerer\nenv -i setsid $PWD/lingerer 600 &\nuntil ps -e | grep lingerer; do :; done"
  )

  expectPassed(await user.run(), "lingerer")

  const processes = execFileSync(program("ps"), ["-e", "-ww", "-o", "args="], { encoding: "utf8" }).split("\n")
  expect(processes.filter((line) => line.includes(user.root) && line.includes("lingerer"))).toEqual([])
})

describe("a sandbox that does not work", () => {
  const expectRefused = async (user, ...phrases) => {
    const marker = join(user.root, "agent-started")
    const { code, stderr, stdout } = await user.run({ edit: `: > ${marker}` })
    expect(code).toBe(2)
    for (const phrase of [...phrases, "sandbox: host"]) expect(stderr + stdout).toContain(phrase)
    expect(existsSync(marker)).toBe(false)
  }

  it("is refused with how to install bubblewrap", async () => {
    const user = checking("true")
    user.env.PATH = scratch()
    symlinkSync(program("git"), join(user.env.PATH, "git"))

    await expectRefused(user, "apt-get install bubblewrap")
  })

  it("is refused with what bubblewrap said and how to unblock it", async () => {
    const user = checking("true")
    const said = "bwrap: setting up uid map: Permission denied"
    writeFiles(user.home, { "bin/bwrap": `#!/bin/sh\necho "${said}" >&2\nexit 1\n` })
    user.addToPath("bin")

    await expectRefused(user, said, "apparmor_restrict_unprivileged_userns")
  })
})
