/** Confines agents and setup with bubblewrap, in namespaces of their own for everything but the network. */
import { Effect, FileSystem, Layer, Predicate, Result } from "effect"
import { join } from "node:path"
import type { RunSettings } from "../../domain/settings/settings.ts"
import { headline } from "../../domain/text.ts"
import { Environment } from "../../services/system/Environment.ts"
import { Processes, SpawnFailed } from "../../services/system/Processes.ts"
import { type Command, Confinement, type Enclosure } from "../../services/workspace/Confinement.ts"
import { bubblewrap, ISOLATION, SYSTEM } from "../sandbox/bubblewrap.ts"
import { CLIENT, listen } from "./bridge.ts"
import { standInHooks } from "./hooks.ts"
import { mountsFor } from "./mounts.ts"
import { stateRules } from "./state.ts"
import { viewFor } from "./view.ts"

const SOCKETS = "/run/rick"
const UNCONFINED = "Agents and setup are not confined"
const BASE = [...SYSTEM, ...ISOLATION, "--share-net"]

const cannot = (cause: unknown): SpawnFailed =>
  new SpawnFailed({
    message: `Cannot confine the program (${Predicate.hasProperty(cause, "message") ? cause.message : cause}). Correct that, or set \`sandbox: host\`.`
  })

const make = Effect.fnUntraced(function* (secrets: ReadonlyArray<string>) {
  const processes = yield* Processes
  const environment = yield* Environment
  const fs = yield* FileSystem.FileSystem
  // Only success is remembered, so that a passing fault leaves nothing unconfined for longer than it lasts.
  const working = new Set<string>()

  /** Fails with what bubblewrap said. */
  const attempt = Effect.fnUntraced(function* (
    command: string,
    args: ReadonlyArray<string>
  ): Effect.fn.Return<void, string> {
    const key = [command, ...args].join()
    if (working.has(key)) return
    const { code, stderr } = yield* Effect.mapError(
      processes.run({ command, args: [...args, "--", "/bin/sh", "-c", ":"], cwd: "/", env: {} }),
      ({ message }) => message
    )
    if (code !== 0) return yield* Effect.fail(headline(stderr, 200))
    working.add(key)
  })

  /** bubblewrap with its first arguments, or the warning. */
  const find = Effect.fnUntraced(function* ({ path }: RunSettings, nested?: string): Effect.fn.Return<Command, string> {
    if (process.platform !== "linux") return yield* Effect.fail(`${UNCONFINED}: that needs Linux.`)
    const command = yield* processes.which("bwrap", path)
    if (command === undefined) return yield* Effect.fail(`${UNCONFINED}. ${bubblewrap.fix("not installed")}.`)
    yield* Effect.mapError(attempt(command, BASE), (said) => `${UNCONFINED} (${said}). ${bubblewrap.fix(said)}.`)
    if (nested === undefined) return { command, args: BASE }
    // Without this capability, root cannot be root in a further user namespace.
    const args = [...BASE, ...(process.getuid?.() === 0 ? ["--cap-add", "CAP_SETFCAP"] : [])]
    yield* Effect.mapError(
      attempt(command, [...args, "--", command, "--ro-bind", "/", "/", "--unshare-all"]),
      (said) => `${nested} is confined only by its own sandbox, which cannot start inside Rick's here (${said}).`
    )
    return { command, args }
  })

  const warning = (settings: RunSettings, nested?: string): Effect.Effect<string | undefined> =>
    settings.sandbox === "host"
      ? Effect.undefined
      : Effect.match(find(settings, nested), { onSuccess: () => undefined, onFailure: (text) => text })

  const open = Effect.fnUntraced(function* (settings: RunSettings, nested?: string) {
    if (settings.sandbox === "host") return undefined
    const found = yield* Effect.result(find(settings, nested))
    if (Result.isFailure(found)) return undefined
    // Not in the temporary directory, which confined programs share.
    const directory = join(environment.home, "confined")
    yield* fs.makeDirectory(directory, { recursive: true, mode: 0o700 })
    const scratch = yield* fs.makeTempDirectoryScoped({ directory })
    const sockets: Array<string> = []

    const enclosure: Enclosure = {
      bridge: Effect.fnUntraced(function* (server) {
        const name = `socket-${sockets.length}`
        yield* listen(scratch, name, server)
        sockets.push(name)
        return { command: process.execPath, args: ["-e", CLIENT, join(SOCKETS, name)] }
      }),
      hooks: (hooks) =>
        Effect.catchTag(
          standInHooks(hooks, { wrap: enclosure.wrap, fs, environment, scratch }),
          "PlatformError",
          cannot
        ),
      wrap: Effect.fnUntraced(function* (program, reach) {
        const state = (yield* Effect.forEach(reach.state ?? [], stateRules)).flat()
        // Something in the temporary directory may vanish while it is looked at.
        const mounts = yield* Effect.try({
          try: () => mountsFor(viewFor(program, reach, { environment, scratch, secrets, state })),
          catch: (cause) => cause
        }).pipe(Effect.retry({ times: 2 }))
        const args = [
          ...found.success.args,
          ...mounts,
          ...sockets.flatMap((name) => ["--ro-bind", join(scratch, name), join(SOCKETS, name)]),
          ...["--chdir", program.cwd, "--", program.command, ...program.args]
        ]
        return { ...program, command: found.success.command, args }
      }, Effect.mapError(cannot))
    }
    return enclosure
  }, Effect.mapError(cannot))

  return Confinement.of({ warning, open })
})

/** `db` is hidden wherever it is. */
export const layer = (db?: string): Layer.Layer<Confinement, never, Processes | Environment | FileSystem.FileSystem> =>
  Layer.effect(Confinement, make(db === undefined ? [] : ["", "-wal", "-shm", ".lock"].map((end) => db + end)))
