/** The event store's tables. */
import type { Format } from "./migrate.ts"

const history = (table: string): string =>
  `CREATE TABLE ${table} (run INTEGER NOT NULL, version INTEGER NOT NULL, entry TEXT NOT NULL, PRIMARY KEY (run, version)) WITHOUT ROWID`

const migrations: ReadonlyArray<ReadonlyArray<string>> = [
  [
    // Other tables name a run by its number. Live runs then share a few pages of each index, which random ids would not.
    "CREATE TABLE streams (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE)",
    `CREATE TABLE events (
      position INTEGER PRIMARY KEY, stream INTEGER NOT NULL, version INTEGER NOT NULL, event TEXT NOT NULL,
      UNIQUE (stream, version))`,
    `CREATE TABLE texts (
      position INTEGER PRIMARY KEY, run INTEGER NOT NULL, step TEXT NOT NULL, round INTEGER NOT NULL,
      attempt INTEGER NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL)`,
    "CREATE INDEX texts_by_run ON texts (run)",
    `CREATE TABLE runs (
      position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, key TEXT, status TEXT NOT NULL, dag TEXT NOT NULL,
      repo TEXT, ticket TEXT COLLATE NOCASE, source TEXT, branch TEXT, commit_id TEXT, view TEXT NOT NULL)`,
    "CREATE UNIQUE INDEX runs_by_key ON runs (key) WHERE key IS NOT NULL",
    ...["status", "dag", "repo", "ticket", "source", "branch", "commit_id"].map(
      (column) => `CREATE INDEX runs_by_${column} ON runs (${column}) WHERE ${column} IS NOT NULL`
    ),
    ...["timeline", "tokens", "verdicts"].map(history),
    "CREATE TABLE read_models (version INTEGER NOT NULL)",
    "CREATE TABLE subscribers (name TEXT PRIMARY KEY, position INTEGER NOT NULL) WITHOUT ROWID",
    `CREATE TABLE dead_letters (
      id INTEGER PRIMARY KEY AUTOINCREMENT, subscriber TEXT NOT NULL, workflow_id TEXT NOT NULL, version INTEGER NOT NULL,
      type TEXT NOT NULL, error TEXT NOT NULL, at TEXT NOT NULL)`
  ],
  [
    // Both are stored in the order in which they are grouped, so that adding them up needs no sort.
    `CREATE TABLE outcomes (
      week TEXT, dag TEXT, backend TEXT, run INTEGER UNIQUE, repo TEXT, started INTEGER NOT NULL,
      completed INTEGER NOT NULL, passed INTEGER, rounds INTEGER NOT NULL, millis REAL NOT NULL, usd REAL,
      PRIMARY KEY (week, dag, backend, run)) WITHOUT ROWID`,
    `CREATE TABLE findings (
      wording TEXT, run INTEGER, repo TEXT, started INTEGER NOT NULL, persona TEXT NOT NULL, text TEXT NOT NULL,
      PRIMARY KEY (wording, run)) WITHOUT ROWID`,
    "CREATE INDEX findings_by_run ON findings (run)",
    "CREATE VIRTUAL TABLE tasks USING fts5 (title, detail, tokenize = 'porter unicode61')"
  ],
  // Otherwise the index only marks a row as deleted, and keeps its words.
  ["INSERT INTO tasks (tasks, rank) VALUES ('secure-delete', 1)"]
]

/** The id spells "Rick". */
export const EVENT_STORE: Format = { applicationId: 0x5269636b, migrations }
