// Runs whose server is stopped or killed, or which are paused or cancelled, in the middle of a step.
import { existsSync, readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { DEVELOP, setUp, until } from "../support/cliUser.ts"
import { git, isAlive, writeFiles } from "../support/scratch.ts"

describe("while a step hangs", () => {
  /** The reviewer hangs for as long as the file `hold` exists, and notes its process id. */
  const hanging = async () => {
    const user = setUp(
      `if [ $RICK_STEP = reviewer ]; then cat > "$HOME/prompt"; echo $$ > "$HOME/pid"; while [ -e "$HOME/hold" ]; do sleep 0.05; done; fi\n${DEVELOP}`
    )
    writeFiles(user.home, { hold: "" })
    const id = (await user.rick(["run", "Fix a", "--dag", "develop-only", "--detach"])).stdout.trim()
    const pidFile = join(user.home, "pid")
    const agent = await until(() => existsSync(pidFile) && Number(readFileSync(pidFile, "utf8")))
    return { ...user, id, agent, release: () => rmSync(join(user.home, "hold")) }
  }

  it("kill -9 and a restart end the orphan, and finish the run without repeating finished steps", async () => {
    const { agent, calls, id, release, repo, rick, server } = await hanging()
    const { pid } = server()
    process.kill(pid, "SIGKILL")
    await until(() => !isAlive(pid))
    expect(isAlive(agent)).toBe(true)

    await rick(["status"])
    expect(isAlive(agent)).toBe(false)
    release()
    const run = (await rick(["wait", id, "--json"])).json()
    expect(run.steps.map(({ attempt, status }) => `${status} ${attempt}`)).toEqual([
      "passed 1",
      "passed 1",
      "passed 2",
      "passed 1"
    ])
    expect([calls(), git(repo, "branch", "--list", "rick/*").trim()]).toEqual([
      ["developer", "reviewer", "reviewer"],
      run.branch
    ])
  })

  it("a follower outlives a crash of the server", async () => {
    const { id, release, server, start } = await hanging()
    const follower = start(["wait", id])
    await until(() => follower.output.stderr.includes("✓ developer"))
    process.kill(server().pid, "SIGKILL")
    release()
    const { code, stderr } = await follower.done
    expect([code, stderr.match(/✓ developer/g).length]).toEqual([0, 1])
  })

  it("stop interrupts it without failing the run, and tells the follower", async () => {
    const { agent, id, release, rick, start } = await hanging()
    const follower = start(["wait", id])
    await until(() => follower.output.stderr.includes("✓ developer"))
    const tail = start(["logs", id, "-f"])
    await until(() => tail.output.stdout.includes("Edited it"))
    expect((await rick(["stop", "--json"])).json()).toEqual({ stopped: true })
    expect([isAlive(agent), await follower.done]).toMatchObject([
      false,
      { code: 1, stderr: expect.stringContaining("The server was stopped") }
    ])
    expect((await tail.done).code).toBe(1)
    expect((await rick(["stop"])).stdout).toMatch(/No server is running/)
    release()
    expect((await rick(["wait", id])).code).toBe(0)
  })

  it("pause lets it finish and holds the next, until resume", async () => {
    const { id, release, rick } = await hanging()
    expect((await rick(["pause", id, "--json"])).json().status).toBe("paused")
    release()
    await until(async () => (await rick(["status", id, "--json"])).json().steps[2].status === "passed")
    expect(await rick(["wait", id])).toMatchObject({ code: 3, stdout: expect.stringContaining("rick resume") })
    await rick(["resume", id])
    expect((await rick(["wait", id])).code).toBe(0)
  })

  it("cancel ends it, and retry brings guidance to the next attempt", async () => {
    const { agent, home, id, release, rick } = await hanging()
    await rick(["guide", id, "Mind", "the", "gap", "--step", "reviewer"])
    await rick(["cancel", id])
    await until(() => !isAlive(agent))
    expect([(await rick(["wait", id])).code, (await rick(["resume", id])).stderr]).toEqual([
      1,
      expect.stringContaining("rick retry")
    ])
    release()
    await rick(["retry", id])
    expect([(await rick(["wait", id])).code, readFileSync(join(home, "prompt"), "utf8")]).toEqual([
      0,
      expect.stringContaining("Mind the gap")
    ])
  })
})

it("makes one commit when the server is killed between the branch and its record", async () => {
  const { env, repo, rick } = setUp()
  // The real git, except that the server dies the moment that a branch has been made.
  const bin = writeFiles(join(env.HOME, "bin"), {
    git: `#!/bin/sh\nPATH='${env.PATH}' git "$@" || exit\ncase "$*" in *update-ref*refs/heads/*) kill -9 $PPID;; esac\n`
  })
  const run = await rick(["run", "Fix a", "--json"], { env: { PATH: `${bin}:${env.PATH}` } })
  expect(run.json()).toMatchObject({
    status: "completed",
    branch: "rick/fix-a",
    steps: expect.arrayContaining([expect.objectContaining({ id: "committer", attempt: 2 })])
  })
  expect(git(repo, "branch", "--list", "rick/*").trim()).toBe("rick/fix-a")
})

it("announces a spent quota, and finishes after the reset and a crash, having used no attempt", async () => {
  const user = setUp()
  const reset = Math.ceil(Date.now() / 1000) + 10
  const say = (event) => `printf '%s\\n' '${JSON.stringify(event)}'`
  writeFiles(user.root, {
    claude: `#!/bin/sh
      if [ $(date +%s) -lt ${reset} ]; then
        echo >> ~/refused
        ${say({ type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt: reset } })}
        ${say({ type: "result", is_error: true, result: "No quota" })}
      else
        echo changed > a.txt
        ${say({ type: "result", is_error: false, result: '{"verdict":"pass"}' })}
      fi`
  })
  user.env.RICK_CLAUDE_BIN = join(user.root, "claude")
  user.configure({ sandbox: "host", max_iterations: 0, notify: "cat >> ~/heard", timeouts: { stall: "3s" } })
  const { workflow_id: id } = (await user.rick(["run", "Fix a", "--dag=develop-only", "--detach", "--json"])).json()
  const heard = join(user.home, "heard")
  await until(() => existsSync(heard) && readFileSync(heard, "utf8").includes("developer waits until"))
  const { pid } = user.server()
  process.kill(pid, "SIGKILL")
  await until(() => !isAlive(pid))

  expect((await user.rick(["wait", id, "--json"])).json()).toMatchObject({ status: "completed", round: 1 })
  expect(readFileSync(join(user.home, "refused"), "utf8")).toBe("\n")
  expect((await user.rick(["events", id])).stdout).not.toContain("persona.failed")
})
