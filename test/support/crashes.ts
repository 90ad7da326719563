// A two-round run through the built server, which gets killed, and what must be true of the run afterwards.
import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { pathToFileURL } from "node:url"
import { expect, vi } from "vitest"
import { git, makeRepo } from "./scratch.ts"
import { newUser, PASS } from "./user.ts"

const PRELOAD = pathToFileURL(join(import.meta.dirname, "dieAfterEvent.js"))

export const crashSite = () => {
  const user = newUser()
  const repo = makeRepo(join(user.root, "project"), { "a.txt": "start\n" })
  const calls = join(user.root, "calls")
  // Each agent and check leaves a process behind, in a group of its own, that would never end by itself.
  const trace = (step) =>
    `echo "${step}" >> ${calls}\nbash -c 'set -m; tail -f ${calls} &' > /dev/null 2>&1\nsleep 0.03`
  user.configure({
    ...user.agent(`${trace("$RICK_RUN_ID $RICK_STEP")}
      case $RICK_STEP$RICK_ROUND in
        developer*) echo "round $RICK_ROUND" > a.txt; echo Edited;;
        reviewer1) echo '{"verdict":"fail","findings":[{"description":"Not yet"}]}';;
        *) ${PASS};;
      esac`),
    sandbox: "host",
    checks: { test: `${trace("check")}\ngrep "round 2" a.txt` }
  })

  const serve = async (env) => {
    const server = user.start(["serve", "--addr", ":0", "--json"], { env })
    await once(server.child.stdout, "data")
    const { url } = JSON.parse(server.output.stdout)
    const call = async (name, args) => {
      const response = await fetch(`${url}/mcp`, {
        method: "POST",
        headers: {
          authorization: `Bearer ${user.token()}`,
          "content-type": "application/json",
          accept: "application/json, text/event-stream"
        },
        body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } })
      })
      const { result } = await response.json()
      if (result.isError) throw new Error(result.content[0].text)
      return result.structuredContent
    }
    const inspect = (args) => call("rick_workflow_inspect", args)
    const kill = () => (server.child.kill("SIGKILL"), server.done)
    const isIdle = async () => (await (await fetch(`${url}/healthz`)).json()).idle
    return {
      ...server,
      inspect,
      isIdle,
      kill,
      begin: (ticket) => call("rick_run_workflow", { prompt: "Fix a", repo, ticket })
    }
  }

  const leftBehind = () =>
    execFileSync("ps", ["-A", "-o", "args="], { encoding: "utf8" })
      .split("\n")
      .filter((line) => line.includes(calls))

  const verify = async ({ inspect }, ticket) => {
    const { list } = await inspect({ ticket })
    expect(list, ticket).toHaveLength(1)
    const [{ workflow_id }] = list
    await vi.waitFor(
      async () =>
        expect((await inspect({ workflow_id, wait_seconds: 20 })).status, ticket).toMatchObject({
          status: "completed",
          round: 2,
          workspace: null
        }),
      30_000
    )
    const branches = git(repo, "branch", "--list", "--format=%(refname)", `rick/${ticket}-*`).split("\n")
    expect(branches, ticket).toHaveLength(1)
    expect(git(repo, "rev-list", "--count", `trunk..${branches[0]}`), ticket).toBe("1")
    expect(git(repo, "show", `${branches[0]}:a.txt`), ticket).toBe("round 2")

    const events = []
    for (let cursor, isFirst = true; isFirst || cursor !== undefined; isFirst = false) {
      const page = await inspect({ workflow_id, include: ["events"], limit: 100, cursor })
      events.push(...page.events)
      cursor = page.next_cursor
    }
    const finished = new Set()
    for (const { payload, type } of events) {
      const step = `${payload.persona} in round ${payload.round}`
      if (type === "persona.started") expect(finished, ticket).not.toContain(step)
      if (type === "persona.completed") finished.add(step)
    }
    expect(finished.size, ticket).toBe(10)
    // No agent ran without a start on record.
    const ran = existsSync(calls) ? readFileSync(calls, "utf8").split("\n") : []
    for (const step of ["developer", "reviewer", "qa"]) {
      const starts = events.filter(({ payload, type }) => type === "persona.started" && payload.persona === step)
      expect(ran.filter((line) => line === `${workflow_id} ${step}`).length, ticket).toBeLessThanOrEqual(starts.length)
    }
    expect(leftBehind(), ticket).toEqual([])
    return events
  }

  return {
    /**
     * Kills a new run after each event that `next` numbers, until it gives none. Events that share a transaction reach the
     * disk together, so `next` is told the last one that did. Each server finishes one run, and dies in the following one.
     */
    killAfterEvents: async (next) => {
      let last = { version: 0 }
      for (let run = 1; ; run++) {
        const number = next(last)
        const doom = { NODE_OPTIONS: `--import=${PRELOAD}`, DIE_IN_RUN: String(run), DIE_AFTER_EVENT: String(number) }
        const server = await serve(doom)
        if (last.ticket) await verify(server, last.ticket)
        if (number === undefined) return server.kill().then(() => last)
        const ticket = `event-${number}`
        await server.begin(ticket).catch(() => {})
        const [, version, type] = /Dying after event (\d+), (\S+)/.exec((await server.done).stderr)
        last = { ticket, type, version: Number(version) }
      }
    },

    /** Kills the server again and again until the run has ended or `most` is reached, and returns how many kills met it live. */
    killAtRandom: async (ticket, { below }, most) => {
      let server = await serve()
      await server.begin(ticket)
      const killedAt = []
      do {
        await sleep(below(700))
        killedAt.push(new Date().toISOString())
        await server.kill()
        server = await serve()
      } while (killedAt.length < most && !(await server.isIdle()))
      const end = (await verify(server, ticket)).find(({ type }) => type === "workflow.completed")
      // Only a server that exits saves its compiled code for the later ones.
      server.child.kill()
      await server.done
      return killedAt.filter((at) => at < end.timestamp).length
    }
  }
}
