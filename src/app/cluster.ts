/** The layers that make a server one node of several. Only `serve --db postgres://…` loads this. */
import { Effect, FileSystem, Layer, Redacted, type Scope } from "effect"
import { randomUUID } from "node:crypto"
import { hostname } from "node:os"
import { join } from "node:path"
import { type Address, DEFAULT_ADDRESS } from "../domain/api/server.ts"
import { Refused, ServerUnavailable, type StoreFailed } from "../domain/errors.ts"
import { shortId } from "../domain/text.ts"
import * as RunEntities from "../layers/cluster/RunEntities.ts"
import * as Runner from "../layers/cluster/runner.ts"
import * as SharedEventBus from "../layers/cluster/SharedEventBus.ts"
import { sharedRunCache } from "../layers/cluster/sharedRunCache.ts"
import * as SharedStore from "../layers/cluster/SharedStore.ts"
import * as StoredWorkflows from "../layers/run/StoredWorkflows.ts"
import * as Postgres from "../layers/store/postgres.ts"
import { checkOrigin, checkToken } from "../programs/http/guard.ts"
import { Environment } from "../services/system/Environment.ts"
import type { Hosting } from "./hosting.ts"

/** It stays with the home, as do the workspaces and the memory that it stands for. */
const nodeName = Effect.fnUntraced(
  function* (file: string) {
    const fs = yield* FileSystem.FileSystem
    const known = (yield* fs.exists(file)) ? (yield* fs.readFileString(file)).trim() : ""
    const name = known || `${hostname()}-${shortId(randomUUID())}`
    if (known === "") yield* fs.writeFileString(file, name)
    return name
  },
  Effect.mapError(
    ({ message }) => new ServerUnavailable({ message: `Cannot name this node (${message}). Check RICK_HOME.` })
  )
)

/** Joins until the scope closes, and gives the engine's options. */
export const joinCluster = Effect.fnUntraced(function* (
  url: string,
  address: Address = { host: DEFAULT_ADDRESS.host, port: 0 }
): Effect.fn.Return<
  { readonly db: string; readonly hosting: Hosting },
  Refused | StoreFailed | ServerUnavailable,
  Environment | FileSystem.FileSystem | Scope.Scope
> {
  if (["0.0.0.0", "::"].includes(address.host))
    return yield* new Refused({ message: "Other nodes dial --node-addr. Give this host's own name or address." })
  const { home, variables } = yield* Environment
  const file = join(home, "node")
  const node = yield* nodeName(file)
  const password = variables.PGPASSWORD ? Redacted.make(variables.PGPASSWORD) : undefined
  const joined = yield* Layer.build(
    Layer.provideMerge(
      Runner.layer({
        address,
        node,
        refusal: (headers, secret) =>
          (checkOrigin(headers, [address.host.toLowerCase()]) ?? checkToken(headers, secret))?.status
      }),
      Postgres.layer({ url: Redacted.make(url.trim()), password, node })
    )
  )
  const inCluster = Layer.provide(Layer.succeedContext(joined))
  return {
    // It marks this node's child processes, so it must not be the URL.
    db: file,
    hosting: {
      store: inCluster(Layer.provideMerge(SharedEventBus.layer, SharedStore.layer(node))),
      runs: inCluster(Layer.provide(RunEntities.layer(node), StoredWorkflows.layer(sharedRunCache)))
    }
  }
})
