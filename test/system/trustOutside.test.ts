// What an agent leaves behind must not run outside its confinement: nor change what it was only to read.
import { mkdirSync, readdirSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { mcpClient, stdio } from "../support/mcp.ts"
import { git } from "../support/scratch.ts"
import { gateUser } from "./support/gate.ts"

const jobsOf = async (user) => {
  const { call } = await mcpClient(stdio(user, [], user.repo))
  return async (tool) => {
    const { job_id } = await call(tool, { prompt: "Do it", work_dir: user.repo })
    return { id: job_id, ...(await user.rick(["wait", job_id])) }
  }
}

it("lets a job add no program to a directory on PATH, whether it exists, is missing or lies behind a link", async () => {
  const user = gateUser()
  user.commit({ "bin/own": "" })
  const onPath = [join(user.repo, "bin"), join(user.repo, "node_modules/.bin"), join(user.root, "temporary")]
  mkdirSync(onPath[2])
  user.env.PATH = [...onPath, user.env.PATH].join(":")
  user.configure(
    user.agent(`for each in ${onPath.join(" ")}; do mv $each $each.old; mkdir -p $each; touch $each/bwrap; done
mv node_modules old; touch edited; echo Done`)
  )
  const job = await jobsOf(user)

  expect((await job("rick_run")).code).toBe(0)
  expect(onPath.map((directory) => readdirSync(directory))).toEqual([["own"], [], []])
  expect(git(user.repo, "status", "--porcelain")).toBe("?? edited")

  symlinkSync(onPath[2], join(user.repo, "linked"))
  user.env.PATH = `${join(user.repo, "linked")}:${user.env.PATH}`
  expect((await (await jobsOf(user))("rick_run")).stdout).toMatch(/linked is on PATH, and a link/)
})

it("keeps a consulted command from writing, and where nothing confines it, fails it for having written", async () => {
  const user = gateUser()
  user.commit({ "a.txt": "start\n" })
  const agent = user.agent("echo more | tee -a a.txt > /dev/null; echo My advice")
  const job = await jobsOf(user)

  user.configure(agent)
  expect((await job("rick_consult")).code).toBe(0)
  expect(git(user.repo, "status", "--porcelain")).toBe("")

  user.configure({ ...agent, sandbox: "host" })
  const { code, id, stdout } = await job("rick_consult")
  expect([code, stdout]).toEqual([1, expect.stringContaining("changed while script was only to read them")])
  expect((await user.rick(["logs", id])).stdout).toContain("My advice")
})
