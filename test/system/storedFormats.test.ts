// What each released version stored must open whole. scripts/write-fixtures.js writes a version's directory.
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer, Redacted, Stream } from "effect"
import { execFileSync } from "node:child_process"
import { cpSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import manifest from "../../package.json" with { type: "json" }
import { onOneMachine } from "../../src/app/hosting.ts"
import { startMemory } from "../../src/app/memory.ts"
import { StatusName } from "../../src/domain/run/status.ts"
import * as Postgres from "../../src/layers/store/postgres.ts"
import * as PostgresEventStore from "../../src/layers/store/PostgresEventStore.ts"
import * as SqliteEventStore from "../../src/layers/store/SqliteEventStore.ts"
import { Environment } from "../../src/services/system/Environment.ts"
import { environmentIn, startEngine } from "../support/engine.ts"
import { makeRepo, packageDir, scratch } from "../support/scratch.ts"
import { readWhole } from "../support/stored.ts"
import { program, query, usePostgres } from "./support/postgres.ts"

const STORED = join(packageDir, "test/fixtures/stored")
const versions = readdirSync(STORED)
const newDatabase = usePostgres()

it("has fixtures of this version", () => expect(versions).toContain(manifest.version))

/** A later version may add to what it reads, and must lose nothing. */
const opensWhole = async (eventStore, expected, execute) => {
  const read = () => Effect.runPromise(readWhole.pipe(Effect.provide(eventStore), Effect.provide(NodeServices.layer)))
  expect(new Set(expected.runs.map(({ status }) => status.status))).toEqual(new Set(StatusName.literals))
  expect(await read()).toMatchObject(expected)
  execute("UPDATE read_models SET version = 0")
  expect(await read()).toMatchObject(expected)

  const engine = await startEngine({ hosting: onOneMachine(eventStore), script: () => ({ answer: "Resumed." }) })
  for (const { status } of expected.runs.filter((run) => ["running", "queued"].includes(run.status.status)))
    expect(await engine.wait(status.workflow_id)).toMatchObject({
      status: "completed",
      steps: [{ summary: "Resumed." }]
    })
}

describe.each(versions)("what %s stored", (version) => {
  const file = (name) => join(STORED, version, name)
  const expected = (name) => JSON.parse(readFileSync(file(`${name}.json`), "utf8"))

  it("opens in SQLite, is rebuilt alike, and its live runs go on", async () => {
    const copy = join(scratch(), "rick.db")
    cpSync(file("rick.db"), copy)
    await opensWhole(SqliteEventStore.layer(copy), expected("rick.db"), (statement) => {
      const database = new DatabaseSync(copy)
      database.exec(statement)
      database.close()
    })
  })

  it("opens in PostgreSQL, is rebuilt alike, and its live runs go on", async () => {
    const url = newDatabase()
    execFileSync(program("psql"), [url, "-Xq", "-v", "ON_ERROR_STOP=1", "-f", file("postgres.sql")], { stdio: "pipe" })
    const layer = Layer.provide(PostgresEventStore.layer, Postgres.layer({ url: Redacted.make(url), node: "later" }))
    await opensWhole(layer, expected("postgres.sql"), (statement) => query(url, statement))
  })

  it("opens as a memory, takes in its spool, and imports its export", () =>
    Effect.gen(function* () {
      const { counts, written_at } = expected("simple-rick.db")
      // Raw turns expire, and sessions close, as time goes by.
      vi.setSystemTime(written_at)
      onTestFinished(() => void vi.useRealTimers())
      const memory = yield* startMemory()
      const [project, fresh] = [makeRepo(scratch()), makeRepo(scratch())]
      const records = readFileSync(file("export.jsonl"), "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))
      const exported = (path) =>
        Effect.map(Stream.runCollect(memory.export({ project: path })), (lines) =>
          lines.map((line) => JSON.parse(line))
        )
      const whole = expect.arrayContaining(records.map((record) => expect.objectContaining(record)))
      const found = (query) =>
        Effect.map(memory.search({ project, query, limit: 3 }), ({ results }) => results.map(({ text }) => text).join())

      cpSync(file("simple-rick.db"), join(project, ".simple-rick/simple-rick.db"))
      expect(yield* memory.status({ project })).toMatchObject(counts)
      expect(yield* exported(project)).toEqual(whole)
      expect(yield* found("formatTotal")).toContain("rounds each line")
      expect(yield* memory.lessons({ project, limit: 9 })).not.toEqual([])
      cpSync(file("spool"), join(project, ".simple-rick/spool"), { recursive: true })
      expect(yield* found("postcode")).toContain("on each label")

      yield* memory.init({ project: fresh })
      yield* Stream.runDrain(memory.import({ project: fresh, file: file("export.jsonl") }))
      expect(yield* exported(fresh)).toEqual(whole)
    }).pipe(Effect.scoped, Effect.provideService(Environment, environmentIn(scratch())), Effect.runPromise))
})
