// Giving disk space back, and erasing a run, as a user of the binary meets them.
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { expect, it } from "vitest"
import { setUp, until } from "../support/cliUser.ts"
import { startEngine } from "../support/engine.ts"
import { git, makeRepo, scratch, writeFiles } from "../support/scratch.ts"
import { PASS } from "../support/user.ts"
import { query, usePostgres } from "./support/postgres.ts"

const newDatabase = usePostgres()

const filesOf = (directory, prefix) =>
  readdirSync(directory).flatMap((name) => (name.startsWith(prefix) ? [join(directory, name)] : []))

it("erases a run from every answer, from the files, from memory and from a later run's briefing", async () => {
  const FAIL = { verdict: "fail", summary: "Wombat", findings: [{ file: "a.txt", description: "Wombats need cents" }] }
  const user = setUp(`case $RICK_STEP$RICK_ROUND$(grep -v "^- " | grep -c quokka) in
developer?0) echo later > a.txt; echo Edited;;
developer*) echo "round $RICK_ROUND" > a.txt; echo "Fed the numbat";;
reviewer10) ${PASS};;
reviewer1*) echo '${JSON.stringify(FAIL)}';;
*) ${PASS};; esac`)
  const json = async (...args) => (await user.rick([...args, "--json"])).json()
  const { commit, workflow_id: id } = await json("run", "Count the quokka in a.txt")
  const later = await json("run", "Count again in a.txt")
  expect(JSON.stringify(await json("logs", later.workflow_id))).toContain("Wombats need cents")
  const files = () => [...filesOf(user.env.RICK_HOME, "rick.db"), ...filesOf(join(user.repo, ".simple-rick"), "simple")]
  const words = () => {
    const bytes = files().map((file) => readFileSync(file, "latin1").toLowerCase())
    return ["quokka", "wombat", "numbat"].filter((word) => bytes.some((each) => each.includes(word)))
  }
  expect(words()).toHaveLength(3)

  const totals = async () => /completed \(.*\)/.exec((await user.rick(["status", id])).stdout)[0]
  const before = await totals()
  const erased = await json("erase", id.slice(0, 8))
  expect(erased).toMatchObject({ workflow_id: id, lessons: 1 })
  expect(erased.stays[0]).toContain(commit.slice(0, 8))
  expect(words()).toEqual([])
  expect(await totals()).toBe(before)
  const status = await json("status", id)
  expect(status).toMatchObject({ status: "completed", commit, round: 2, title: "[erased]" })
  expect(await user.rick(["publish", id])).toMatchObject({ code: 2, stderr: expect.stringContaining("was erased") })

  await user.rick(["stop"])
  const database = new DatabaseSync(join(user.env.RICK_HOME, "rick.db"))
  database.exec("DELETE FROM runs; UPDATE read_models SET version = 0")
  database.close()
  expect(await json("status", id)).toMatchObject({ ...status, updated_at: expect.any(String), workspace: null })
  expect((await user.rick(["erase", id])).stdout).toContain("What stays:")
  expect(await user.rick(["gc", "--older-than", "soon"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("30d")
  })
  expect((await user.rick(["gc", "--older-than", "0"])).stdout).toMatch(/^Removed the transcripts of 1 run/)
})

it("collects what old runs left, loses no work, and leaves a live run alone", async () => {
  const root = scratch()
  const repo = makeRepo(join(root, "repo"), { "a.txt": "start\n", ".gitignore": "*.private\n" })
  const steps = { workspace: {}, developer: { after: ["workspace"] } }
  const engine = await startEngine({
    root,
    script: () => ({ files: { "a.txt": "edited\n" }, answer: "Edited" }),
    workflows: [{ id: "asks", steps: { ...steps, committer: { after: ["developer"], approve: true } } }]
  })
  const start = async (prompt) => (await engine.run({ dag: "asks", repo, prompt })).workflow_id
  const [live, edited, guarded] = await Promise.all(["Wait", "Edit ".repeat(100_000), "Guard"].map(start))
  writeFiles(repo, { ".rick/config.yaml": "setup: exit 1" })
  const unready = await start("Set up")
  writeFiles(repo, { ".rick/config.yaml": "" })
  for (const id of [edited, guarded]) await engine.control(id, { type: "cancel" })
  const work = (id) => join(root, "state/workspaces", id, "work")
  writeFileSync(join(work(edited), "by hand.txt"), "mine\n")
  writeFiles(work(edited), { "lib/b.py": "", "lib/__pycache__/b.pyc": "", ".pytest_cache/v": "", "target/debug/a": "" })
  writeFileSync(join(work(guarded), "notes.private"), "mine\n")
  const gc = (older_than, dry_run = false) => engine.call("gc", { older_than, dry_run })
  const size = () => filesOf(join(root, "state"), "rick.db").reduce((sum, file) => sum + statSync(file).size, 0)
  const kinds = async (id) => (await engine.call("logs", { id, limit: 99 })).items.map(({ kind }) => kind)

  expect(await gc("30d")).toMatchObject({ workspaces: [], transcripts: { runs: 0 }, kept: [] })
  expect((await engine.call("workspaces", {})).map(({ workspace }) => workspace)).toContain(work(unready))
  const [before, refs] = [size(), git(repo, "for-each-ref")]
  const preview = await gc("0", true)
  expect([existsSync(work(edited)), git(repo, "for-each-ref")]).toEqual([true, refs])
  expect(await kinds(edited)).toContain("prompt")

  const collected = await gc("0")
  expect({ ...preview, dry_run: false, before: collected.before }).toEqual(collected)
  expect(collected.kept).toMatchObject([{ workflow_id: guarded, reason: expect.stringContaining("notes.private") }])
  expect([live, edited, guarded, unready].map((id) => existsSync(work(id)))).toEqual([true, false, true, false])
  expect(git(repo, "worktree", "list")).not.toContain(unready)
  expect(before - size()).toBeGreaterThan(0.9 * collected.transcripts.bytes)
  expect([await kinds(edited), await kinds(live)]).toEqual([["output"], expect.arrayContaining(["prompt"])])

  for (const id of [edited, unready]) await engine.control(id, { type: "retry" })
  expect(await engine.wait(unready)).toMatchObject({ status: "paused" })
  await engine.wait(edited)
  await engine.control(edited, { type: "approve" })
  let ended = await engine.wait(edited)
  if (ended.status === "paused")
    ended = await engine.control(edited, { type: "approve" }).then(() => engine.wait(edited))
  expect(git(repo, "show", `${ended.commit}:by hand.txt`, `${ended.commit}:a.txt`)).toBe("mine\nedited")

  await expect(engine.call("erase", { id: live })).rejects.toThrow("rick cancel")
  expect(await engine.call("status", { id: live })).toMatchObject({ title: "Wait" })
  await engine.control(live, { type: "guide", content: "Mind the bilby", resume: false })
  await engine.control(live, { type: "cancel", reason: "No bilby after all" })
  await engine.call("erase", { id: live })
  expect(JSON.stringify(await engine.events(live))).not.toContain("bilby")
  await expect(engine.control(live, { type: "retry" })).rejects.toThrow("was erased")
})

it("drops a cluster's bundles of a completed run, and keeps those of one that can be retried", async () => {
  const url = newDatabase()
  const user = setUp()
  const steps = {
    workspace: {},
    developer: { after: ["workspace"] },
    committer: { after: ["developer"], approve: true }
  }
  writeFiles(user.home, { ".config/rick/workflows/asks.yaml": JSON.stringify({ id: "asks", steps }) })
  const server = user.start(["serve", "--addr", ":0", "--db", url])
  await until(() => server.output.stdout.includes("Rick is serving"))
  const json = async (...args) => (await user.rick([...args, "--json"])).json()
  const [done, stopped] = await Promise.all([json("run", "Finish"), json("run", "Quokka", "--dag", "asks")])
  await json("cancel", stopped.workflow_id)
  await until(async () => (await json("status", done.workflow_id)).workspace === null)
  const bundled = () => query(url, "SELECT DISTINCT run FROM checkpoints").flat()

  expect(await json("gc", "--older-than", "0")).toMatchObject({
    bundles: { runs: 1 },
    transcripts: { runs: 2 },
    kept: []
  })
  expect(bundled()).toEqual([stopped.workflow_id])
  expect((await user.rick(["diff", done.workflow_id])).stdout).toContain("+round 1")

  await json("erase", stopped.workflow_id)
  expect(bundled()).toEqual([])
  const holding = `SELECT relname FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 't', 'i')
    AND position('uokka' IN pg_read_binary_file(pg_relation_filepath(oid))) > 0`
  query(url, "CHECKPOINT")
  expect(query(url, holding)).toEqual([])
  expect(query(url, holding.replace("uokka", "Finish"))).not.toEqual([])
})
