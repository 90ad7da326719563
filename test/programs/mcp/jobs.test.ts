// Jobs, workspaces and diffs, through the official MCP client.
import { existsSync, readFileSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it, vi } from "vitest"
import { mcpClient, stdio } from "../../support/mcp.ts"
import { fingerprint, makeRepo, writeFiles } from "../../support/scratch.ts"
import { newUser } from "../../support/user.ts"

const AGENT = `prompt=$(cat)
case $prompt in *EDIT*) echo edited > a.txt; echo Edited;; *MUTE*) ;; *HANG*) exec sleep 600;; *) printf '%s' "$prompt";; esac`

const connect = async () => {
  const user = newUser()
  const repo = makeRepo(join(user.root, "project"), { "a.txt": "start\n", ".gitignore": "installed\n" })
  user.configure({ ...user.agent(AGENT), setup: "touch installed" })
  const { call } = await mcpClient(stdio(user, ["--project", repo]))
  const job = async (tool, args) =>
    call("rick_job_inspect", { job_id: (await call(tool, args)).job_id, wait_seconds: 30 })
  return { call, job, repo }
}

it("consults, lists and cancels", async () => {
  const { call, job, repo } = await connect()
  writeFiles(repo, { "notes.md": "Uncommitted thoughts" })
  const { output, status } = await job("rick_consult", {
    prompt: "Why?",
    mode: "architect",
    context_files: ["notes.md"]
  })
  expect([status.status, output]).toEqual(["completed", expect.stringMatching(/Why\?[^]*Uncommitted thoughts/)])
  expect(await call("rick_consult", { prompt: "Why?", mode: "architekt" })).toMatch(/architect/)
  expect(await call("rick_consult", { prompt: "Why?", context_files: ["gone.md"] })).toMatch(/gone\.md/)

  writeFiles(repo, { ".env": "A=b" })
  symlinkSync(".env", join(repo, "link.txt"))
  expect(await call("rick_consult", { prompt: "Why?", context_files: ["link.txt"] })).toMatch(/file of secrets/)
  expect((await job("rick_consult", { prompt: "MUTE" })).status.error).toMatch(/no answer/)

  const { job_id } = await call("rick_consult", { prompt: "HANG" })
  expect((await call("rick_job_cancel", { job_id })).status).toBe("cancelled")
  const { backends, list } = await call("rick_job_inspect", { include: ["list", "backends"] })
  expect(list.map((each) => each.status)).toEqual(["cancelled", "failed", "completed"])
  expect(backends).toContainEqual({ name: "script", default: true, problem: null })
  expect(backends).toContainEqual({ name: "claude", default: false, problem: expect.stringContaining("claude") })
})

it("edits in a new worktree unless it is given a directory, and cleans up only what holds no work", async () => {
  const { call, job, repo } = await connect()
  const before = fingerprint(repo)
  const { status } = await job("rick_run", { prompt: "EDIT" })
  expect((await call("rick_diff_viewer", { workflow_id: status.job_id })).diff).toContain("-start\n+edited")
  expect(fingerprint(repo)).toEqual(before)

  const { path } = await call("rick_workspace", { action: "setup", ticket: "T-1" })
  expect(existsSync(join(path, "installed"))).toBe(true)
  expect((await call("rick_workspace", { action: "list" })).workspaces).toMatchObject([
    { path, ticket: "T-1" },
    { path: status.workspace }
  ])
  expect(await call("rick_workspace", { action: "cleanup", path: repo })).toMatch(/not one of Rick's/)
  const { job_id } = await call("rick_run", { prompt: "HANG", work_dir: path })
  expect((await call("rick_workspace", { action: "cleanup", path })).results[0].kept).toMatch(/still using/)
  await call("rick_job_cancel", { job_id })
  const { results } = await call("rick_workspace", { action: "cleanup" })
  expect(results.map(({ kept }) => kept)).toEqual([
    expect.stringMatching(/when it is named/),
    expect.stringMatching(/on no branch/)
  ])
  await vi.waitFor(
    async () => expect((await call("rick_workspace", { action: "cleanup", ticket: "T-1" })).results[0].kept).toBeNull(),
    10_000
  )
  expect([existsSync(path), existsSync(status.workspace)]).toEqual([false, true])

  await job("rick_run", { prompt: "EDIT", work_dir: repo })
  expect(readFileSync(join(repo, "a.txt"), "utf8")).toBe("edited\n")
})
