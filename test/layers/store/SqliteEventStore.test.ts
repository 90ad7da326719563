import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer, ManagedRuntime } from "effect"
import { statSync, symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { describe, expect, it, onTestFinished } from "vitest"
import { groupCommit } from "../../../src/layers/store/groupCommit.ts"
import * as SqliteEventStore from "../../../src/layers/store/SqliteEventStore.ts"
import { EventStore } from "../../../src/services/run/EventStore.ts"
import { scratch } from "../../support/scratch.ts"
import { DEV, Story } from "../../support/story.ts"

/** The store's methods, as promises. */
const open = async (file) => {
  const runtime = ManagedRuntime.make(Layer.provide(SqliteEventStore.layer(file), NodeServices.layer))
  onTestFinished(() => runtime.dispose())
  const store = await runtime.runPromise(EventStore.use(Effect.succeed))
  const methods = Object.entries(store).map(([name, method]) => [
    name,
    (...args) => runtime.runPromise(Effect.isEffect(method) ? method : method(...args))
  ])
  return { ...Object.fromEntries(methods), close: () => runtime.dispose() }
}

const edit = (file, sql) => {
  const database = new DatabaseSync(file)
  database.exec(sql)
  database.close()
}

const newFile = () => join(scratch(), "rick.db")
const text = (body, step = "a") => ({ step, round: 1, attempt: 1, kind: "log", text: body })

const finished = (id, options) => {
  const story = new Story(DEV, { id, ...options }).developed()
  const usage = { input: 1, cached: 2, output: 3, usd: null }
  story.send({ type: "note", of: story.attempt("qa"), note: { type: "usage", backend: "x", usage, denied: [] } })
  return story
    .judge("reviewer", "pass")
    .judge("qa", "pass")
    .start()
    .complete("committer", { commit: { branch: "b", commit: `c0ffee${id}` } })
}

describe.each([
  ["in a file", newFile],
  ["in memory", () => ":memory:"]
])("the event store %s", (_name, place) => {
  it("gives back the events and all four read models", async () => {
    const store = await open(place())
    const story = finished("a")
    await store.append(story)
    expect(await store.stream("a")).toEqual(story.events)
    expect(await store.status("a")).toMatchObject({ status: "completed", branch: "b" })
    expect((await store.history("timeline", "a")).map(({ persona }) => persona)).toEqual(Object.keys(DEV))
    expect(await store.history("tokens", "a")).toMatchObject([{ persona: "qa", usage: { output: 3 } }])
    expect(await store.history("verdicts", "a")).toMatchObject([
      { persona: "reviewer", tree: "tree-1" },
      { persona: "qa" }
    ])
  })

  it("refuses a version or key that is taken, whole, and stores the rest of the batch", async () => {
    const store = await open(place())
    await store.append(new Story(DEV, { id: "a", key: "K" }))
    const results = await Promise.allSettled([
      store.append(finished("a"), [text("lost")]),
      store.append(finished("b")),
      store.append(finished("c", { key: "K" }))
    ])
    expect(results.map(({ reason }) => reason?._tag)).toEqual(["Conflict", undefined, "Conflict"])
    expect([(await store.stream("a")).length, await store.stream("c")]).toEqual([1, []])
    expect((await store.texts("a", {}, { limit: 9 })).items).toEqual([])
    expect(await store.runWithKey("K")).toBe("a")
  })

  it("lists newest first, by filter and by page", async () => {
    const store = await open(place())
    for (const story of [finished("a1", { ticket: "T-1" }), new Story(DEV, { id: "a2" }), finished("b1")])
      await store.append(story)
    const ids = async (filter, paging = { limit: 9 }) =>
      (await store.list(filter, paging)).items.map((run) => run.workflow_id)
    expect(await ids({}, { limit: 9, cursor: (await store.list({}, { limit: 1 })).cursor })).toEqual(["a2", "a1"])
    expect([
      await ids({ ticket: "t-1" }),
      await ids({ commit: "c0ffeeb" }),
      await ids({ ticket: "' OR 1 --" })
    ]).toEqual([["a1"], ["b1"], []])
    expect([await store.liveRuns(), await store.idsStartingWith("a"), await store.idsStartingWith("%")]).toEqual([
      ["a2"],
      ["a1", "a2"],
      []
    ])
  })

  it("ends a page of texts early when they are large", async () => {
    const store = await open(place())
    await store.appendTexts("a", [text("x".repeat(2_000_000)), text("nul \0 and ünï"), text("other", "b")])
    const first = await store.texts("a", { step: "a" }, { limit: 9 })
    expect(first.items).toHaveLength(1)
    expect((await store.texts("a", { step: "a" }, { limit: 9, cursor: first.cursor })).items).toMatchObject([
      { text: "nul \0 and ünï" }
    ])
  })
})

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
