// Runs a workflow from an MCP client against fake trackers: once undisturbed, and once with the server killed just before
// and just after each outside write. The same assertions must hold both times.
import { once } from "node:events"
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it, vi } from "vitest"
import { mcpClient, overHttp } from "../../support/mcp.ts"
import { writeFiles } from "../../support/scratch.ts"
import { newUser } from "../../support/user.ts"

/** A push is cut short once before the remote takes it, and once after. */
const killOnPush = (bare, root) => {
  const hook = (phase, pushed) => `#!/bin/sh
new=$(${pushed})
[ -e "${root}/pushes/${phase}-$new" ] && exit 0
touch "${root}/pushes/${phase}-$new"
kill -9 $(cat "${root}/pid")
exit 1
`
  writeFiles(root, { "pushes/.keep": "" })
  writeFiles(bare, {
    "hooks/pre-receive": hook("before", "cut -d ' ' -f 2"),
    "hooks/post-update": hook("after", "git rev-parse $1")
  })
}

/**
 * - `fakes`: each with `variables` and `onWrite`. `remotes`: the bare repositories that the run pushes to.
 * - `agent`: a shell script. `$PROMPT` is the file that holds its prompt.
 * - `request`: the arguments of `rick_run_workflow`. Every step that asks for approval gets it.
 */
const play = async ({ agent, config = {}, env = {}, fakes, remotes = [], request }, isCrashing) => {
  const user = newUser(Object.assign({ GIT_CONFIG_NOSYSTEM: "1" }, ...fakes.map((fake) => fake.variables), env))
  const promptFile = (step) => join(user.root, `prompt-${step}`)
  user.configure({
    ...user.agent(`PROMPT="${promptFile("$RICK_STEP")}"; cat > "$PROMPT"\n${agent}`),
    sandbox: "host",
    checks: { test: "echo tests ran" },
    ...config
  })

  let server
  const serve = async () => {
    const { child, done, output } = user.start(["serve", "--addr", ":0", "--json"])
    writeFileSync(join(user.root, "pid"), String(child.pid))
    server = { child, done }
    // A server takes up its runs before it listens, so it can be killed before it says where.
    await Promise.race([once(child.stdout, "data"), done])
    const { call } = await mcpClient(overHttp(`${JSON.parse(output.stdout).url}/mcp`, user.token()))
    server.call = call
  }
  const killed = new Set()
  if (isCrashing) {
    for (const bare of remotes) killOnPush(bare, user.root)
    for (const fake of fakes) {
      fake.onWrite(async ({ body, method, path, phase }) => {
        const moment = `${phase} ${method} ${path} ${JSON.stringify(body)}`
        if (killed.has(moment)) return
        killed.add(moment)
        server.child.kill("SIGKILL")
        await server.done
        return "drop"
      })
    }
  }

  /** Tries again on a new server when this one has been killed. */
  const surviving = async (act) => {
    for (let restarts = 0; ; restarts++) {
      try {
        if (server === undefined || server.child.signalCode !== null) await serve()
        return await act(server.call)
      } catch (error) {
        if (!isCrashing || restarts > 60) throw error
        await vi.waitUntil(() => server.child.signalCode !== null, 5000).catch(() => Promise.reject(error))
      }
    }
  }

  const approvals = []
  let isSent = false
  const status = await surviving(async (call) => {
    if (!isSent) {
      isSent = true
      expect(await call("rick_run_workflow", request)).toEqual(
        expect.objectContaining({ workflow_id: expect.any(String) })
      )
    }
    const [{ workflow_id }] = (await call("rick_workflow_inspect", {})).list
    while (true) {
      const { status: run } = await call("rick_workflow_inspect", { workflow_id, wait_seconds: 40 })
      if (run.status === "paused" && /approv/.test(run.waiting_on)) {
        approvals.push(run)
        await call("rick_workflow_control", { workflow_id, action: "approve_hint" })
      } else if (!/running|queued/.test(run.status)) return run
    }
  })
  expect(status.error ?? status.waiting_on).toBeNull()
  expect(status.status).toBe("completed")
  if (isCrashing) {
    const pushes = existsSync(join(user.root, "pushes")) ? readdirSync(join(user.root, "pushes")).length - 1 : 0
    expect(pushes).toBe(remotes.length * 2)
    expect(killed.size + pushes).toBeGreaterThanOrEqual(2)
  }
  return { status, approvals, user, call: server.call, promptOf: (step) => readFileSync(promptFile(step), "utf8") }
}

/** `story(play)` seeds the fakes, awaits `play({ … })` and asserts what arrived. */
export const workflowTest = (name, story) =>
  describe(name, () => {
    it("runs from an MCP client", () => story((scene) => play(scene, false)))
    it("writes everything once, though killed around each write", () => story((scene) => play(scene, true)))
  })
