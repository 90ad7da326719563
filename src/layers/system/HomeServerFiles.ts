/** `token` and `server.json`. Each appears whole or not at all, so no reader sees half of one. */
import { Effect, FileSystem, Layer, Schema } from "effect"
import { randomBytes, randomUUID } from "node:crypto"
import { join } from "node:path"
import { ServerInfo } from "../../domain/api/server.ts"
import { ServerUnavailable } from "../../domain/errors.ts"
import { Environment } from "../../services/system/Environment.ts"
import { ServerFiles } from "../../services/system/ServerFiles.ts"

const make = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const { home } = yield* Environment
  const tokenFile = join(home, "token")
  const infoFile = join(home, "server.json")
  const explained = Effect.mapError(
    ({ message }: { readonly message: string }) =>
      new ServerUnavailable({ message: `Cannot use ${home}: ${message}. Set RICK_HOME to a directory of your own.` })
  )

  const replace = Effect.fnUntraced(function* (file: string, text: string) {
    const draft = `${file}.${randomUUID()}`
    yield* fs.writeFileString(draft, text, { mode: 0o600 })
    yield* fs.rename(draft, file)
  })

  // Only a server that holds the lock ever finds it missing: clients read it after that server has announced itself.
  const token = Effect.gen(function* () {
    const stored = (yield* fs.exists(tokenFile)) ? (yield* fs.readFileString(tokenFile)).trim() : ""
    if (stored !== "") return stored
    const fresh = randomBytes(32).toString("base64url")
    yield* replace(tokenFile, fresh)
    return fresh
  })

  return ServerFiles.of({
    token: explained(token),
    info: fs.readFileString(infoFile).pipe(
      Effect.flatMap(Schema.decodeEffect(Schema.fromJsonString(ServerInfo))),
      Effect.orElseSucceed(() => undefined)
    ),
    announce: (info) => explained(replace(infoFile, `${JSON.stringify(info)}\n`)),
    withdraw: explained(fs.remove(infoFile, { force: true }))
  })
})

export const layer: Layer.Layer<ServerFiles, never, Environment | FileSystem.FileSystem> = Layer.effect(
  ServerFiles,
  make
)
