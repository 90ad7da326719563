// The entry file on a Node that is too old for Rick, and on the oldest one that is not.
import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { text } from "node:stream/consumers"
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest"
import { HOST, matching } from "../../src/domain/settings/variables.ts"
import { isAlive, makeRepo, scratch } from "../support/scratch.ts"
import { binary, newUser, PASS } from "../support/user.ts"
import { nodeOf, program, SYSTEM_PATH, tool } from "./support/programs.ts"

const PATIENTLY = { timeout: 60_000 }
const FETCHING = /this is 18\.[\d.]+\. Fetching Node 24\./g

/** Fetching Node needs this machine's way to the registries. */
const network = () => ({
  ...matching(process.env, HOST),
  npm_config_registry: execFileSync("npm", ["config", "get", "registry", "--loglevel=error"], {
    encoding: "utf8"
  }).trim()
})

/** A user whose PATH holds that Node, a shell and `programs`. */
const userOn = (major, cache, programs = []) => {
  const user = newUser({ ...network(), XDG_CACHE_HOME: cache, XDG_CONFIG_HOME: "" })
  const bin = join(user.root, "bin")
  mkdirSync(bin)
  symlinkSync(nodeOf(major), join(bin, "node"))
  for (const name of ["sh", "git", ...programs])
    symlinkSync(name === "npm" ? tool("npm/node_modules/npm/bin/npm-cli.js") : program(name), join(bin, name))
  user.env.PATH = bin

  const start = (...args) => {
    const child = spawn(nodeOf(major), [binary, ...args], { cwd: user.root, env: user.env })
    onTestFinished(() => void child.kill())
    const ended = Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)])
    return { child, done: ended.then(([[code], stdout, stderr]) => ({ code, stdout, stderr })) }
  }
  return { ...user, start, rick: (...args) => start(...args).done }
}

describe("on Node 18", () => {
  // The tests share one download, whichever of them makes it.
  let cache
  beforeAll(() => void (cache = mkdtempSync(join(tmpdir(), "rick-test-"))))
  afterAll(() => rmSync(cache, { recursive: true }))
  const oldUser = () => userOn(18, cache, ["npm"])

  const expectOneFetch = async (user, source) => {
    const first = await user.rick("--version")
    expect(first).toMatchObject({ code: 0, stdout: expect.stringMatching(/^[^\n]*\d+\.\d+\.\d+\n$/) })
    expect(first.stderr.match(FETCHING)).toHaveLength(1)
    const [, version] = /Fetching Node ([\d.]+)/.exec(first.stderr)
    expect(realpathSync(join(user.env.XDG_CACHE_HOME, `rick/node-${version}`))).toContain(source)

    expect(await user.rick("--version")).toEqual({ ...first, stderr: "" })
  }

  it("fetches Node 24 once, through npm", () => expectOneFetch(oldUser(), "/node_modules/node-linux-"))

  it("fetches it through micromamba where that is on PATH", () =>
    expectOneFetch(userOn(18, scratch(), ["npm", "micromamba"]), "/conda/"))

  it("says what to do when it cannot fetch", async () => {
    const { code, stderr } = await userOn(18, scratch()).rick("--version")

    expect(code).toBe(1)
    expect(stderr).toContain("Install Node 24")
  })

  it("forwards the exit code", async () => {
    expect((await oldUser().rick("run", "--no-such-flag")).code).toBe(2)
  })

  const serving = async () => {
    const user = oldUser()
    const serverFile = join(user.env.RICK_HOME, "server.json")
    const wrapper = user.start("serve", "--addr", "127.0.0.1:0")
    await expect.poll(() => existsSync(serverFile), PATIENTLY).toBe(true)
    const { pid } = user.server()
    expect(pid).not.toBe(wrapper.child.pid)
    return { wrapper, pid, serverFile }
  }

  it("forwards SIGTERM, so the server stops in good order", async () => {
    const { pid, serverFile, wrapper } = await serving()

    wrapper.child.kill("SIGTERM")

    expect((await wrapper.done).code).toBe(0)
    expect(isAlive(pid)).toBe(false)
    expect(existsSync(serverFile)).toBe(false)
  })

  it("takes the server with it on kill -9", async () => {
    const { pid, wrapper } = await serving()

    wrapper.child.kill("SIGKILL")

    await expect.poll(() => isAlive(pid), PATIENTLY).toBe(false)
  })

  it("leaves agents the user's own PATH and Node", async () => {
    const user = oldUser()
    user.configure(user.agent(`echo "$PATH $(node --version)" > ${user.root}/seen; echo new > new.txt; ${PASS}`))
    const repo = makeRepo(join(user.root, "repo"))

    const { code, stderr } = await user.rick("run", "Do the task", "--dag", "develop-only", "--repo", repo)

    expect(code, stderr).toBe(0)
    expect(readFileSync(join(user.root, "seen"), "utf8")).toBe(`${user.env.PATH} v18.20.8\n`)
  })
})

it("runs the demo on Node 22.19, with no fetch and no SQLite warning", async () => {
  const user = userOn(22, scratch())
  user.env.PATH = `${dirname(nodeOf(22))}:${SYSTEM_PATH}`

  const { code, stderr, stdout } = await user.rick("demo")

  expect(code, stderr).toBe(0)
  expect(stdout).toMatch(/Commit \w+ on branch/)
  expect(stdout + stderr).not.toMatch(/SQLite|Warning|Fetching/)
})
