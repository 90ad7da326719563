// What a run can and cannot do after a clean-up that was cut short, and after an erasure.
import { rmSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { startEngine } from "../support/engine.ts"
import { git, makeRepo, scratch } from "../support/scratch.ts"

it("takes no half-deleted workspace for edits, and follows up no erased run", async () => {
  const root = scratch()
  const repo = makeRepo(join(root, "repo"), { "a.txt": "start\n", "b.txt": "kept\n" })
  const steps = {
    workspace: {},
    developer: { after: ["workspace"] },
    committer: { after: ["developer"], approve: true }
  }
  const engine = await startEngine({
    root,
    script: () => ({ files: { "a.txt": "edited\n" }, answer: "Edited" }),
    workflows: [{ id: "asks", steps }]
  })
  const { workflow_id: id, workspace } = await engine.run({ dag: "asks", repo, prompt: "Edit" })
  await engine.control(id, { type: "cancel" })
  for (const name of ["../made.json", "b.txt"]) rmSync(join(workspace, name))

  await engine.control(id, { type: "retry" })
  await engine.wait(id)
  await engine.control(id, { type: "approve" })
  const { commit } = await engine.wait(id)
  expect(git(repo, "show", `${commit}:a.txt`, `${commit}:b.txt`)).toBe("edited\nkept")

  await engine.call("erase", { id })
  await expect(engine.control(id, { type: "guide", content: "More", resume: false })).rejects.toThrow("was erased")
  await expect(engine.call("gc", { older_than: "2999-01-01", dry_run: true })).rejects.toThrow("past date")
})
