/** Child processes on this machine, each in its own process group and marked as this store's. */
import { Effect, Fiber, FileSystem, Layer, Option, type PlatformError, type Scope, Stream } from "effect"
import { ChildProcess, ChildProcessSpawner } from "effect/process"
import { createHash, randomUUID } from "node:crypto"
import { constants } from "node:os"
import { delimiter, isAbsolute, join } from "node:path"
import { type OnLine, Processes, type Program, SpawnFailed } from "../../services/system/Processes.ts"
import { endMarked, MARK } from "./marked.ts"

type Handle = ChildProcessSpawner.ChildProcessHandle
type Bytes = Stream.Stream<Uint8Array, PlatformError.PlatformError>

const signals: Readonly<Record<string, number>> = { ...constants.signals }

const exitCodeOf = (handle: Handle): Effect.Effect<number, PlatformError.PlatformError> =>
  Effect.map(handle.exitStatus, (status) =>
    status._tag === "Exited" ? status.code : 128 + (signals[status.signal] ?? 0)
  )

const explain =
  ({ command, cwd }: Program) =>
  ({ reason }: PlatformError.PlatformError): SpawnFailed =>
    new SpawnFailed({
      message:
        reason.module === "FileSystem"
          ? `Cannot run ${command}: the directory ${cwd} is missing.`
          : `Cannot run ${command}: ${reason._tag === "NotFound" ? "it is not installed or not on PATH" : reason.message}.`
    })

const make = Effect.fnUntraced(function* (owner: string) {
  const spawner = yield* ChildProcessSpawner.ChildProcessSpawner
  const fs = yield* FileSystem.FileSystem
  const ownMark = `${createHash("sha256").update(owner).digest("hex").slice(0, 16)}/`

  const spawn = (program: Program, mark: string): Effect.Effect<Handle, PlatformError.PlatformError, Scope.Scope> =>
    spawner.spawn(
      ChildProcess.make(program.command, program.args, {
        cwd: program.cwd,
        env: { ...program.env, PWD: program.cwd, [MARK]: mark },
        stdin: program.stdin === undefined ? "ignore" : Stream.encodeText(Stream.succeed(program.stdin)),
        forceKillAfter: "1500 millis"
      })
    )

  const run = Effect.fnUntraced(
    function* (program: Program) {
      const handle = yield* spawn(program, ownMark)
      const text = (bytes: Bytes): Effect.Effect<string, PlatformError.PlatformError> =>
        Stream.mkString(Stream.decodeText(bytes))
      return yield* Effect.all(
        { code: exitCodeOf(handle), stdout: text(handle.stdout), stderr: text(handle.stderr) },
        { concurrency: "unbounded" }
      )
    },
    Effect.scoped,
    (effect, program) => Effect.mapError(effect, explain(program))
  )

  const stream = Effect.fnUntraced(
    function* (program: Program, onLine: OnLine) {
      const mark = ownMark + randomUUID()
      const handle = yield* spawn(program, mark)
      const readers = yield* Effect.forEach(["stdout", "stderr"] as const, (from) =>
        handle[from].pipe(
          Stream.decodeText(),
          Stream.splitLines,
          Stream.runForEach((line) => onLine(line, from)),
          Effect.forkScoped
        )
      )
      // Descendants go first, because the pipes stay open for as long as one of them holds an end.
      const code = yield* Effect.ensuring(exitCodeOf(handle), endMarked(mark))
      yield* Effect.timeoutOption(Fiber.joinAll(readers), "5 seconds")
      return code
    },
    Effect.scoped,
    (effect, program) => Effect.mapError(effect, explain(program))
  )

  const isExecutable = (file: string): Effect.Effect<boolean> =>
    Effect.match(fs.stat(file), {
      onSuccess: ({ mode, type }) => type === "File" && (mode & 0o111) !== 0,
      onFailure: () => false
    })

  const which = (name: string, path: string): Effect.Effect<string | undefined> => {
    // A relative entry on PATH would mean the tree under work.
    const candidates = name.includes("/") ? [name] : path.split(delimiter).map((directory) => join(directory, name))
    return Effect.map(Effect.findFirst(candidates.filter(isAbsolute), isExecutable), Option.getOrUndefined)
  }

  return Processes.of({ run, stream, which, endOrphans: endMarked(ownMark) })
})

/** `owner` names the event store. Only one process holds a store, so whatever else bears its mark is an orphan. */
export const layer = (
  owner: string
): Layer.Layer<Processes, never, ChildProcessSpawner.ChildProcessSpawner | FileSystem.FileSystem> =>
  Layer.effect(Processes, make(owner))
