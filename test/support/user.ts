// A user with an empty home, who drives the built binary. Nothing of this machine's settings or logins is in reach.
import { Result } from "effect"
import { spawn } from "node:child_process"
import { existsSync, mkdirSync, readFileSync } from "node:fs"
import { readFile } from "node:fs/promises"
import { join } from "node:path"
import { onTestFinished, vi } from "vitest"
import { packageDir, scratch, writeFiles } from "./scratch.ts"

export const binary = join(packageDir, "dist/main.js")

export const runtime = process.env.RICK_TEST_NODE ?? process.execPath

/** No test may reach an agent that happens to be installed. */
export const noAgents = (root) =>
  Object.fromEntries(
    ["claude", "codex", "gemini", "opencode", "antigravity"].map((name) => [
      `RICK_${name.toUpperCase()}_BIN`,
      join(root, `no-such-${name}`)
    ])
  )

/** What `rick stop` does, without the cost of another process. The file may name a server that is long gone. */
const stopServer = async (file) => {
  const health = await readFile(file, "utf8")
    .then(JSON.parse)
    .then(async ({ pid, url }) => ({
      pid,
      answer: await (await fetch(`${url}/healthz`, { signal: AbortSignal.timeout(5000) })).json()
    }))
    .catch(() => undefined)
  if (health === undefined || health.answer.pid !== health.pid) return
  const signal = (name) => Result.isSuccess(Result.try(() => process.kill(health.pid, name)))
  signal("SIGTERM")
  await vi.waitUntil(() => !existsSync(file) || !signal(0), { timeout: 30_000, interval: 20 })
}

export const newUser = (variables = {}) => {
  const root = scratch()
  const home = join(root, "home")
  mkdirSync(home)
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    RICK_HOME: join(home, "state"),
    // Each new home would otherwise compile the program afresh.
    NODE_COMPILE_CACHE: join(packageDir, "node_modules/.cache/compiled"),
    ...noAgents(root),
    ...variables
  }

  /** Starts `rick`. `done` gives its exit code and output, and `json` parses its stdout. */
  const start = (args, { cwd = root, input = "", env: more = {} } = {}) => {
    const child = spawn(runtime, [binary, ...args], { cwd, env: { ...env, ...more } })
    const output = { stdout: "", stderr: "" }
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text))
    child.stdin.on("error", () => {}).end(input)
    const done = new Promise((resolve) =>
      child.on("close", (code) => resolve({ code, ...output, json: () => JSON.parse(output.stdout) }))
    )
    onTestFinished(() => void child.kill())
    return { child, output, done }
  }
  const rick = (args, options) => start(args, options).done

  const serverFile = join(env.RICK_HOME, "server.json")
  onTestFinished(async () => {
    if (existsSync(serverFile)) await stopServer(serverFile)
  })

  return {
    root,
    home,
    env,
    start,
    rick,
    server: () => JSON.parse(readFileSync(serverFile, "utf8")),
    token: () => readFileSync(join(env.RICK_HOME, "token"), "utf8"),
    /** Writes the user's `config.yaml`. JSON is YAML. */
    configure: (settings) => writeFiles(home, { ".config/rick/config.yaml": JSON.stringify(settings) }),
    /** A `command` backend made of a shell script. */
    agent: (script) => {
      writeFiles(root, { "agent.sh": `#!/bin/sh\n${script}\n` })
      return { backend: "script", backends: { script: { command: [join(root, "agent.sh")] } } }
    }
  }
}

export const PASS = `echo '{"verdict":"pass"}'`
