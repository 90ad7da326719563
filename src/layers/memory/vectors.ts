/** Vectors, kept twice: a bit per dimension to find candidates quickly, and a byte per dimension to score them. */
import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Fragment } from "effect/sql/Statement"
import { type Database, each } from "./tables.ts"

/** Cosine similarity ignores length, so each vector is scaled to use the whole range of a byte. */
export const toBytes = (vector: Float32Array): Uint8Array => {
  let most = 0
  for (const value of vector) most = Math.max(most, Math.abs(value))
  const scale = 127 / (most || 1)
  const bytes = new Uint8Array(vector.length)
  for (let index = 0; index < vector.length; index++) bytes[index] = Math.round((vector[index] ?? 0) * scale)
  return bytes
}

export const toBits = (vector: Float32Array): Uint8Array => {
  const bits = new Uint8Array(Math.ceil(vector.length / 8))
  for (let index = 0; index < vector.length; index++)
    bits[index >> 3] = (bits[index >> 3] ?? 0) | (Number((vector[index] ?? 0) > 0) << (index & 7))
  return bits
}

/** The bits are partitioned by it, so that a scan can keep to a part of the store. Changing it changes the stored format. */
export const eraOf = (seq: number): bigint => BigInt(seq) / 8192n

/** Null where there is no vector, or one of another width. */
export const similarityTo = ({ sql }: Database, bytes: Uint8Array): Fragment =>
  sql`CASE WHEN length(bytes) = ${bytes.length} THEN 1 - vec_distance_cosine(vec_int8(bytes), vec_int8(${bytes})) END`

export const hasSigns = ({ sql }: Database): Effect.Effect<boolean, SqlError> =>
  Effect.map(sql`SELECT 1 FROM sqlite_schema WHERE name = 'signs'`, (rows) => rows.length > 0)

/** From sqlite-vec's own table of ids, which is far smaller than `vectors`. */
export const countVectors = Effect.fnUntraced(function* (database: Database): Effect.fn.Return<number, SqlError> {
  if (!(yield* hasSigns(database))) return 0
  const [row] = yield* database.sql<{ count: number }>`SELECT count(*) AS count FROM signs_rowids`
  return row?.count ?? 0
})

export const dropVectors = Effect.fnUntraced(function* (
  database: Database,
  seqs: ReadonlyArray<number>
): Effect.fn.Return<void, SqlError> {
  const { sql } = database
  const dropped = yield* sql<{
    seq: number
  }>`DELETE FROM vectors WHERE seq IN ${each(database, seqs)} RETURNING seq`
  for (const { seq } of dropped) yield* sql`DELETE FROM signs WHERE rowid = ${BigInt(seq)}`
})
