/** The event store's tables in PostgreSQL: those of `migrations.ts`, and what nodes share besides. */

const COUNTER = "INTEGER GENERATED ALWAYS AS IDENTITY PRIMARY KEY"

/** Compared by bytes, so that a prefix is a range. */
const ID = `TEXT COLLATE "C"`

/** PostgreSQL refuses JSON that holds an escaped NUL or half a surrogate pair, so those escapes are spoiled first. */
const field = (column: string, name: string): string => String.raw`replace(${column}, '\u', '\n')::json ->> '${name}'`

const history = (table: string): string =>
  `CREATE TABLE ${table} (run INTEGER NOT NULL, version INTEGER NOT NULL, entry TEXT NOT NULL, PRIMARY KEY (run, version))`

/** A released migration never changes; a change is a new entry at the end. */
export const POSTGRES_MIGRATIONS: ReadonlyArray<ReadonlyArray<string>> = [
  [
    // Nodes show one another the secret. Whoever can read it here could change every run anyway.
    "CREATE TABLE rick (version INTEGER NOT NULL, secret TEXT NOT NULL)",
    "INSERT INTO rick VALUES (0, gen_random_uuid()::text || gen_random_uuid()::text)",
    `CREATE TABLE streams (number ${COUNTER}, id TEXT NOT NULL UNIQUE)`,
    `CREATE TABLE events (
      position ${COUNTER}, stream INTEGER NOT NULL, version INTEGER NOT NULL, event TEXT NOT NULL,
      type TEXT GENERATED ALWAYS AS (${field("event", "type")}) STORED,
      node TEXT NOT NULL DEFAULT current_setting('rick.node'), UNIQUE (stream, version))`,
    // Bytes, because a transcript may hold a NUL.
    `CREATE TABLE texts (
      position ${COUNTER}, run INTEGER NOT NULL, step TEXT NOT NULL, round INTEGER NOT NULL,
      attempt INTEGER NOT NULL, kind TEXT NOT NULL, text BYTEA NOT NULL)`,
    "CREATE INDEX ON texts (run, position)",
    `CREATE TABLE runs (
      position ${COUNTER}, id ${ID} NOT NULL UNIQUE, key TEXT UNIQUE, status TEXT NOT NULL, dag TEXT NOT NULL,
      repo TEXT, ticket TEXT, source TEXT, branch TEXT, commit_id ${ID}, view TEXT NOT NULL)`,
    ...["status", "dag", "repo", "lower(ticket)", "source", "branch", "commit_id"].map(
      (column) => `CREATE INDEX ON runs (${column})`
    ),
    ...["timeline", "tokens", "verdicts"].map(history),
    `ALTER TABLE timeline ADD duration DOUBLE PRECISION
      GENERATED ALWAYS AS ((${field("entry", "duration_ms")})::float8) STORED`,
    "CREATE TABLE read_models (version INTEGER NOT NULL)",
    "CREATE TABLE subscribers (name TEXT PRIMARY KEY, position INTEGER NOT NULL)",
    `CREATE TABLE dead_letters (
      id ${COUNTER}, subscriber TEXT NOT NULL, workflow_id TEXT NOT NULL, version INTEGER NOT NULL,
      type TEXT NOT NULL, error TEXT NOT NULL, at TEXT NOT NULL)`,
    `CREATE TABLE outcomes (
      week TEXT, dag TEXT, backend TEXT, run INTEGER PRIMARY KEY, repo TEXT, started DOUBLE PRECISION NOT NULL,
      completed INTEGER NOT NULL, passed INTEGER, rounds INTEGER NOT NULL, millis DOUBLE PRECISION NOT NULL,
      usd DOUBLE PRECISION)`,
    `CREATE TABLE findings (
      wording TEXT, run INTEGER, repo TEXT, started DOUBLE PRECISION NOT NULL, persona TEXT NOT NULL, text TEXT NOT NULL)`,
    "CREATE UNIQUE INDEX ON findings (run, md5(wording))",
    `CREATE TABLE tasks (
      rowid INTEGER PRIMARY KEY, title TEXT NOT NULL, detail TEXT NOT NULL, words TSVECTOR GENERATED ALWAYS AS (
        setweight(to_tsvector('english', title), 'A') || setweight(to_tsvector('english', left(detail, 100000)), 'B')
      ) STORED)`,
    "CREATE INDEX ON tasks USING gin (words)",
    "CREATE TABLE checkpoints (run TEXT, object TEXT, base TEXT NOT NULL, bundle BYTEA NOT NULL, PRIMARY KEY (run, object))",
    "CREATE INDEX ON checkpoints (object)",
    "CREATE UNLOGGED TABLE activity (node TEXT PRIMARY KEY, at TIMESTAMPTZ NOT NULL, report TEXT NOT NULL)"
  ]
]
