import { appendFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { pass, startEngine } from "../../support/engine.ts"
import { edit, setUp } from "../../support/project.ts"
import { fingerprint, git, makeRepo, scratch, writeFiles } from "../../support/scratch.ts"

it("sends back a nested repository rather than commit without its files", async () => {
  const developer = (request) => {
    if (request.round === 1) makeRepo(join(request.cwd, "app"), { "main.js": "" })
    else rmSync(join(request.cwd, "app/.git"), { recursive: true })
    return edit(request)
  }
  const rick = await setUp({ developer })
  expect(rick.changed(await rick.run())).toEqual(["a.txt", "app/main.js"])
  expect(rick.promptsOf("developer")[1]).toContain("app/: a commit cannot hold a nested git repository")
})

it("commits a file of setup's once it is edited, and tells the judges of new ignored files", async () => {
  const files = { "config.json": "edited", "src/ignored-plan.js": "" }
  const rick = await setUp({
    files: { "src/a.js": "" },
    config: { setup: "touch config.json other ignored-cache" },
    developer: () => ({ files })
  })
  expect(rick.changed(await rick.run())).toEqual(["config.json"])
  expect(rick.promptsOf("reviewer")[0].split("# New files that git ignores")[1]).toContain(
    "```text\nsrc/ignored-plan.js\n```"
  )
})

it("takes no line ends for a change that the agent did not touch", async () => {
  const rick = await setUp({
    files: { "w.txt": "one\r\n" },
    developer: ({ round }) => (round === 1 ? {} : { files: { "new.txt": "x\n" } })
  })
  writeFiles(rick.repo, { ".gitattributes": "*.txt text\n" })
  git(rick.repo, "add", ".gitattributes")
  git(rick.repo, "commit", "-m", "Attributes")
  appendFileSync(join(rick.repo, ".git/config"), "[core]\nautocrlf = true\nsafecrlf = true\n")
  const run = await rick.run()
  expect([run.round, rick.changed(run)]).toEqual([2, ["new.txt"]])
})

it("gives checks the line ends that the change's own attributes ask for", async () => {
  const rick = await setUp({
    files: { "w.txt": "one\n" },
    config: { checks: { test: "test $(wc -c < w.txt) = 5" }, max_iterations: 0 },
    developer: () => ({ files: { ".gitattributes": "w.txt text eol=crlf\n" } })
  })
  expect((await rick.run()).status).toBe("completed")
})

it("gives checks the submodules, and sends back an edit inside one", async () => {
  const developer = (request) => ({
    files: { ...edit(request).files, "vendor/lib/x": request.round === 1 ? "edited" : "from the library" }
  })
  const rick = await setUp({ developer, config: { checks: { test: "grep library vendor/lib/x && grep 3 a.txt" } } })
  git(
    rick.repo,
    "-c",
    "protocol.file.allow=always",
    "submodule",
    "add",
    makeRepo(scratch(), { x: "from the library" }),
    "vendor/lib"
  )
  git(rick.repo, "commit", "-m", "Vendor")
  const before = fingerprint(rick.repo)
  const run = await rick.run()
  expect([run.round, rick.changed(run), fingerprint(rick.repo)]).toEqual([3, ["a.txt"], before])
  expect(rick.promptsOf("developer")[1]).toContain("vendor/lib/: a commit cannot hold")
})

it("outlives its workspace, and the linked worktree that it was started from", async () => {
  let answer = { answer: "no verdict" }
  const rick = await setUp({ reviewer: () => answer })
  const linked = join(scratch(), "linked")
  git(rick.repo, "worktree", "add", "--detach", linked)
  const { workflow_id, workspace } = await rick.run({ repo: linked, dag: "develop-only" })
  git(rick.repo, "worktree", "remove", linked)
  rmSync(join(workspace, ".."), { recursive: true })
  answer = pass
  await rick.control(workflow_id, { type: "resume" })
  expect(git(rick.repo, "show", `${(await rick.wait(workflow_id)).branch}:a.txt`)).toBe("round 1")
})

it("shows a broken check behind an idle developer, and finishes once the check is mended", async () => {
  const rick = await setUp({
    developer: () => ({ files: { "a.txt": "right" } }),
    config: { checks: { test: "no-such-tool" }, max_iterations: 1 }
  })
  const { findings, workflow_id } = await rick.run()
  expect(findings[0]).toMatch(/quality-gate: .*no-such-tool/)
  rick.configure({ max_iterations: 1 })
  await rick.control(workflow_id, { type: "resume" })
  expect((await rick.wait(workflow_id)).status).toBe("completed")
})

it("does not commit beside a command that fails", async () => {
  const rick = await setUp()
  const steps = {
    workspace: {},
    developer: { after: "workspace" },
    test: { after: "developer", run: "false" },
    committer: { after: "developer" }
  }
  writeFiles(rick.repo, { ".rick/workflows/mine.yaml": JSON.stringify({ id: "mine", steps }) })
  expect([(await rick.run({ dag: "mine" })).status, git(rick.repo, "branch", "--list", "rick/*")]).toEqual([
    "failed",
    ""
  ])
})

it("keeps a private key out of the log when an agent prints it line by line", async () => {
  const key = ["-----BEGIN RSA PRIVATE" + " KEY-----", "MIIEowIBAAKCAQEAq8Zr2LmV9xKp", "-----END RSA PRIVATE KEY-----"]
  const script = `${[...key, "afterwards"].map((line) => `echo '${line}' >&2`).join("; ")}; exit 1`
  const engine = await startEngine({ settings: { backends: { mine: { command: ["sh", "-c", script] } } } })
  const run = await engine.run({ repo: makeRepo(scratch()), dag: "develop-only" })
  const { items } = await engine.call("logs", { id: run.workflow_id, kind: "log", limit: 99 })
  expect(items.map(({ text }) => text)).toEqual(["afterwards"])
})
