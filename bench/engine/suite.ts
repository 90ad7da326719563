/** The engine beside LangGraph, DBOS and Restate. */
import assert from "node:assert/strict"
import { spawnSync, type SpawnSyncReturns } from "node:child_process"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { build } from "rolldown"
import { asServer } from "../../rolldown.config.js"
import { SERVER_NODE_FLAGS } from "../../src/domain/api/server.ts"
import { installPackages } from "../packages.ts"
import { postgresPrograms } from "../peers/postgres.ts"
import { interleave, median, type Row, type Suite } from "../suite.ts"
import type { Figures } from "./pass.ts"

const PASSES = 3
const bench = join(import.meta.dirname, "..")

const LOOPBACK_ONLY = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]

/** A process inherits its parent's peak RSS, so each pass gets a small shell for a parent. */
const FORKED = ["/bin/sh", "-c", '"$@"; exit $?', "sh"]

interface Engine {
  readonly name: string
  readonly file: string
  /** Node's own. */
  readonly flags?: ReadonlyArray<string>
  /** A command that its passes run under. */
  readonly under?: ReadonlyArray<string>
  /** What it needs and this machine does not have. */
  readonly lacks?: () => string | undefined
}

const execute = ([program = "", ...args]: ReadonlyArray<string>): SpawnSyncReturns<string> =>
  // The empty environment keeps out a user's settings for tracing and hosted services, which would slow a peer.
  spawnSync(program, args, { env: { TMPDIR: tmpdir() }, encoding: "utf8" })

const RICK: Engine = { name: "Rick", file: "engine/rick.ts", flags: SERVER_NODE_FLAGS }
const ON_DEFAULTS: Engine = { name: "Rick on Node's defaults", file: RICK.file }
const PASS = "engine/pass.ts"

/** Beside its source, since each finds its packages from its own place. */
const built = (file: string): string => join(bench, file.replace(/\.ts$/, ".bundle.mjs"))

/**
 * Node's type stripping takes memory of its own, so no pass loads TypeScript. Rick is bundled as its server is, and the
 * peers' packages stay as they are installed.
 */
const compile = (file: string): Promise<unknown> =>
  build({
    ...(file === RICK.file ? asServer : { platform: "node", external: /^[^./]/ }),
    input: join(bench, file),
    output: { file: built(file), codeSplitting: false }
  })

const PEERS: ReadonlyArray<Engine> = [
  { name: "LangGraph", file: "peers/langgraph.ts" },
  {
    name: "DBOS",
    file: "peers/dbos.ts",
    lacks: () => (postgresPrograms() ? undefined : "Debian's PostgreSQL, which scripts/install-test-programs installs")
  },
  {
    name: "Restate",
    file: "peers/restate.ts",
    under: LOOPBACK_ONLY,
    lacks: () => (execute([...LOOPBACK_ONLY, "true"]).status === 0 ? undefined : "Linux with `unshare -rn` and `ip`")
  }
]

const isAvailable = ({ lacks, name }: Engine): boolean => {
  const lacking = lacks?.()
  if (lacking !== undefined) console.error(`${name} is left out: it needs ${lacking}.`)
  return lacking === undefined
}

const pass = async ({ file, flags = [], name, under = [] }: Engine): Promise<Figures> => {
  const command = [...FORKED, ...under, process.execPath, ...flags, built(PASS), built(file)]
  const { status, stderr, stdout } = execute(command)
  assert.equal(status, 0, `${name} failed:\n${stderr}`)
  return JSON.parse(stdout)
}

const MEASURES = [
  { figure: "p50", measure: "One run, p50 ms", target: ["ratio", "≤", 0.5] },
  { figure: "runsPerSecond", measure: "Runs/s, 64 at once", target: ["ratio", "≥", 3] },
  { figure: "rss", measure: "Peak RSS, MB", target: ["rick", "≤", 200] }
] as const

export const run: Suite["run"] = async () => {
  installPackages()
  const peers = PEERS.filter(isAvailable)
  await Promise.all([PASS, RICK.file, ...peers.map(({ file }) => file)].map(compile))
  const contenders = Object.fromEntries(
    [RICK, ON_DEFAULTS, ...peers].map((engine) => [engine.name, () => pass(engine)])
  )
  const passes = await interleave(PASSES, contenders)
  // The best peer comes first, and carries the target.
  return MEASURES.flatMap(({ figure, measure, target }): ReadonlyArray<Row> => {
    const of = (name: string): number => median(passes(name).map((each) => each[figure]))
    const besidePeers = peers
      .map(({ name }) => ({ name, value: of(name) }))
      .toSorted((a, b) => (target[1] === "≤" ? a.value - b.value : b.value - a.value))
      .map((beside, rank) => ({ measure, rick: of(RICK.name), beside, ...(rank === 0 && { target }) }))
    return [...besidePeers, { measure: `${measure}, with Node's default heap`, rick: of(ON_DEFAULTS.name) }]
  })
}
