/** Import and export. */
import { Array as Arr, Clock, Effect, FileSystem, Option, type PlatformError, Result, Stream } from "effect"
import { isUtf8 } from "node:buffer"
import type { ImportProgress } from "../../domain/api/memory.ts"
import { cleanTurn } from "../../domain/capture/clean.ts"
import { redact } from "../../domain/capture/redact.ts"
import type { Turn } from "../../domain/capture/turn.ts"
import { Refused, type StoreFailed } from "../../domain/errors.ts"
import { LIMITS, pastLimit } from "../../domain/limits.ts"
import { EXPORT_VERSION, type Imported, readRecord, reasonPast } from "../../domain/memory/records.ts"
import type { Memory } from "../../services/memory/Memories.ts"
import { MemoryStore } from "../../services/memory/MemoryStore.ts"
import { Project } from "../../services/memory/Project.ts"
import { Recorder } from "../../services/memory/Recorder.ts"
import { catchUp } from "./normalize.ts"
import { readTranscript } from "./transcripts/readTranscript.ts"

const AT_ONCE = 250

/** Returns how many things were new. */
const takeIn = Effect.fnUntraced(function* (record: Imported): Effect.fn.Return<number, StoreFailed, Memory> {
  const store = yield* MemoryStore
  const recorder = yield* Recorder
  switch (record.type) {
    case "note":
      return (yield* recorder.remember([record.draft])).length
    case "chunk": {
      const [known] = yield* store.chunks.get([record.id])
      if (known === undefined) return (yield* recorder.remember([{ ...record, key: record.id }])).length
      // What is here may be newer than the export. If it is not, it takes on the export's state.
      if (known.state === "active" && known.at <= record.at)
        yield* store.chunks.update(record.id, { state: record.state })
      return 0
    }
    case "turn": {
      const { episode, rick: _rick, type: _type, ...turn } = record
      return yield* store.turns.add([cleanTurn(turn)], episode)
    }
    case "edge":
      return yield* Effect.as(
        store.edges.add([{ from: redact(record.from), to: redact(record.to), relation: redact(record.relation) }]),
        0
      )
    case "session":
      return yield* Effect.as(store.sessions.restore(record), 0)
    case "project":
      for (const key of ["name", "description"] as const) {
        if (record[key] !== undefined && (yield* store.get(key)) === undefined)
          yield* store.set(key, redact(record[key]))
      }
      return 0
  }
})

/** What hooks recorded of a session is not imported again from its transcript. */
const unheard = Effect.fnUntraced(function* (
  turns: ReadonlyArray<Turn>
): Effect.fn.Return<ReadonlyArray<Turn>, StoreFailed, Memory> {
  const store = yield* MemoryStore
  const kept: Array<ReadonlyArray<Turn>> = []
  for (const [id, some] of Map.groupBy(turns, ({ session }) => session)) {
    const [session] = yield* store.sessions.list(1, { id })
    const mark = `imported:${id}`
    if (session === undefined) yield* store.set(mark, "1")
    const isFromHooks = session !== undefined && (yield* store.get(mark)) === undefined
    const SLACK_MS = 5000
    kept.push(
      session === undefined
        ? some
        : some.filter(({ at }) => at > session.last_at + SLACK_MS || !isFromHooks || at < session.started_at - SLACK_MS)
    )
  }
  return kept.flat()
})

type Batch = Effect.Effect<Pick<ImportProgress, "added" | "malformed">, StoreFailed, Memory>

const inBatches = <A>(
  items: ReadonlyArray<A>,
  batch: (some: ReadonlyArray<A>, offset: number) => Batch
): Stream.Stream<ImportProgress, StoreFailed, Memory> => {
  let added = 0
  return Stream.mapEffect(
    Stream.fromIterable<ReadonlyArray<A>>(items.length === 0 ? [[]] : Arr.chunksOf(items, AT_ONCE), { chunkSize: 1 }),
    (some, index) =>
      Effect.map(batch(some, index * AT_ONCE), (result) => ({
        ...result,
        added: (added += result.added),
        done: index * AT_ONCE + some.length,
        total: items.length
      }))
  )
}

