import { Effect } from "effect"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { expect, it } from "vitest"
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
