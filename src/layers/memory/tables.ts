/** Memory's tables, and what its parts share in using them. */
import type { Effect } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import type { Fragment } from "effect/sql/Statement"
import type { StoreFailed } from "../../domain/errors.ts"
import type { Format } from "../store/migrate.ts"

export interface Database {
  readonly sql: SqlClient
  /** In the caller's transaction, or else in one of its own. A savepoint would make FTS5 write a segment each time. */
  readonly atomically: SqlClient["withTransaction"]
  readonly explained: <A, R>(effect: Effect.Effect<A, SqlError | StoreFailed, R>) => Effect.Effect<A, StoreFailed, R>
}

/** A list of any length as one parameter, so that the statement stays prepared. */
export const each = ({ sql }: Database, values: ReadonlyArray<string | number>): Fragment =>
  sql`(SELECT value FROM json_each(${JSON.stringify(values)}))`

/** The id spells "Rmem". */
export const MEMORY: Format = {
  applicationId: 0x526d656d,
  migrations: [
    [
      "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
      `CREATE TABLE turns (
        seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, session TEXT NOT NULL, at INTEGER NOT NULL, kind TEXT NOT NULL,
        episode TEXT, body BLOB NOT NULL)`,
      "CREATE INDEX turns_by_time ON turns (at)",
      "CREATE INDEX turns_by_episode ON turns (episode) WHERE episode IS NOT NULL",
      "CREATE INDEX pending_turns ON turns (at) WHERE episode IS NULL",
      // The ids of turns that expired or were erased, so that an import does not bring them back.
      "CREATE TABLE gone (id TEXT PRIMARY KEY) WITHOUT ROWID",
      `CREATE TABLE sessions (
        id TEXT PRIMARY KEY, source TEXT NOT NULL, started_at INTEGER NOT NULL, last_at INTEGER NOT NULL,
        closed INTEGER NOT NULL, turns INTEGER NOT NULL, episode TEXT) WITHOUT ROWID`,
      "CREATE INDEX sessions_by_time ON sessions (last_at)",
      "CREATE INDEX open_sessions ON sessions (last_at) WHERE closed = 0",
      `CREATE TABLE chunks (
        seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, state TEXT NOT NULL,
        intent TEXT NOT NULL, at INTEGER NOT NULL, weight REAL NOT NULL, session TEXT, previous INTEGER, source TEXT NOT NULL,
        domain TEXT NOT NULL, ref TEXT, role TEXT, branch TEXT, "commit" TEXT, files TEXT NOT NULL,
        summary TEXT NOT NULL, text TEXT NOT NULL)`,
      "CREATE INDEX chunks_by_time ON chunks (kind, state, at)",
      "CREATE INDEX chunks_by_weight ON chunks (kind, state, weight, at)",
      "CREATE INDEX chunks_by_intent ON chunks (intent, state, at)",
      "CREATE INDEX chunks_by_session ON chunks (session) WHERE session IS NOT NULL",
      "CREATE INDEX chunks_by_previous ON chunks (previous) WHERE previous IS NOT NULL",
      "CREATE VIRTUAL TABLE words USING fts5(text, date, content='', contentless_delete=1, tokenize='porter unicode61 remove_diacritics 2')",
      "CREATE TABLE entities (name TEXT NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (name, seq)) WITHOUT ROWID",
      "CREATE INDEX entities_by_chunk ON entities (seq)",
      `CREATE TABLE edges ("from" TEXT NOT NULL, "to" TEXT NOT NULL, relation TEXT NOT NULL, UNIQUE ("from", "to", relation))`,
      'CREATE INDEX edges_by_end ON edges ("to")',
      // One byte per dimension. The table `signs`, with one bit, is made once the model's width is known.
      "CREATE TABLE vectors (seq INTEGER PRIMARY KEY, model TEXT NOT NULL, bytes BLOB NOT NULL)",
      `CREATE TABLE jobs (
        stage TEXT NOT NULL, seq INTEGER NOT NULL, due INTEGER NOT NULL DEFAULT 0, owner INTEGER,
        failures INTEGER NOT NULL DEFAULT 0, error TEXT, PRIMARY KEY (stage, seq)) WITHOUT ROWID`,
      "CREATE INDEX claimed_jobs ON jobs (owner) WHERE owner IS NOT NULL",
      "CREATE INDEX failed_jobs ON jobs (stage, error) WHERE error IS NOT NULL",
      // The backlog is read after every batch, and counting it each time would make a long queue quadratic.
      "CREATE TABLE backlog (stage TEXT PRIMARY KEY, waiting INTEGER NOT NULL) WITHOUT ROWID",
      "INSERT INTO backlog VALUES ('embed', 0), ('digest', 0)",
      `CREATE TRIGGER job_added AFTER INSERT ON jobs BEGIN
        UPDATE backlog SET waiting = waiting + 1 WHERE stage = new.stage; END`,
      `CREATE TRIGGER job_removed AFTER DELETE ON jobs BEGIN
        UPDATE backlog SET waiting = waiting - 1 WHERE stage = old.stage; END`
    ],
    ["ALTER TABLE chunks ADD COLUMN lesson TEXT"]
  ]
}
