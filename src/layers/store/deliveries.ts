/** Where each subscriber has got to, and what it could not handle. */
import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { StoreFailed } from "../../domain/errors.ts"
import type { DeadLetter } from "../../domain/run/deadLetter.ts"
import type { Deliveries } from "../../services/run/EventStore.ts"
import type { Database } from "./dialect.ts"

export const makeDeliveries = ({ dialect, sql }: Database, explain: (error: SqlError) => StoreFailed): Deliveries => {
  const explained = Effect.mapError(explain)
  return {
    position: (name) =>
      sql`INSERT INTO subscribers VALUES (${name}, (SELECT coalesce(max(position), 0) FROM events))
        ON CONFLICT DO NOTHING`.pipe(
        Effect.andThen(sql<{ position: number }>`SELECT position FROM subscribers WHERE name = ${name}`),
        Effect.map(([row]) => row?.position ?? 0),
        explained
      ),
    advance: (name, position, letter) =>
      Effect.andThen(
        letter
          ? Effect.asVoid(
              sql`INSERT INTO dead_letters ${sql.insert({ ...letter, error: dialect.plain(letter.error) })}`
            )
          : Effect.void,
        sql`UPDATE subscribers SET position = ${position} WHERE name = ${name} AND position < ${position}`
      ).pipe(sql.withTransaction, Effect.asVoid, explained),
    deadLetters: ({ cursor = 0, limit }) =>
      explained(sql<DeadLetter>`SELECT * FROM dead_letters WHERE id > ${cursor} ORDER BY id LIMIT ${limit}`).pipe(
        Effect.map((items) => ({ items, cursor: items.at(-1)?.id ?? cursor }))
      ),
    settle: (id, error) =>
      Effect.asVoid(
        explained(
          error === undefined
            ? sql`DELETE FROM dead_letters WHERE id = ${id}`
            : sql`UPDATE dead_letters SET error = ${dialect.plain(error)} WHERE id = ${id}`
        )
      )
  }
}
