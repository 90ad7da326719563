/** The little that SQLite and PostgreSQL cannot say in the same SQL. */
import type { SqlClient } from "effect/sql/SqlClient"
import type { Fragment } from "effect/sql/Statement"

/** For a pattern. A database's own `lower` may know only ASCII. */
export const inAnyCase = (letter: string): string => `[${letter}${letter.toLowerCase()}${letter.toUpperCase()}]`

export interface Dialect {
  /** Turns a statement's `?` marks into this database's. */
  placeholders(statement: string): string
  /** What the `texts` table is given for a text. */
  longText(text: string): string | Uint8Array
  /** What any other column can hold of a text. */
  plain(text: string): string
  /** The type of a row of `events`. */
  readonly eventType: string
  /** Holds for the rows of `events` that this node stored. */
  readonly isOwnEvent: string
  /** The duration of a row of `timeline`. */
  readonly duration: string
  /** In any letter case. */
  eventHolds(text: string): Fragment
  isTicket(ticket: string): Fragment
  /** Selects `run` and `score`, lowest best, for the tasks that match any of these `queryTerms`. It ends in its WHERE. */
  matchingTasks(terms: ReadonlyArray<string>): Fragment
}

export interface Database {
  readonly sql: SqlClient
  readonly dialect: Dialect
}
