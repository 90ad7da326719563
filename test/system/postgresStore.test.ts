import { Effect, Layer, Redacted } from "effect"
import { describe, expect, it } from "vitest"
import * as Postgres from "../../src/layers/store/postgres.ts"
import * as PostgresEventStore from "../../src/layers/store/PostgresEventStore.ts"
import { EventStore } from "../../src/services/run/EventStore.ts"
import { finished, open, storeContract } from "../support/storeContract.ts"
import { query, usePostgres } from "./support/postgres.ts"

const newDatabase = usePostgres()

const layerOf = (url, node = "one", store = PostgresEventStore.layer) =>
  Layer.provide(store, Postgres.layer({ url: Redacted.make(url), node }))

describe("the event store in PostgreSQL", () => storeContract(() => layerOf(newDatabase())))

it("shows a reader every event of three nodes that write at once, and tells whose each is", async () => {
  const url = newDatabase()
  const nodes = await Promise.all(["a", "b", "c"].map((node) => open(layerOf(url, node))))
  const stories = nodes.map((_, node) => Array.from({ length: 30 }, (_each, index) => finished(`${node}-${index}`)))
  const writing = { isOver: false }
  const written = Promise.all(
    nodes.map(async (store, node) => {
      for (const story of stories[node]) await store.append(story)
    })
  ).finally(() => (writing.isOver = true))
  const seen = []
  for (let cursor = 0, isLast = false; !isLast;) {
    isLast = writing.isOver
    const page = await nodes[0].events(undefined, { cursor, limit: 10_000 })
    seen.push(...page.items)
    cursor = page.cursor
  }
  await written
  expect(seen).toHaveLength(stories.flat().flatMap(({ events }) => events).length)
  const own = await nodes[1].events(undefined, { limit: 10_000, own: true })
  expect(own.items).toEqual(stories[1].flatMap(({ events }) => events))
})

it("lets others write when a node stalls in a transaction, and stores that node's write once when it goes on", async () => {
  const url = newDatabase()
  const [stalled, released] = [Promise.withResolvers(), Promise.withResolvers()]
  const stall = () => Effect.promise(() => (stalled.resolve(), released.promise))
  const slow = await open(layerOf(url, "slow", Layer.effect(EventStore, PostgresEventStore.make(stall))))
  const other = await open(layerOf(url))
  const late = slow.append(finished("late"))
  await stalled.promise
  await other.append(finished("early"))
  released.resolve()
  await late
  expect((await other.list({}, { limit: 9 })).items.map((run) => run.workflow_id)).toEqual(["late", "early"])
})

it("rebuilds its read models, and refuses a database that is newer or another program's", async () => {
  const [url, foreign] = [newDatabase(), newDatabase()]
  const store = await open(layerOf(url))
  await store.append(finished("a"))
  const before = await store.status("a")
  query(url, "DELETE FROM runs; UPDATE read_models SET version = 0")
  expect(await (await open(layerOf(url))).status("a")).toEqual(before)
  query(url, "UPDATE rick SET version = 99")
  query(foreign, "CREATE TABLE people (name TEXT)")
  await expect(open(layerOf(url))).rejects.toThrow(/newer version of Rick/)
  await expect(open(layerOf(foreign))).rejects.toThrow(/another program's database/)
})
