/** Builds the large and the small store once, and measures on them: first in this process, then through the binary. */
import { Effect, Schema } from "effect"
import assert from "node:assert/strict"
import { MemoryStatus } from "../../src/domain/api/memory.ts"
import type { Row } from "../suite.ts"
import { asUser, type User } from "../user/user.ts"
import { fill, type Filled } from "./filled.ts"
import { withModelServer } from "./modelServer.ts"
import { inProject } from "./project.ts"
import { withRemote } from "./remote.ts"
import { repository } from "./repository.ts"
import { scale } from "./scale.ts"
import { surfaces } from "./surfaces.ts"
import { instantEmbedder, MODEL } from "./synthetic.ts"

const LARGE = 100_000
const SMALL = 1000

const decodeStatus = Schema.decodeSync(Schema.fromJsonString(MemoryStatus))

const withStore = <A>(user: User, url: string, count: number, use: (store: Filled) => Promise<A>): Promise<A> => {
  // The binary's name for the server's model. Under any other, it would drop the vectors.
  const model = `compatible:${new URL(url).host}:${MODEL}`
  return inProject(
    Effect.map(instantEmbedder, (embedder) => ({ ...embedder, model })),
    async (project) => {
      await Effect.runPromise(project.memory.init({ project: project.root, provider: url, embedding_model: MODEL }))
      const store = await fill(project, count, model)
      assert.ok(decodeStatus(await user.rick(["memory", "status", "--json"], store.root)).vectors >= count)
      return use(store)
    }
  )
}

export const wide = (): Promise<ReadonlyArray<Row>> =>
  withModelServer((url) =>
    asUser("exit 1", {}, (user) =>
      withStore(user, url, LARGE, (large) =>
        withStore(user, url, SMALL, async (small) => [
          ...(await scale({ large, small })),
          ...(await withRemote(user, async (remote) => [
            ...(await repository(user, remote)),
            ...(await surfaces(user, remote, { large, small }))
          ]))
        ])
      )
    )
  )
