/** Chunks with their keyword index and entities, and the edges between them. */
import { Effect, Schema } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { StoreFailed } from "../../domain/errors.ts"
import { type Chunk, type Edge, State } from "../../domain/memory/chunk.ts"
import { entitiesOf } from "../../domain/memory/classify.ts"
import { Lesson } from "../../domain/memory/lessons/lesson.ts"
import { dateWords, indexable } from "../../domain/memory/terms.ts"
import type { Chunks, Edges, StoredChunk } from "../../services/memory/MemoryStore.ts"
import { type Database, each } from "./tables.ts"
import { dropVectors } from "./vectors.ts"

type Row = Omit<StoredChunk, "files" | "lesson"> & {
  readonly files: string
  readonly lesson: string | null
  readonly previous: number | null
}

const parseFiles = Schema.decodeSync(Schema.fromJsonString(Schema.Array(Schema.String)))
const parseLesson = Schema.decodeSync(Schema.fromJsonString(Lesson))
const chunkOf = ({ files, lesson, previous: _previous, ...row }: Row): StoredChunk => ({
  ...row,
  files: parseFiles(files),
  ...(lesson !== null && { lesson: parseLesson(lesson) })
})

export const makeChunks = (database: Database): Chunks => {
  const { atomically, explained, sql } = database
  const read = (
    query: Effect.Effect<ReadonlyArray<Row>, SqlError>
  ): Effect.Effect<ReadonlyArray<StoredChunk>, StoreFailed> => explained(Effect.map(query, (rows) => rows.map(chunkOf)))

  const unindex = Effect.fnUntraced(function* (seqs: ReadonlyArray<number>) {
    yield* sql`DELETE FROM words WHERE rowid IN ${each(database, seqs)}`
    yield* sql`DELETE FROM entities WHERE seq IN ${each(database, seqs)}`
    yield* sql`DELETE FROM jobs WHERE stage IN ('embed', 'digest') AND seq IN ${each(database, seqs)}`
    yield* dropVectors(database, seqs)
  })

  const putOne = Effect.fnUntraced(function* (chunk: Chunk) {
    const { at, branch, commit, domain, id, intent, kind, ref, role, session, source, state, summary, text, weight } =
      chunk
    const files = JSON.stringify(chunk.files)
    const lesson = chunk.lesson ? JSON.stringify(chunk.lesson) : null
    const [known] = yield* sql<{
      seq: number
      same: number
    }>`SELECT seq, text = ${text} AND lesson IS ${lesson} AS same FROM chunks WHERE id = ${id}`
    if (known?.same) return []
    // An upsert, RETURNING, or a trigger that can abort would open a savepoint, at which FTS5 writes a segment.
    if (known) {
      const change = { state, intent, at, weight, domain, ref, branch, commit, files, summary, text, lesson }
      yield* unindex([known.seq])
      yield* sql`UPDATE chunks SET ${sql.update(change)} WHERE id = ${id}`
    } else {
      yield* sql`INSERT INTO chunks
        (id, kind, state, intent, at, weight, session, previous, source, domain, ref, role, branch, "commit", files, summary, text, lesson)
        VALUES (${id}, ${kind}, ${state}, ${intent}, ${at}, ${weight}, ${session}, (SELECT max(seq) FROM chunks WHERE session = ${session}),
          ${source}, ${domain}, ${ref}, ${role}, ${branch}, ${commit}, ${files}, ${summary}, ${text}, ${lesson})`
    }
    const seq = known?.seq ?? (yield* sql<{ seq: number }>`SELECT last_insert_rowid() AS seq`)[0]?.seq
    yield* sql`INSERT INTO words (rowid, text, date) VALUES (${seq}, ${indexable(`${text}\n${chunk.files.join(" ")}`)}, ${dateWords(at)})`
    yield* sql`INSERT OR IGNORE INTO entities SELECT value, ${seq} FROM json_each(${JSON.stringify(entitiesOf(chunk))})`
    yield* sql`INSERT OR IGNORE INTO jobs (stage, seq) VALUES ('embed', ${seq})`
    return [id]
  })

  return {
    put: (chunks) => explained(atomically(Effect.map(Effect.forEach(chunks, putOne), (ids) => ids.flat()))),
    get: (ids) =>
      read(sql<Row>`SELECT chunks.* FROM json_each(${JSON.stringify(ids)}) AS wanted
        CROSS JOIN chunks ON chunks.${sql(typeof ids[0] === "number" ? "seq" : "id")} = wanted.value ORDER BY wanted.key`),
    update: (id, { lesson, ...change }) =>
      Effect.asVoid(
        explained(
          sql`UPDATE chunks SET ${sql.update({ ...change, ...(lesson && { lesson: JSON.stringify(lesson) }) })} WHERE id = ${id}`
        )
      ),
    top: (kind, by, limit, all) =>
      read(
        sql<Row>`SELECT * FROM chunks WHERE kind = ${kind} AND ${sql.in("state", all ? State.literals : ["active"])}
        ORDER BY ${sql.literal(by === "at" ? "at DESC" : "weight DESC, at DESC")} LIMIT ${limit}`
      ),
    ofSession: (session, limit) =>
      Effect.map(
        read(sql<Row>`SELECT * FROM chunks WHERE session = ${session} ORDER BY seq DESC LIMIT ${limit}`),
        (chunks) => chunks.toReversed()
      ),
    naming: (entity, limit) =>
      read(
        sql<Row>`SELECT chunks.* FROM entities CROSS JOIN chunks USING (seq) WHERE name = ${entity} AND state = 'active' ORDER BY entities.seq DESC LIMIT ${limit}`
      ),
    idsFrom: (source) =>
      explained(sql<Pick<Chunk, "id" | "kind">>`SELECT id, kind FROM chunks WHERE source = ${source}`),
    page: (after, limit) => read(sql<Row>`SELECT * FROM chunks WHERE seq > ${after} ORDER BY seq LIMIT ${limit}`),
    remove: Effect.fnUntraced(
      function* (ids) {
        const removed = yield* sql<{ seq: number }>`DELETE FROM chunks WHERE id IN ${each(database, ids)} RETURNING seq`
        yield* unindex(removed.map(({ seq }) => seq))
        yield* sql`DELETE FROM edges WHERE "from" IN ${each(database, ids)} OR "to" IN ${each(database, ids)}`
      },
      atomically,
      explained
    )
  }
}

export const makeEdges = (database: Database): Edges => {
  const { explained, sql } = database
  return {
    add: (edges) =>
      edges.length === 0
        ? Effect.void
        : Effect.asVoid(
            explained(
              sql`INSERT OR IGNORE INTO edges SELECT value ->> 'from', value ->> 'to', value ->> 'relation' FROM json_each(${JSON.stringify(edges)})`
            )
          ),
    touching: (nodes) =>
      explained(
        sql<Edge>`SELECT * FROM edges WHERE "from" IN ${each(database, nodes)} OR "to" IN ${each(database, nodes)}`
      ),
    page: (after, limit) =>
      explained(
        sql<
          Edge & { seq: number }
        >`SELECT rowid AS seq, * FROM edges WHERE rowid > ${after} ORDER BY rowid LIMIT ${limit}`
      ),
    related: (relations, limit) =>
      explained(
        sql<Edge>`SELECT * FROM edges WHERE ${relations === undefined ? sql.literal("1") : sql.in("relation", relations)} ORDER BY rowid DESC LIMIT ${limit}`
      )
  }
}
