// Three nodes on one database, of which one dies and one freezes.
import { fork } from "node:child_process"
import { once } from "node:events"
import { existsSync, readFileSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { json } from "node:stream/consumers"
import { expect, it, onTestFinished, vi } from "vitest"
import { environmentIn } from "../support/engine.ts"
import { scratch, writeFiles } from "../support/scratch.ts"
import { query, usePostgres } from "./support/postgres.ts"

const RUNS = 200
const newDatabase = usePostgres()
const until = (condition) => vi.waitUntil(condition, { timeout: 100_000, interval: 400 })

const webhook = async () => {
  const heard = []
  const server = createServer(async (request, response) => {
    heard.push(await json(request).catch(() => ({})))
    response.end()
  }).listen(0, "127.0.0.1")
  onTestFinished(() => void server.close())
  await once(server, "listening")
  return { heard, url: `http://127.0.0.1:${server.address().port}` }
}

it("finishes 200 runs, with every outside effect once, while one node is killed and one is frozen and thawed", async () => {
  const url = newDatabase()
  const outside = writeFiles(scratch(), { ledger: "" })
  const hook = await webhook()
  const start = async (name, fate) => {
    const root = writeFiles(scratch(), { "state/node": name, "config/config.yaml": `notify: ["${hook.url}"]` })
    const options = JSON.stringify({ environment: environmentIn(root), fate, name, outside, url })
    const child = fork(join(import.meta.dirname, "support/clusterNode.ts"), [options], { execArgv: ["--no-warnings"] })
    onTestFinished(() => void child.kill("SIGKILL"))
    await once(child, "message")
    return child
  }
  const [, frozen, steady] = await Promise.all([
    start("killed", "SIGKILL"),
    start("frozen", "SIGSTOP"),
    start("steady")
  ])
  const count = (rows) => Number(query(url, `SELECT count(*) FROM ${rows}`)[0][0])
  const holders = () =>
    count(`(SELECT FROM cluster_locks WHERE acquired_at > now() - interval '4 seconds'
      GROUP BY address HAVING count(*) BETWEEN 16 AND 40) AS holders`)
  await until(() => holders() === 3)
  // Hosts that are given one address still hold leases of their own.
  expect(
    count("(SELECT DISTINCT split_part(address, '@', 1) FROM cluster_locks WHERE address LIKE '%@%') AS nodes")
  ).toBe(3)

  steady.send(RUNS)
  await until(() => ["killed", "frozen"].every((name) => existsSync(join(outside, `${name}.fell`))))
  // Every run is then at the gate, on the one node that is left.
  const atGate = `events WHERE node = 'steady' AND type = 'persona.started' AND event LIKE '%"gate"%'`
  await until(() => count(`(SELECT DISTINCT stream FROM ${atGate}) AS runs`) === RUNS)
  const thawedAt = Number(query(url, "SELECT max(position) FROM events")[0][0])
  frozen.kill("SIGCONT")
  await until(() => holders() === 2)
  writeFiles(outside, { open: "" })
  await until(() => count("runs WHERE status = 'completed'") === RUNS)

  const events = query(url, "SELECT position, node, event FROM events ORDER BY position").map(
    ([position, node, event]) => ({ position: Number(position), node, ...JSON.parse(event) })
  )
  const runs = Map.groupBy(events, (event) => event.correlation_id)
  const effects = readFileSync(join(outside, "ledger"), "utf8").trimEnd().split("\n")
  expect(effects.toSorted()).toEqual([...runs.keys()].flatMap((id) => [`${id} first`, `${id} last`]).toSorted())
  for (const stream of runs.values()) {
    const of = (...types) => stream.filter(({ type }) => types.includes(type))
    expect(stream.map(({ version }) => version)).toEqual(stream.map((_, index) => index + 1))
    expect(of("persona.completed").map(({ payload }) => payload.persona)).toEqual(["first", "gate", "last"])
    expect(of("persona.completed", "persona.interrupted")).toHaveLength(of("persona.started").length)
  }

  // The thawed node works again, and stores nothing for an attempt from before.
  const thawed = events.filter(({ node, position }) => node === "frozen" && position > thawedAt)
  const attemptOf = ({ correlation_id, payload }) => `${correlation_id} ${payload.persona} ${payload.attempt}`
  const begun = thawed.filter(({ type }) => type === "persona.started").map(attemptOf)
  expect(begun).not.toEqual([])
  expect(begun).toEqual(
    expect.arrayContaining(thawed.filter(({ type }) => /^effect|^persona.completed/.test(type)).map(attemptOf))
  )

  // A delivery that is under way when its node hands over may be repeated.
  const told = () => hook.heard.filter(({ event }) => event === "workflow.completed").map((each) => each.workflow_id)
  await until(() => new Set(told()).size === RUNS)
  expect(told().length).toBeLessThanOrEqual(RUNS + 1)

  // Both nodes fell with runs in hand, and the steady one took over every one of them.
  for (const name of ["killed", "frozen"]) {
    const heirs = [...runs.values()].flatMap((stream) => {
      const last = stream.findLastIndex(({ node, position }) => node === name && position <= thawedAt)
      return last < 0 ? [] : [stream.slice(last).some(({ node }) => node === "steady")]
    })
    expect(new Set(heirs), name).toEqual(new Set([true]))
  }
})
