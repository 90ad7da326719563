/** Redacts, and stores in the memory store. */
import { Array as Arr, Effect, FileSystem, Layer, Option, type PlatformError, Schema } from "effect"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { cleanTurn } from "../../domain/capture/clean.ts"
import { redact } from "../../domain/capture/redact.ts"
import { RUNS_ONLY, SPOOL_DIRECTORY } from "../../domain/capture/turn.ts"
import { StoreFailed } from "../../domain/errors.ts"
import { toChunk } from "../../domain/memory/classify.ts"
import { TurnSchema } from "../../domain/memory/records.ts"
import { MemoryStore } from "../../services/memory/MemoryStore.ts"
import { Recorder } from "../../services/memory/Recorder.ts"

const FILES_AT_ONCE = 200

const decodeTurn = Schema.decodeUnknownOption(Schema.fromJsonString(TurnSchema))

const make = Effect.fnUntraced(function* (directory: string) {
  const store = yield* MemoryStore
  const fs = yield* FileSystem.FileSystem
  const spool = join(directory, SPOOL_DIRECTORY)

  /** Another process may take a file first. */
  const unlessGone = <A>(
    effect: Effect.Effect<A, PlatformError.PlatformError>,
    instead: A
  ): Effect.Effect<A, StoreFailed> =>
    Effect.catch(effect, ({ message, reason }) =>
      reason._tag === "NotFound"
        ? Effect.succeed(instead)
        : new StoreFailed({ message: `Cannot read the spool: ${message}` })
    )

  // The hook has redacted these. Files go only after their turns are stored, and a turn stored twice is stored once.
  const takeFiles = Effect.fnUntraced(function* (names: ReadonlyArray<string>) {
    const texts = yield* Effect.forEach(names, (name) => unlessGone(fs.readFileString(join(spool, name)), ""), {
      concurrency: 8
    })
    const lines = texts.flatMap((text) => text.split("\n")).filter(Boolean)
    const turns = lines.flatMap((line) => Option.toArray(decodeTurn(line)))
    if (turns.length < lines.length)
      yield* Effect.logWarning(`${lines.length - turns.length} damaged lines in ${spool} were dropped.`)
    const added = existsSync(join(directory, RUNS_ONLY)) ? 0 : yield* store.turns.add(turns)
    yield* Effect.forEach(names, (name) => unlessGone(fs.remove(join(spool, name)), undefined), {
      concurrency: 8,
      discard: true
    })
    return added
  })

  return Recorder.of({
    record: (turns) => Effect.suspend(() => store.turns.add(turns.map(cleanTurn))),
    takeSpool: Effect.gen(function* () {
      const names = (yield* unlessGone(fs.readDirectory(spool), []))
        .filter((name) => name.endsWith(".jsonl"))
        .toSorted()
      return (yield* Effect.forEach(Arr.chunksOf(names, FILES_AT_ONCE), takeFiles)).reduce(
        (sum, added) => sum + added,
        0
      )
    }),
    remember: Effect.fnUntraced(function* (drafts) {
      const chunks = drafts.map((draft) => toChunk(draft, redact))
      const changed = new Set(chunks.length === 0 ? [] : yield* store.chunks.put(chunks))
      return chunks.filter(({ id }) => changed.delete(id))
    })
  })
})

export const layer = (directory: string): Layer.Layer<Recorder, never, MemoryStore | FileSystem.FileSystem> =>
  Layer.effect(Recorder, make(directory))
