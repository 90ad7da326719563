// What the built server does while nobody watches.
import { once } from "node:events"
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { json } from "node:stream/consumers"
import { expect, it, onTestFinished } from "vitest"
import { until } from "../support/cliUser.ts"
import { git, isAlive, makeRepo, writeFiles } from "../support/scratch.ts"
import { newUser, PASS } from "../support/user.ts"

const DEVELOP = `case $RICK_STEP in developer) echo changed > a.txt; echo Edited;; *) ${PASS};; esac`
const read = (file) => (existsSync(file) ? readFileSync(file, "utf8") : "")

const setUp = (settings, script = DEVELOP) => {
  const user = newUser()
  const repo = makeRepo(join(user.root, "project"), { "a.txt": "" })
  user.configure({ ...user.agent(script), ...settings })
  const rick = (...args) => user.rick(args, { cwd: repo })
  return { ...user, repo, rick, run: (...args) => rick("run", "--dag=develop-only", "--json", ...args) }
}

it("tells a command and a webhook, and keeps what the webhook refused until it is replayed", async () => {
  const heard = []
  let status = 500
  const hook = createServer(async (request, response) => {
    heard.push(await json(request))
    response.writeHead(status).end()
  }).listen(0, "127.0.0.1")
  await once(hook, "listening")
  onTestFinished(() => hook.close())
  const command = `printf '%s\\n' "$RICK_STATUS $RICK_MESSAGE" >> ~/heard`
  const { home, rick, run } = setUp({ notify: [`http://127.0.0.1:${hook.address().port}/secret-path`, command] })

  const { branch, workflow_id } = (await run("Fix $(touch ~/run) `a`")).json()
  const letter = await until(async () => heard.length >= 3 && (await rick("dead-letters", "--json")).json()[0])
  expect(letter).toMatchObject({ workflow_id, error: expect.stringMatching(/at 127.0.0.1:\d+ answered 500/) })
  expect(
    read(join(home, "heard"))
      .split("\n")
      .filter((line) => line.startsWith("completed "))
  ).toEqual([expect.stringContaining("completed: Fix $(touch ~/run) `a`")])

  await rick("stop")
  status = 200
  expect((await rick("dead-letters", "replay", String(letter.id))).code).toBe(0)
  expect(heard.slice(3)).toMatchObject([{ event: "workflow.completed", branch, text: expect.stringContaining(branch) }])
  expect((await rick("dead-letters", "--json")).json()).toEqual([])
})

it("keeps the machine awake while a step runs, and reports one that has gone quiet", async () => {
  const user = setUp({ notify: "cat >> ~/heard", timeouts: { stall: "1s" } }, "exec sleep 600")
  const holder = `#!/bin/sh\necho $$ > ~/awake\nexec sleep 600\n`
  user.env.PATH = `${writeFiles(join(user.root, "bin"), { "systemd-inhibit": holder, caffeinate: holder })}:${user.env.PATH}`
  const { workflow_id: id } = (await user.run("Fix a", "--detach")).json()

  expect(JSON.parse(await until(() => read(join(user.home, "heard"))))).toMatchObject({
    event: "workflow.stalled",
    status: "running",
    waiting_on: expect.stringContaining("Nothing was heard from developer")
  })
  const pid = Number(read(join(user.home, "awake")))
  expect(isAlive(pid)).toBe(true)
  await user.rick("cancel", id)
  await until(() => !isAlive(pid))
})

it("removes a workspace only when its work is kept, and a retry brings it back", async () => {
  const script = `case $RICK_STEP in developer) echo changed > a.txt; echo Edited;; *) [ -e "$0.works" ] && ${PASS};; esac`
  const { repo, rick, root, run } = setUp({}, script)
  const { workflow_id: id, workspace } = (await run("Fix a")).json()
  writeFileSync(join(workspace, "notes.txt"), "mine")
  writeFiles(repo, { ".git/info/exclude": "*.local" })
  writeFileSync(join(workspace, "mine.local"), "")
  expect((await rick("workspaces", "clean")).stdout).toMatch(/Kept.*mine\.local/)
  rmSync(join(workspace, "mine.local"))
  expect((await rick("workspaces", "clean")).stdout).toMatch(/Kept.*on no branch/)
  expect((await rick("workspaces", "clean", id.slice(0, 8), "--force")).stdout).toMatch(/Removed/)
  expect([existsSync(workspace), git(repo, "worktree", "list").split("\n").length]).toEqual([false, 1])
  expect(git(repo, "log", "--all", "--format=%H", "--", "notes.txt")).not.toBe("")

  writeFileSync(join(root, "agent.sh.works"), "")
  await rick("retry", id)
  expect(git(repo, "show", `${(await rick("wait", id, "--json")).json().commit}:notes.txt`)).toBe("mine")
  await until(() => !existsSync(workspace))
})
