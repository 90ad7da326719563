// Writes test/fixtures/stored/VERSION/: a small sample of each stored format, and what it must read as.
// It needs PostgreSQL. Run it as: npm run build && node dist/node.js scripts/write-fixtures.js
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer, ManagedRuntime } from "effect"
import { execFileSync } from "node:child_process"
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import manifest from "../package.json" with { type: "json" }
import { joinCluster } from "../src/app/cluster.ts"
import { engine } from "../src/app/engine.ts"
import { memoryInProcess } from "../src/app/memory.ts"
import { withMemory } from "../src/services/memory/MemoryApi.ts"
import { Environment } from "../src/services/system/Environment.ts"
import { environmentIn } from "../test/support/engine.ts"
import { packageDir, writeFiles } from "../test/support/scratch.ts"
import { readWhole } from "../test/support/stored.ts"
import { program, startPostgres } from "../test/system/support/postgres.ts"
import { makeMemory } from "./fixtures/memory.js"
import { engineOptions, makeRuns } from "./fixtures/runs.js"

/** Runs store their paths, so this one says nothing about the machine or its user. */
const ROOT = "/tmp/rick-fixture"
const environment = { ...environmentIn(ROOT, { PATH: "/usr/bin:/bin" }), version: manifest.version }
const target = join(packageDir, "test/fixtures/stored", manifest.version)

const keep = (name, value) =>
  writeFileSync(join(target, name), typeof value === "string" ? value : `${JSON.stringify(value, null, 1)}\n`)

/** Taken while the engine runs, so that it is what a crash leaves. */
const copyDatabase = (file, name) => {
  const database = new DatabaseSync(file, { readOnly: true })
  database.prepare("VACUUM INTO ?").run(join(target, name))
  database.close()
}

const withRuns = async (engineLayer, save) => {
  mkdirSync(ROOT)
  writeFiles(ROOT, { "state/node": "first-node", "home/.keep": "" })
  const surroundings = Layer.merge(Layer.succeed(Environment, environment), NodeServices.layer)
  const runtime = ManagedRuntime.make(
    engineLayer.pipe(Layer.provideMerge(memoryInProcess()), Layer.provide(surroundings))
  )
  try {
    await makeRuns(runtime, ROOT)
    await save(runtime)
  } finally {
    await runtime.dispose()
    rmSync(ROOT, { recursive: true, force: true })
  }
}

rmSync(target, { recursive: true, force: true })
mkdirSync(target, { recursive: true })

const db = join(ROOT, "state/rick.db")
await withRuns(engine({ ...engineOptions, db }), async (runtime) => {
  keep("rick.db.json", await runtime.runPromise(readWhole))
  copyDatabase(db, "rick.db")

  const project = join(ROOT, "shop")
  const { counts, exported, spool } = await runtime.runPromise(
    withMemory((memory) => makeMemory(memory, project, environment.variables))
  )
  keep("export.jsonl", exported)
  keep("simple-rick.db.json", { written_at: new Date().toISOString(), counts })
  copyDatabase(join(project, ".simple-rick/simple-rick.db"), "simple-rick.db")
  spool()
  cpSync(join(project, ".simple-rick/spool"), join(target, "spool"), { recursive: true })
})

const postgres = await startPostgres()
try {
  const url = postgres.newDatabase()
  const node = Layer.unwrap(Effect.map(joinCluster(url), (store) => engine({ ...engineOptions, ...store })))
  await withRuns(node, async (runtime) => {
    keep("postgres.sql.json", await runtime.runPromise(readWhole))
    const dump = execFileSync(program("pg_dump"), ["--no-owner", "--no-privileges", url], { encoding: "utf8" })
    // Its comments name the server's build, and the other lines are unknown to older versions of PostgreSQL.
    keep("postgres.sql", dump.replace(/^(--.*|\\(un)?restrict .*|SET transaction_timeout.*)\n+/gm, ""))
  })
} finally {
  await postgres.stop()
}
