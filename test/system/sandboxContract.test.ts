// What every sandbox promises. A virtual machine boots for each check, so each check tries many things.
import { Effect } from "effect"
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs"
import { createServer } from "node:net"
import { join } from "node:path"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { fingerprint, scratch, writeFiles } from "../support/scratch.ts"
import { PASS } from "../support/user.ts"
import { expectPassed, gateUser } from "./support/gate.ts"
import { program, tool } from "./support/programs.ts"
import { kernel, podman, processesWith, runCheck, SANDBOXES } from "./support/sandboxes.ts"

const AWKWARD = `it's "two"\n$lines`

/** Leaves the check's process group and drops its variables. */
const lingerer = (name) => `env -i setsid /bin/sh -c 'sleep 600; : ${name}' &`

/** A server on this machine's loopback that counts its visitors. */
const listener = async () => {
  const seen = { connections: 0 }
  const server = createServer((socket) => socket.end(`${++seen.connections}`)).listen(0, "127.0.0.1")
  onTestFinished(() => void server.close())
  await once(server, "listening")
  return Object.assign(seen, { port: server.address().port })
}

const expectNothingLeft = async (user, name) => {
  // Podman's own clean-up process, which quotes the check's directory, ends a moment after the container.
  await vi.waitFor(() => expect([name, `${user.root}/`].flatMap(processesWith)).toEqual([]), 20_000)
  if (user.env.CONTAINERS_CONF) expect(podman(user, "ps", "--all", "--quiet")).toBe("")
}

describe.each(Object.entries(SANDBOXES))("%s", (_, ready) => {
  it("completes workspace-dev with a check that reaches only what it was granted", { timeout: 480_000 }, async () => {
    const server = await listener()
    const user = gateUser()
    const { home, repo, root } = user
    const notHidden = scratch(tool("."))
    const outside = [notHidden, root, home, `${home}/.pyenv`, repo, `${repo}/.git/refs/heads`, `${home}/fixtures`]
    const name = randomUUID()
    writeFiles(home, { "fixtures/data": "a fixture\n", "reports/old": "", ".pyenv/version": "a toolchain\n" })
    Object.assign(user.env, { GRANTED: AWKWARD, OTHER: "other" })
    user.commit({
      "check.sh": `./secrets.sh
busybox nc 127.0.0.1 ${server.port} || true
echo "interfaces: $(grep -o '^ *[a-z0-9]*:' /proc/net/dev | grep -v 'sit0\\|tunl0' | xargs)."
echo "changed: $(git diff --name-only trunk HEAD)"
echo inside > inside; echo temporary > /tmp/file; cat inside /tmp/file ~/fixtures/data ~/.pyenv/version
for place in ${outside.join(" ")} ../work; do touch $place/written || true; done
(echo elsewhere > .git) || echo "the git link is read-only"
printf %s "$GRANTED \${OTHER:-alone}" > ~/reports/report
dd if=/dev/zero of=/dev/null bs=20M count=1
dd if=/dev/zero of=/dev/null bs=600M count=1 || echo "memory is limited"
${lingerer(name)}`
    })
    const before = fingerprint(repo)

    const run = await user.run({
      ...ready(user),
      checks: { test: "sh -e check.sh" },
      gate: { env: ["GRANTED"], read: ["~/fixtures"], write: ["~/reports"], memory: "512 MB" }
    })

    expectPassed(run, "nothing private in sight", "Connection refused", "interfaces: lo:.", "changed: new.txt")
    expectPassed(run, "inside\ntemporary\na fixture\na toolchain", "memory is limited")
    expectPassed(run, "the git link is read-only")
    expect(server.connections).toBe(0)
    expect([...outside, run.workspace].filter((place) => existsSync(join(place, "written")))).toEqual([])
    expect(fingerprint(repo)).toEqual(before)
    expect(readFileSync(join(home, "reports/report"), "utf8")).toBe(`${AWKWARD} alone`)
    expect(statSync(join(home, "reports/report")).uid).toBe(process.getuid())
    await user.rick(["stop"])
    await expectNothingLeft(user, name)
  })

  it("gives a failing check's output and exit code, even one that an engine uses for itself", async () => {
    const user = gateUser()
    const lines = []
    const check = runCheck(user, ready(user), `echo 'a "b" $c'; printf unfinished >&2; exit 125`, (line) =>
      lines.push(line)
    )

    expect(await Effect.runPromise(check)).toBe(125)
    expect(lines.toSorted()).toEqual(['a "b" $c', "unfinished"])
  })

  it("gives output as it comes, and ends everything when time is up", async () => {
    const user = gateUser()
    const name = randomUUID()
    const { promise: timeIsUp, resolve } = Promise.withResolvers()
    const check = runCheck(user, ready(user), `trap '' TERM; ${lingerer(name)} echo started; sleep 600`, resolve)

    const first = await Effect.runPromise(
      Effect.raceFirst(
        check,
        Effect.promise(() => timeIsUp)
      )
    )

    expect(first).toBe("started")
    await expectNothingLeft(user, name)
  })
})

