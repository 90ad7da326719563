// `rick serve --db postgres://…`, with a home and a clone for each node.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { expect, it, vi } from "vitest"
import { DEVELOP } from "../support/cliUser.ts"
import { git, makeRepo, scratch, writeFiles } from "../support/scratch.ts"
import { newUser } from "../support/user.ts"
import { freePort, PASSWORD, query, usePostgres } from "./support/postgres.ts"

const newDatabase = usePostgres()
const until = (condition) => vi.waitUntil(condition, { timeout: 90_000, interval: 200 })

/** Its reviewer hangs for as long as its home has a file `hold`. */
const startNode = async (url, variables) => {
  const repos = scratch()
  const user = newUser({ RICK_REPOS_PATH: repos, ...variables })
  const script = `if [ $RICK_STEP = developer ]; then printf '\\0\\377' >> data.bin; echo "Edited it" > "$HOME/developed"; fi
    while [ $RICK_STEP = reviewer ] && [ -e "$HOME/hold" ]; do echo > "$HOME/held"; sleep 0.1; done\n${DEVELOP}`
  user.configure({ ...user.agent(script), sandbox: "host", checks: { test: "grep -q round a.txt" } })
  const server = user.start(["serve", "--addr", ":0", "--db", url])
  await until(() => server.output.stdout.includes("Rick is serving") || server.child.exitCode !== null)
  expect(server.child.exitCode, server.output.stderr).toBeNull()
  const name = readFileSync(join(user.env.RICK_HOME, "node"), "utf8")
  return { ...user, ...server, name, repos, repo: join(repos, "app") }
}

it("carries a run on with another node's clone after its developer's step, and answers for it on any node", async () => {
  const url = newDatabase()
  const origin = makeRepo(join(scratch(), "app"), { "a.txt": "start\n" })
  const first = await startNode(url)
  git(first.repos, "clone", origin)
  writeFiles(first.home, { hold: "" })
  const id = (await first.rick(["run", "Fix a", "--detach"], { cwd: first.repo })).stdout.trim()
  await until(() => existsSync(join(first.home, "held")))
  const tree = git(
    first.repo,
    "rev-parse",
    `${git(first.repo, "for-each-ref", "--format=%(refname)", "refs/rick").split("\n")[0]}^{tree}`
  )
  first.child.kill("SIGKILL")
  for (const gone of [first.repo, join(first.home, "hold"), join(first.env.RICK_HOME, "server.json")])
    rmSync(gone, { recursive: true })

  const nodes = await Promise.all([
    startNode(url),
    startNode(url.replace(`:${PASSWORD}`, ""), { PGPASSWORD: PASSWORD })
  ])
  const paused = (await nodes[0].rick(["wait", id, "--json"])).json()
  expect(paused).toMatchObject({ status: "paused", waiting_on: expect.stringMatching(/no clone of app.*rick resume/) })
  const owner = nodes.find(({ name }) => paused.waiting_on.includes(name))
  const other = nodes.find((node) => node !== owner)
  expect((await other.rick(["resume", id])).stderr).toContain(`Node ${owner.name} has no clone of app`)

  for (const { repos } of nodes) git(repos, "clone", origin)
  writeFiles(owner.home, { hold: "" })
  expect((await other.rick(["resume", id])).code).toBe(0)
  await until(() => existsSync(join(owner.home, "held")))
  const follower = other.start(["wait", id, "--json"])
  const [diff, logs] = await Promise.all([other.rick(["diff", id]), other.rick(["logs", id])])
  expect([diff.stdout, logs.stdout]).toEqual([
    expect.stringContaining("+round 1"),
    expect.stringContaining("Edited it")
  ])
  rmSync(join(owner.home, "hold"))
  const run = (await follower.done).json()
  expect(run).toMatchObject({ status: "completed", repo: owner.repo })
  expect(git(owner.repo, "rev-parse", `${run.branch}^{tree}`)).toBe(tree)
  expect(git(owner.repo, "diff", "--name-only", "trunk", run.branch)).toBe("a.txt\ndata.bin")
  expect(nodes.map(({ home }) => existsSync(join(home, "developed")))).toEqual([false, false])

  // The node that ended the run cleans up and learns, once.
  const stored = (type) => query(url, `SELECT node FROM events WHERE type = '${type}'`).flat()
  await until(() => stored("workspace.removed").length > 0)
  expect([stored("workspace.removed"), readdirSync(join(owner.env.RICK_HOME, "workspaces"))]).toEqual([
    [owner.name],
    []
  ])
  const learners = () =>
    query(
      url,
      "SELECT name FROM subscribers WHERE name LIKE 'lessons@%' AND position >= (SELECT position FROM events WHERE type = 'workflow.completed')"
    ).flat()
  await until(() => learners().length > 0)
  expect([learners(), query(url, "SELECT error FROM dead_letters")]).toEqual([[`lessons@${owner.name}`], []])

  // A follow-up needs the commit, which only the database has once its node has left.
  expect((await owner.rick(["stop"])).code).toBe(0)
  rmSync(owner.repo, { recursive: true })
  const started = (await other.rick(["guide", id, "Once more", "--json"])).json()
  const next = (await other.rick(["wait", started.workflow_id, "--json"])).json()
  expect(git(other.repo, "rev-parse", `${next.branch}^`)).toBe(run.commit)

  const [[address]] = query(url, "SELECT split_part(address, '@', 2) FROM cluster_runners ORDER BY last_heartbeat DESC")
  expect(address).toMatch(/^127\.0\.0\.1:/)
  for (const headers of [{}, { authorization: `Bearer ${other.token()}` }])
    expect((await fetch(`http://${address}/`, { method: "POST", headers, body: "" })).status).toBe(401)
  expect(JSON.stringify([first.output, ...nodes.map(({ output }) => output), other.server()])).not.toContain(PASSWORD)
})

it("refuses a database or an address that it cannot use, and never repeats the password", async () => {
  const url = newDatabase()
  const closed = `127.0.0.1:${await freePort()}`
  const cases = [
    [["--db", url.replace(PASSWORD, "wrong-secret")], /password authentication failed/],
    [["--db", `postgres://rick:wrong-secret@${closed}/rick`], /Check that PostgreSQL is running/],
    [["--db", `postgres://rick:wrong-secret/x@${closed}/rick`], /not a valid URL/],
    [["--db", `postgres://rick:a@wrong-secret?x@${closed}/rick`], /not a valid URL/],
    [["--db", `mysql://rick:wrong-secret@${closed}/rick`], /or a postgres:\/\/ URL/],
    [["--db", url, "--node-addr", "0.0.0.0:0"], /this host's own name or address/],
    [["--node-addr", ":0"], /Add --db postgres/]
  ]
  await Promise.all(
    cases.map(async ([flags, message]) => {
      const { code, stderr, stdout } = await newUser().rick(["serve", "--addr", ":0", ...flags])
      expect([code > 0, stderr]).toEqual([true, expect.stringMatching(message)])
      expect(stdout + stderr).not.toMatch(/wrong-secret|made-up/)
    })
  )
})
