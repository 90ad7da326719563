// Nodes in this process, one after another, on one database.
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Exit, Scope } from "effect"
import { readFileSync, renameSync } from "node:fs"
import { join } from "node:path"
import { expect, it, onTestFinished, vi } from "vitest"
import { joinCluster } from "../../src/app/cluster.ts"
import { EventStore } from "../../src/services/run/EventStore.ts"
import { Environment } from "../../src/services/system/Environment.ts"
import { environmentIn, fail, pass, startEngine } from "../support/engine.ts"
import { git, makeRepo, scratch, writeFiles } from "../support/scratch.ts"
import { DEV, Story } from "../support/story.ts"
import { query, usePostgres } from "./support/postgres.ts"

const newDatabase = usePostgres()
const until = (condition) => vi.waitUntil(condition, { timeout: 90_000, interval: 100 })

const startNode = async (url, root, script) => {
  const scope = Scope.makeUnsafe()
  const leave = () => Effect.runPromise(Scope.close(scope, Exit.void))
  onTestFinished(leave)
  const options = await joinCluster(url).pipe(
    Scope.provide(scope),
    Effect.provideService(Environment, environmentIn(root)),
    Effect.provide(NodeServices.layer),
    Effect.runPromise
  )
  const node = await startEngine({ ...options, root, script, variables: { RICK_REPOS_PATH: root } })
  return { ...node, stop: () => node.stop().then(leave) }
}

const newHost = (name) => writeFiles(scratch(), { "state/node": name })

it("does not take the workspace of an earlier stay for edits when a run comes back", async () => {
  const url = newDatabase()
  const [a, b] = [newHost("a"), newHost("b")]
  const repo = makeRepo(join(a, "app"), { "a.txt": "start" })
  /** The reviewer gives these verdicts and then hangs. */
  const working = (text, verdicts) => (request) =>
    request.step === "developer" ? { files: { "a.txt": text } } : (verdicts.shift() ?? Effect.never)
  const reviews = (node, count) => until(() => node.promptsOf("reviewer").length === count)

  const first = await startNode(url, a, working("one", []))
  const id = await first.start({ dag: "develop-only", repo })
  await reviews(first, 1)
  await first.stop()
  const second = await startNode(url, b, working("two", [fail("Not so")]))
  await reviews(second, 2)
  await second.stop()
  expect(readFileSync(join(a, "state/workspaces", id, "work/a.txt"), "utf8")).toBe("one")

  const third = await startNode(url, a, working("three", [pass]))
  const run = await third.wait(id)
  expect(git(repo, "show", `${run.branch}:a.txt`)).toBe("two")
  const placed = (await third.events(id)).filter(({ type }) => type === "workflow.placed")
  expect(placed.map(({ payload }) => payload.node)).toEqual(["a", "b", "a"])
})

it("pauses for a base that was not pushed, and fetches it once it is", async () => {
  const url = newDatabase()
  const [a, b] = [newHost("a"), newHost("b")]
  const origin = makeRepo(join(scratch(), "app"))
  const repo = makeRepo(join(a, "app"), { "a.txt": "not pushed" })
  git(b, "clone", origin)
  const first = await startNode(url, a, () => Effect.never)
  const id = await first.start({ dag: "develop-only", repo })
  await until(() => first.requests.length > 0)
  await first.stop()
  renameSync(repo, join(a, "out-of-reach"))

  const second = await startNode(url, b, ({ step }) => (step === "developer" ? { files: { "b.txt": "" } } : pass))
  expect((await second.wait(id)).waiting_on).toMatch(/Node b lacks the run's base.*Push that commit/)
  git(join(a, "out-of-reach"), "push", origin, "trunk:pushed")
  await second.control(id, { type: "resume" })
  expect(git(join(b, "app"), "show", `${(await second.wait(id)).branch}:a.txt`)).toBe("not pushed")
})

it("fails no step when its connections to the database are cut", async () => {
  const url = newDatabase()
  const root = newHost("a")
  const cutting = (request) => {
    query(
      url,
      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'rick'"
    )
    return request.step === "developer" ? { files: { "a.txt": "new" } } : pass
  }
  const node = await startNode(url, root, cutting)
  const run = await node.run({ dag: "develop-only", repo: makeRepo(join(root, "app")) })
  expect(run.status).toBe("completed")
  expect((await node.events(run.workflow_id)).filter(({ type }) => type === "persona.failed")).toEqual([])
})

it("refuses a step's events from a node without the lease, though their versions are free", async () => {
  const url = newDatabase()
  const { runtime } = await startNode(url, newHost("a"), () => pass)
  await until(() => query(url, "SELECT 1 FROM cluster_locks").length > 0)
  const append = (id) => {
    const story = new Story(DEV, { id }).developed().ask({ type: "cancel", reason: "Stop" })
    return runtime.runPromise(EventStore.use((store) => store.append(story)))
  }
  await append("held")
  query(url, "UPDATE cluster_locks SET address = 'another node', acquired_at = now() + interval '1 hour'")
  await expect(append("lost")).rejects.toMatchObject({ _tag: "Conflict" })
})
