// A user with a project, who reaches its memory through the built binary: by commands, hooks and MCP.
import { spawn } from "node:child_process"
import { once } from "node:events"
import { join } from "node:path"
import { fakeProvider } from "./fakeProviders.ts"
import { mcpClient, stdio } from "./mcp.ts"
import { makeRepo, packageDir } from "./scratch.ts"
import { newUser } from "./user.ts"

export const memoryUser = async (files = {}) => {
  const user = newUser({ SIMPLE_RICK_QUEUE_THROTTLE_MS: "0" })
  const repo = makeRepo(join(user.root, "my project"), files)
  const rick = (...args) => user.rick(args, { cwd: repo })
  /** With a fake provider, so that no test waits for the local model. */
  const init = async () =>
    rick(
      "init",
      "--memory-only",
      "--agent",
      "claude",
      "--provider",
      (await fakeProvider("compatible")).url,
      "--embedding-model",
      "all-minilm"
    )
  const connect = async (transport = stdio(user, ["--memory-only"], repo)) => {
    const { call, client } = await mcpClient(transport)
    return { client, call: (name, args = {}) => call(`simple_rick_${name}`, args), pid: transport.pid }
  }
  const hook = (payload) => {
    const child = spawn(process.execPath, [join(packageDir, "dist/hook.cjs"), "claude"], { env: user.env, cwd: repo })
    let stdout = ""
    child.stdout.on("data", (text) => (stdout += text))
    child.stdin.on("error", () => {}).end(JSON.stringify({ cwd: repo, session_id: "s", ...payload }))
    return { child, done: once(child, "close").then(([code]) => ({ code, stdout })) }
  }
  return { user, repo, rick, init, connect, hook }
}
