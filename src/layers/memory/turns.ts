/** Raw turns, and the sessions that they add up to. */
import { Effect } from "effect"
import { deflateRawSync, inflateRawSync } from "node:zlib"
import type { Turn } from "../../domain/capture/turn.ts"
import type { Session } from "../../domain/memory/chunk.ts"
import type { Sessions, Turns } from "../../services/memory/MemoryStore.ts"
import { type Database, each } from "./tables.ts"

interface Row extends Pick<Turn, "id" | "session" | "at" | "kind"> {
  readonly seq: number
  /** The rest of the turn, as deflated JSON. */
  readonly body: Uint8Array
}

export const jsonOf = (body: Uint8Array): string => inflateRawSync(body).toString()

// Only `add` writes a body, from a turn that was decoded on its way in.
const turnOf = ({ at, body, id, kind, session }: Row): Turn => ({ id, session, at, kind, ...JSON.parse(jsonOf(body)) })

export const makeTurns = (database: Database): Turns => {
  const { atomically, explained, sql } = database
  const read = (query: ReturnType<typeof sql<Row>>): ReturnType<Turns["pending"]> =>
    explained(Effect.map(query, (rows) => rows.map(turnOf)))

  const addOne = Effect.fnUntraced(function* (turn: Turn, episode: string | undefined) {
    const { at, id, kind, session, ...rest } = turn
    const added = yield* sql`INSERT INTO turns (id, session, at, kind, episode, body)
      SELECT ${id}, ${session}, ${at}, ${kind}, ${episode ?? null}, ${deflateRawSync(JSON.stringify(rest))}
      WHERE NOT EXISTS (SELECT 1 FROM gone WHERE id = ${id}) ON CONFLICT DO NOTHING RETURNING seq`
    if (added.length === 0 || episode !== undefined) return added.length
    yield* sql`INSERT INTO sessions VALUES (${session}, ${turn.source}, ${at}, ${at}, 0, 1, NULL)
      ON CONFLICT DO UPDATE SET started_at = min(started_at, ${at}), last_at = max(last_at, ${at}), closed = 0, turns = turns + 1`
    return 1
  })

  return {
    add: (turns, episode) =>
      explained(atomically(Effect.forEach(turns, (turn) => addOne(turn, episode)))).pipe(
        Effect.map((added) => added.filter(Boolean).length)
      ),
    pending: (limit) => read(sql<Row>`SELECT * FROM turns WHERE episode IS NULL ORDER BY at, seq LIMIT ${limit}`),
    assign: Effect.fnUntraced(function* (ids, episode) {
      const [first] = yield* sql<{ session: string }>`UPDATE turns SET episode = ${episode}
        WHERE id IN ${each(database, ids)} RETURNING session`
      if (first && episode !== "") yield* sql`UPDATE sessions SET episode = ${episode} WHERE id = ${first.session}`
    }, explained),
    episodesOf: (ids) =>
      explained(
        sql<{
          episode: string
        }>`SELECT DISTINCT episode FROM turns WHERE id IN ${each(database, ids)} AND episode <> ''`
      ).pipe(Effect.map((rows) => rows.map(({ episode }) => episode))),
    lastEpisode: (session) =>
      read(
        sql<Row>`SELECT * FROM turns WHERE episode = (SELECT episode FROM sessions WHERE id = ${session}) ORDER BY at, seq`
      ),
    between: (from, to, kinds) =>
      explained(
        sql<Row>`SELECT * FROM turns WHERE at BETWEEN ${from} AND ${to} AND ${sql.in("kind", kinds)} ORDER BY at DESC, seq DESC LIMIT 200`
      ).pipe(Effect.map((rows) => rows.map(turnOf).toReversed())),
    page: (after, limit) =>
      explained(
        sql<Row & { episode: string | null }>`SELECT * FROM turns WHERE seq > ${after} ORDER BY seq LIMIT ${limit}`
      ).pipe(
        Effect.map((rows) => rows.map((row) => ({ ...turnOf(row), seq: row.seq, episode: row.episode ?? undefined })))
      ),
    expire: (before) =>
      sql`INSERT OR IGNORE INTO gone SELECT id FROM turns WHERE at < ${before} AND episode IS NOT NULL`.pipe(
        Effect.andThen(sql`DELETE FROM turns WHERE at < ${before} AND episode IS NOT NULL RETURNING seq`),
        Effect.map((rows) => rows.length),
        atomically,
        explained
      )
  }
}

export const makeSessions = ({ explained, sql }: Database): Sessions => ({
  list: (limit, { id, open } = {}) =>
    explained(sql<
      Omit<Session, "closed"> & { closed: number }
    >`SELECT id, source, started_at, last_at, closed, turns FROM sessions
      WHERE ${sql.and([...(open ? ["closed = 0"] : []), ...(id === undefined ? [] : [sql`id = ${id}`])])}
      ORDER BY last_at DESC LIMIT ${limit}`).pipe(
      Effect.map((rows) => rows.map((row) => ({ ...row, closed: row.closed === 1 })))
    ),
  close: (id) => Effect.asVoid(explained(sql`UPDATE sessions SET closed = 1 WHERE id = ${id}`)),
  restore: ({ closed, id, last_at, source, started_at, turns }) =>
    Effect.asVoid(
      explained(
        sql`INSERT OR IGNORE INTO sessions VALUES (${id}, ${source}, ${started_at}, ${last_at}, ${Number(closed)}, ${turns}, NULL)`
      )
    )
})
