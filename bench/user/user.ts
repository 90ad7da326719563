/** A user with an empty home and a running server, who drives the built binary. No real agent is in reach. */
import { Client } from "@modelcontextprotocol/sdk/client/index.js"
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js"
import { execFile, spawn } from "node:child_process"
import { once } from "node:events"
import { mkdirSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { promisify } from "node:util"
import { SERVER_NODE_FLAGS } from "../../src/domain/api/server.ts"
import type { SettingsFile } from "../../src/domain/settings/settings.ts"
import { inScratch } from "../suite.ts"

const binary = join(import.meta.dirname, "../../dist/main.js")

export interface User {
  readonly home: string
  /** Runs a program, and returns its output. Fails unless it exits with 0. */
  exec(command: string, args: ReadonlyArray<string>, cwd?: string): Promise<string>
  rick(args: ReadonlyArray<string>, cwd?: string): Promise<string>
  /** Starts `rick mcp`, and connects to it. */
  mcp(): Promise<Client>
  /** In MB. */
  serverRss(): Promise<number>
}

export const writeFile = (file: string, text: string): void => {
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, text)
}

/** `agent` is the shell script that stands in for every agent. */
export const asUser = <A>(
  agent: string,
  settings: SettingsFile,
  use: (user: User) => Promise<A>,
  serverFlags: ReadonlyArray<string> = []
): Promise<A> =>
  inScratch(async (home) => {
    const env = { PATH: process.env.PATH ?? "", HOME: home, RICK_HOME: join(home, "state"), GIT_CONFIG_NOSYSTEM: "1" }
    const backends = { script: { command: ["/bin/sh", "-c", agent] } }
    writeFile(join(home, ".config/rick/config.yaml"), JSON.stringify({ backend: "script", backends, ...settings }))
    writeFile(join(home, ".gitconfig"), "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n")

    const exec: User["exec"] = async (command, args, cwd = home) =>
      (await promisify(execFile)(command, args, { cwd, env, maxBuffer: Infinity })).stdout
    const rick: User["rick"] = (args, cwd) => exec(process.execPath, [binary, ...args], cwd)
    const mcp: User["mcp"] = async () => {
      const client = new Client({ name: "bench", version: "0" })
      await client.connect(
        new StdioClientTransport({ command: process.execPath, args: [binary, "mcp"], cwd: home, env })
      )
      return client
    }

    const server = spawn(
      process.execPath,
      [...SERVER_NODE_FLAGS, binary, "serve", "--addr", "127.0.0.1:0", ...serverFlags],
      {
        cwd: home,
        env,
        stdio: ["ignore", "pipe", "inherit"]
      }
    )
    const exited = once(server, "exit")
    const serverRss = async (): Promise<number> =>
      Number(await exec("ps", ["-o", "rss=", "-p", `${server.pid}`])) / 1024
    try {
      await Promise.race([
        once(server.stdout, "data"),
        exited.then(() => Promise.reject(new Error("The server did not start.")))
      ])
      return await use({ home, exec, rick, mcp, serverRss })
    } finally {
      server.kill()
      await exited
    }
  })