export const readImport = Effect.fnUntraced(function* (
  file: string
): Effect.fn.Return<Buffer, Refused, FileSystem.FileSystem> {
  const fs = yield* FileSystem.FileSystem
  const cannotRead = ({ reason }: PlatformError.PlatformError): Refused =>
    new Refused({ message: `Cannot read ${file} (${reason._tag}). Check the path.` })
  if (Number((yield* Effect.mapError(fs.stat(file), cannotRead)).size) > LIMITS.importFile.most)
    return yield* new Refused({ message: pastLimit(file, LIMITS.importFile) })
  const bytes = Buffer.from(yield* Effect.mapError(fs.readFile(file), cannotRead))
  return bytes.includes("{")
    ? bytes
    : yield* new Refused({
        message: `${file} holds no JSON. Give a transcript, an export, or lines such as {"text": "…"}.`
      })
})

const recordOn = (line: Buffer, now: number): Result.Result<Imported, string> => {
  if (line.length > LIMITS.importLine.most) return Result.fail(reasonPast("it", LIMITS.importLine))
  return isUtf8(line) && !line.includes(0)
    ? readRecord(line.toString(), now)
    : Result.fail("it is not UTF-8. Save the file as UTF-8")
}

export const importBytes = Effect.fnUntraced(function* (bytes: Buffer) {
  const store = yield* MemoryStore
  const recorder = yield* Recorder
  yield* catchUp

  const transcript = readTranscript(new TextDecoder().decode(bytes), (yield* Project).checkout)
  if (transcript) {
    return inBatches(yield* unheard(transcript.turns), (turns, offset) =>
      Effect.map(Effect.tap(recorder.record(turns), catchUp), (added) => ({
        added,
        malformed: offset === 0 ? transcript.malformed : []
      }))
    )
  }
  const now = yield* Clock.currentTimeMillis
  // Split before it is decoded, so that a stray byte costs only its own line.
  return inBatches(bytes.toString("latin1").split(/\r\n?|\n/), (lines, offset) => {
    const read = lines.flatMap((raw, index) => {
      const line = Buffer.from(raw, "latin1")
      if (line.toString().trim() === "") return []
      return [{ line: offset + index + 1, record: recordOn(line, now) }]
    })
    const stored = Effect.forEach(read, ({ record }) =>
      Result.isSuccess(record) ? takeIn(record.success) : Effect.succeed(0)
    )
    return Effect.map(store.transaction(stored), (counts) => ({
      added: counts.filter(Boolean).length,
      malformed: read.flatMap(({ line, record }) =>
        Result.isFailure(record) ? [{ line, reason: redact(record.failure) }] : []
      )
    }))
  })
}, Stream.unwrap)

const everyPage = <A extends { readonly seq: number }>(
  page: (after: number, limit: number) => Effect.Effect<ReadonlyArray<A>, StoreFailed>
): Stream.Stream<Omit<A, "seq">, StoreFailed> =>
  Stream.paginate(0, (after) =>
    Effect.map(
      page(after, AT_ONCE),
      (items) => [items.map(({ seq: _seq, ...item }) => item), Option.fromUndefinedOr(items.at(-1)?.seq)] as const
    )
  )

/** Everything but the vectors, which the importing project makes again with its own model. */
export const exportAll: Stream.Stream<string, StoreFailed, Memory> = Stream.unwrap(
  Effect.map(Effect.andThen(catchUp, MemoryStore), (store) => {
    const lines = (type: string, items: Stream.Stream<object, StoreFailed>): Stream.Stream<string, StoreFailed> =>
      Stream.map(items, (item) => JSON.stringify({ rick: EXPORT_VERSION, type, ...item }))
    const ALL = Number.MAX_SAFE_INTEGER
    return lines(
      "project",
      Stream.fromEffect(Effect.all({ name: store.get("name"), description: store.get("description") }))
    ).pipe(
      Stream.concat(lines("session", Stream.fromIterableEffect(store.sessions.list(ALL)))),
      Stream.concat(lines("chunk", everyPage(store.chunks.page))),
      Stream.concat(lines("turn", everyPage(store.turns.page))),
      Stream.concat(lines("edge", everyPage(store.edges.page)))
    )
  })
)
