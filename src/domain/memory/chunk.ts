/** What memory keeps: chunks of text, and the edges between them. */
import { Schema } from "effect"
import { Lesson } from "./lessons/lesson.ts"

export const Intent = Schema.Literals([
  "new_feature",
  "feature_change",
  "bugfix",
  "error_diagnosis",
  "refactor",
  "config",
  "architecture_decision",
  "question"
])
export type Intent = typeof Intent.Type

export const Kind = Schema.Literals([
  /** A prompt, with the tool calls and the reply that followed it. */
  "episode",
  /** A session's. */
  "summary",
  /** An imported line. */
  "note",
  "decision",
  "learning",
  /** A command that fails. */
  "issue",
  "insight",
  /** A run's task and outcome, and something that it taught. */
  "run",
  "lesson",
  /** The rest come from the scanner. An overview is a fact that every briefing starts with. */
  "overview",
  "doc",
  "commit",
  "todo"
])
export type Kind = typeof Kind.Type

/** Only active chunks are briefed, and found unless the others are asked for. */
export const State = Schema.Literals(["active", "superseded", "resolved", "merged", "retired"])
export type State = typeof State.Type

/** Milliseconds since the epoch, up to the year 9999. */
export const Time = Schema.Int.check(Schema.isBetween({ minimum: -62e12, maximum: 253e12 }))

const Maybe = Schema.NullOr(Schema.String)

export const Chunk = Schema.Struct({
  id: Schema.String,
  kind: Kind,
  state: State,
  text: Schema.String,
  /** What a briefing shows of it. */
  summary: Schema.String,
  intent: Intent,
  domain: Schema.String,
  at: Time,
  /** An agent's name, or `scanner`, `watcher`, `import`, `api`, `run` or `user`. */
  source: Schema.String,
  /** Where to look it up: an imported line's own ref, a file and line, a commit, or a command. */
  ref: Maybe,
  session: Maybe,
  role: Maybe,
  branch: Maybe,
  commit: Maybe,
  files: Schema.Array(Schema.String),
  /** How much it matters among its kind, from 0 to 1. */
  weight: Schema.Finite,
  lesson: Schema.optional(Lesson)
})
export type Chunk = typeof Chunk.Type

/** A chunk before it is redacted and classified. Remembering a draft whose `key` is known replaces that chunk. */
export type Draft = { readonly key: string } & Pick<Chunk, "kind" | "text" | "at" | "source"> & {
    readonly [Field in Exclude<keyof Chunk, "kind" | "text" | "at" | "source">]?: Chunk[Field] | undefined
  }

/** Each end is a chunk's id or the name of a concept. */
export const Edge = Schema.Struct({ from: Schema.String, to: Schema.String, relation: Schema.String })
export type Edge = typeof Edge.Type

export const Session = Schema.Struct({
  id: Schema.String,
  source: Schema.String,
  started_at: Time,
  last_at: Time,
  closed: Schema.Boolean,
  turns: Schema.Int
})
export type Session = typeof Session.Type

/** An end of an edge is either a chunk's id or the name of a concept. */
export const isChunkId = (end: string): boolean => /^[\da-f]{12}$/.test(end)
