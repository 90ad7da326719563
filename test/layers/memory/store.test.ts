import { Effect } from "effect"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { expect, it } from "vitest"
import { toChunk } from "../../../src/domain/memory/classify.ts"
import * as SqliteMemoryStore from "../../../src/layers/memory/SqliteMemoryStore.ts"
import { MemoryStore } from "../../../src/services/memory/MemoryStore.ts"
import { scratch } from "../../support/scratch.ts"

const inStore = (file, use) => Effect.runPromise(Effect.provide(MemoryStore.use(use), SqliteMemoryStore.layer(file)))

it("refuses a database that brings code of its own", async () => {
  const file = join(scratch(), "memory.db")
  await inStore(file, (store) => store.counts)
  const other = new DatabaseSync(file)
  other.exec("CREATE TRIGGER extra AFTER INSERT ON settings BEGIN SELECT 1; END")
  other.close()
  await expect(inStore(file, (store) => store.counts)).rejects.toThrow("a view or trigger that Rick did not make")
})

it("in a large store, filters before it finds by vector, and wires a chunk to those stored near it", async () => {
  const file = join(scratch(), "memory.db")
  const vector = Float32Array.from({ length: 16 }, (_, n) => (n % 2) - 0.5)
  const add = (texts, along) =>
    inStore(
      file,
      Effect.fnUntraced(function* ({ chunks, index, transaction }) {
        yield* index.useModel("model")
        const drafts = texts.map((text) => ({ key: text, kind: "note", source: "import", at: 0, text }))
        const stored = yield* chunks.get(yield* chunks.put(drafts.map((draft) => toChunk(draft, String))))
        yield* transaction(Effect.forEach(stored, (chunk) => index.setVector(chunk, "model", along)))
        return stored[0].seq
      })
    )
  const skipTo = (seq) => {
    const other = new DatabaseSync(file)
    other.exec(`UPDATE sqlite_sequence SET seq = ${seq}`)
    other.close()
  }
  const fix = await add(["Fix the rounding"], vector.with(0, 1))
  skipTo(9000)
  const middle = await add(["In between"], vector.with(0, 1).with(2, 1))
  skipTo(20_000)
  const late = await add(
    Array.from({ length: 60 }, (_, n) => `Note ${n}`),
    vector
  )

  const near = (seq) =>
    inStore(file, ({ index }) => Effect.map(index.nearest(seq, vector, 100), (all) => all.map((each) => each.seq)))
  expect(await near(fix)).toEqual([fix, middle])
  expect((await near(late)).slice(60)).toEqual([middle])
  const found = (filter) => inStore(file, ({ index }) => index.candidates({ terms: [], vector, filter }))
  expect(await found({ intent: "bugfix" })).toMatchObject([{ seq: fix }])
  expect(await found({ intent: "question" })).toEqual([])
})