it("lets Node run under a memory limit in bubblewrap", async () => {
  const user = gateUser()
  const settings = { gate: { memory: 1024, read: [join(process.execPath, "../..")] } }
  const lines = []

  await Effect.runPromise(runCheck(user, settings, `${process.execPath} -p 1+2`, (line) => lines.push(line)))

  expect(lines).toEqual(["3"])
})

it("gives a container no directory that holds Rick's settings", async () => {
  const user = gateUser()
  const lines = []
  writeFiles(user.root, { "config/env": "KEY=made-up" })
  const settings = { ...SANDBOXES.container(user), gate: { read: [user.root] } }
  const check = runCheck(user, settings, `cat ${user.root}/config/env`, (line) => lines.push(line))

  const { message } = await Effect.runPromise(Effect.flip(check))

  expect(message).toContain(`cannot be granted ${user.root} without`)
  expect(lines).toEqual([])
})

it("has no result when the virtual machine dies under a check", async () => {
  const user = gateUser()
  const killQemu = () => {
    const qemu = processesWith("qemu-system").find((line) => {
      const [pid, command] = line.trim().split(" ")
      return command.includes("qemu-system") && readFileSync(`/proc/${pid}/mountinfo`, "utf8").includes(user.root)
    })
    process.kill(Number.parseInt(qemu, 10), "SIGTERM")
  }
  const check = runCheck(user, SANDBOXES.vm(), "echo 'rick: the check exited with 0'; sleep 600", killQemu)

  const { message } = await Effect.runPromise(Effect.flip(check))

  expect(message).toContain("The virtual machine stopped without a result")
})

it("removes the container of a killed Rick at its next start", async () => {
  const user = gateUser()
  user.commit({})
  const agent = user.agent(`echo new > new.txt; ${PASS}`)
  user.configure({ ...agent, ...SANDBOXES.container(user), checks: { test: "sleep 600" } })
  const running = () => podman(user, "ps", "--no-trunc", "--format={{.ID}} {{.Command}}").match(/^\w+(?= .*sleep)/)?.[0]
  const client = user.start(["run", "Do the task"], { cwd: user.repo })
  const id = await vi.waitUntil(running, { timeout: 120_000, interval: 500 })

  const { pid } = user.server()
  client.child.kill("SIGKILL")
  process.kill(pid, "SIGKILL")
  await vi.waitUntil(() => !existsSync(`/proc/${pid}`), { timeout: 60_000 })
  expect(running()).toBe(id)
  expect((await user.rick(["status"])).code).toBe(0)

  expect(podman(user, "ps", "--all", "--no-trunc", "--quiet")).not.toContain(id)
  await user.rick(["stop"])
  expect(podman(user, "ps", "--all", "--quiet")).toBe("")
  expect(readdirSync(join(user.env.RICK_HOME, "containers"))).toEqual([])
})

it("refuses a sandbox that cannot work before any agent starts, with the fix", async () => {
  const user = gateUser()
  user.commit({})
  const marker = join(user.root, "agent-started")
  const expectRefused = async (settings, ...phrases) => {
    const { code, stderr, stdout } = await user.run({ edit: `: > ${marker}`, checks: { test: "true" }, ...settings })
    for (const phrase of phrases) expect(stderr + stdout).toContain(phrase)
    expect(code).toBe(2)
  }
  const container = SANDBOXES.container(user)
  const registry = await listener()
  const image = `127.0.0.1:${registry.port}/absent`
  const vm = (file) => ({ sandbox: "vm", vm: { kernel: file, kvm: false } })
  writeFiles(user.home, { "not-a-kernel": "text", "vmlinuz-without-modules": readFileSync(kernel("vmlinuz")) })

  await expectRefused({ sandbox: "container" }, "container: { image:")
  await expectRefused({ ...container, container: { image } }, image, "never pulls")
  expect(registry.connections).toBe(0)
  await expectRefused({ ...container, gate: { ports: [5432] } }, "cannot grant `gate.ports`")
  await expectRefused({ ...vm(kernel()), gate: { ports: [5432] } }, "cannot grant `gate.ports`")
  await expectRefused(vm("~/absent"), `${user.home}/absent cannot be read`, "`vm.kernel`")
  await expectRefused(vm("~/not-a-kernel"), "stopped without a result", "`vm.kernel`")
  await expectRefused(vm("~/vmlinuz-without-modules"), "No such device", "modules include 9p")
  user.env.PATH = scratch()
  symlinkSync(program("git"), join(user.env.PATH, "git"))
  await expectRefused(container, "apt-get install podman")
  await expectRefused(vm(kernel()), "apt-get install qemu-system-x86")
  expect(existsSync(marker)).toBe(false)
})
