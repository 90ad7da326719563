// Tests a workflow with a scripted agent: real git and a real store, with no model and no key.
// Run it with `node --test`.
import { Effect } from "effect"
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { test } from "node:test"
import { Rick, Workflows } from "rick"
import { fastEmbeddings, inMemoryStore, scriptedBackends } from "rick/testing"

const agents = scriptedBackends(({ prompt, step }) => {
  if (step === "developer") return { files: { "greeting.txt": prompt.includes("Say please") ? "Please go" : "Go" } }
  return prompt.includes("+Please go")
    ? { answer: { verdict: "pass" } }
    : { answer: { verdict: "fail", findings: [{ description: "Say please" }] } }
})

test("the reviewer's finding reaches the developer, and the fix is committed", async (t) => {
  const home = mkdtempSync(join(tmpdir(), "rick-example-"))
  t.after(() => rmSync(home, { recursive: true }))
  const repo = join(home, "project")
  const git = (...args: Array<string>) => execFileSync("git", ["-C", repo, ...args], { encoding: "utf8" })
  execFileSync("git", ["init", "--quiet", repo])
  git("-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "--allow-empty", "--message=Start")

  // With its own `home`, the test reads none of your settings.
  const rick = Rick.layer({ home, backends: agents, eventStore: inMemoryStore, embeddings: fastEmbeddings })
  const run = await Effect.gen(function* () {
    const workflows = yield* Workflows
    const { workflow_id } = yield* workflows.start({ dag: "develop-only", repo, prompt: "Add a greeting" })
    return yield* workflows.wait(workflow_id)
  }).pipe(Effect.provide(rick), Effect.runPromise)

  assert.equal(run.status, "completed")
  assert.equal(run.round, 2)
  assert.equal(git("show", `${run.commit}:greeting.txt`), "Please go")
})
