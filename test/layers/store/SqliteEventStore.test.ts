import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer } from "effect"
import { readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { describe, expect, it } from "vitest"
import { groupCommit } from "../../../src/layers/store/groupCommit.ts"
import * as SqliteEventStore from "../../../src/layers/store/SqliteEventStore.ts"
import { scratch } from "../../support/scratch.ts"
import {
  append,
  completed,
  finished,
  history,
  open as openStore,
  stats,
  storeContract
} from "../../support/storeContract.ts"

const layerOf = (file) => Layer.provide(SqliteEventStore.layer(file), NodeServices.layer)
const open = (file) => openStore(layerOf(file))

const edit = (file, sql) => {
  const database = new DatabaseSync(file)
  database.exec(sql)
  database.close()
}

const newFile = () => join(scratch(), "rick.db")

describe("the event store in SQLite", () => storeContract(() => layerOf(newFile())))

describe("the file", () => {
  it("is private, and open to one holder at a time under any name", async () => {
    const file = newFile()
    const first = await open(file)
    symlinkSync(file, `${file}-link`)
    await expect(open(`${file}-link`)).rejects.toThrow(/Another Rick process/)
    expect([file, `${file}-wal`].map((name) => statSync(name).mode & 0o777)).toEqual([0o600, 0o600])
    await first.close()
    await open(file)
  })

  it("rebuilds its read models from the log", async () => {
    const file = newFile()
    const read = (store) =>
      Promise.all([
        store.list({}, { limit: 9 }),
        ...["timeline", "tokens", "verdicts"].map((model) => store.history(model, "a"))
      ])
    const store = await open(file)
    for (const id of ["a", "b"]) await store.append(finished(id))
    const before = await read(store)
    await store.close()
    edit(file, "DELETE FROM runs; DELETE FROM tokens; UPDATE read_models SET version = 0")
    expect(await read(await open(file))).toEqual(before)
  })

  it("builds the outcomes from the log of a store that predates them", async () => {
    const file = newFile()
    const within = (effect) => Effect.runPromise(Effect.provide(effect, layerOf(file)))
    const before = await within(Effect.andThen(append(...history()), stats()))
    edit(
      file,
      `DROP TABLE outcomes; DROP TABLE findings; DROP TABLE tasks;
      PRAGMA user_version = 1; UPDATE read_models SET version = 1`
    )
    expect(await within(stats())).toEqual(before)
  })

  it("loses an erased run's bytes and gives space back, and when it is large is rewritten only on request", async () => {
    const file = newFile()
    const store = await open(file)
    const { compact, dropTranscripts, erase } = store.upkeep
    const log = (text) => [{ step: "developer", round: 1, attempt: 1, kind: "log", text }]
    const gone = completed("gone", { finding: "Wombat is unchecked", plan: { prompt: "Feed the quokka" } })
    await store.append(gone, log("numbat ".repeat(2000)))
    await store.append(completed("old"), log("o".repeat(2_000_000)))
    await store.append(completed("large"), log("l".repeat(8_000_000)))
    const words = () => {
      const bytes = [file, `${file}-wal`].map((name) => readFileSync(name))
      return ["uokka", "ombat", "umbat"].filter((word) => bytes.some((each) => each.includes(word)))
    }
    expect(words()).toHaveLength(3)
    expect(await Effect.runPromise(Effect.andThen(erase("gone", []), compact(false)))).toBe(false)
    expect(words()).toEqual([])

    const before = statSync(file).size
    expect(await Effect.runPromise(Effect.andThen(dropTranscripts(["old"]), compact(false)))).toBe(false)
    expect(before - statSync(file).size).toBeGreaterThan(1_900_000)
    expect(await Effect.runPromise(compact(true))).toBe(true)
  })

  it("is refused when it is newer, foreign or no database", async () => {
    const [newer, foreign, junk] = [newFile(), newFile(), newFile()]
    await (await open(newer)).close()
    edit(newer, "PRAGMA user_version = 99")
    edit(foreign, "CREATE TABLE people (name)")
    writeFileSync(junk, "some notes of mine ".repeat(50))
    await expect(open(newer)).rejects.toThrow(/newer version of Rick/)
    await expect(open(foreign)).rejects.toThrow(/another program's database/)
    await expect(open(junk)).rejects.toThrow(/not a database/)
  })

  it("refuses a write clearly while another program locks it, and takes it afterwards", async () => {
    const file = newFile()
    const store = await open(file)
    const other = new DatabaseSync(file)
    other.exec("BEGIN IMMEDIATE")
    await expect(store.append(finished("a"))).rejects.toThrow(/database is locked.*no other program/)
    other.close()
    await store.append(finished("a"))
    expect(await store.status("a")).toBeDefined()
  })
})

it("commits writes that arrive together as one", async () => {
  const batches = []
  const program = Effect.flatMap(
    groupCommit((items) => Effect.sync(() => void batches.push(items))),
    (write) => Effect.forEach([1, 2, 3], write, { concurrency: "unbounded" })
  )
  await Effect.runPromise(Effect.scoped(program))
  expect(batches).toEqual([[1, 2, 3]])
})
