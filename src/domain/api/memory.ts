/** Every operation on a project's memory, defined once. They run in the caller's process, or on the server's worker thread. */
import { Schema, Struct } from "effect"
import { Rpc, RpcGroup } from "effect/rpc"
import { RickError } from "../errors.ts"
import { Chunk, Edge, Intent, Kind } from "../memory/chunk.ts"
import { Lesson, RunReport, StepBriefing, StepRequest } from "../memory/lessons/lesson.ts"
import { ProviderChoice } from "../memory/provider.ts"

const Text = Schema.optional(Schema.String)
const Flag = Schema.optional(Schema.Boolean)
const error = RickError
const Limit = Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 10_000 }))

/** Any directory in the project. */
const project = Schema.String

/** A chunk as users see it, with its time in ISO form. */
export const Item = Schema.Struct({ ...Chunk.fields, at: Schema.String })
export type Item = typeof Item.Type

export const itemOf = ({
  at,
  branch,
  commit,
  domain,
  files,
  id,
  intent,
  kind,
  ref,
  role,
  session,
  source,
  state,
  summary,
  text,
  weight
}: Chunk): Item => ({
  ...{
    id,
    ref,
    text,
    intent,
    at: new Date(at).toISOString(),
    kind,
    state,
    summary,
    domain,
    source,
    session,
    role,
    branch,
    commit,
    files,
    weight
  }
})

/** What a list shows of a chunk, whose text may be very long. */
export const Heading = Schema.Struct(Struct.pick(Item.fields, ["id", "kind", "state", "summary", "at", "source"]))
export type Heading = typeof Heading.Type

/** An edge as seen from one end. With no `heading`, the `other` end is a concept. */
export const Neighbour = Schema.Struct({
  relation: Schema.String,
  outgoing: Schema.Boolean,
  other: Schema.String,
  heading: Schema.optional(Heading)
})
export type Neighbour = typeof Neighbour.Type

export const Hit = Schema.Struct({ ...Item.fields, score: Schema.Finite })
export type Hit = typeof Hit.Type

/** `changed` and `unmerged` compare it with the caller's HEAD. */
export const LessonView = Schema.Struct({
  ...Item.fields,
  lesson: Lesson,
  changed: Schema.Array(Schema.String),
  unmerged: Schema.Boolean
})
export type LessonView = typeof LessonView.Type

export const LessonAction = Schema.Literals(["pin", "unpin", "retire", "restore"])
export type LessonAction = typeof LessonAction.Type

export const InsightMode = Schema.Literals(["deep", "semantic", "chains", "all"])

export const Progress = Schema.Struct({ done: Schema.Int, total: Schema.Int })

export const ImportProgress = Schema.Struct({
  ...Progress.fields,
  added: Schema.Int,
  malformed: Schema.Array(Schema.Struct({ line: Schema.Int, reason: Schema.String }))
})
export type ImportProgress = typeof ImportProgress.Type

export const MemoryStatus = Schema.Struct({
  project: Schema.String,
  provider: ProviderChoice,
  embedding_model: Schema.String,
  chat_model: Schema.NullOr(Schema.String),
  chunks: Schema.Int,
  turns: Schema.Int,
  sessions: Schema.Int,
  edges: Schema.Int,
  vectors: Schema.Int,
  /** Jobs waiting for a model, and why the last try failed. */
  backlog: Schema.Int,
  error: Schema.NullOr(Schema.String),
  calls_today: Schema.Int
})
export type MemoryStatus = typeof MemoryStatus.Type

export const RecordRequest = Schema.Struct({
  role: Schema.String,
  content: Schema.optional(Schema.NullOr(Schema.String)),
  tool_name: Schema.optional(Schema.NullOr(Schema.String)),
  tool_input: Schema.optional(Schema.Json),
  session: Text
})
export type RecordRequest = typeof RecordRequest.Type

const SessionView = Schema.Struct({
  id: Schema.String,
  source: Schema.String,
  started_at: Schema.String,
  last_at: Schema.String,
  closed: Schema.Boolean,
  turns: Schema.Int,
  summary: Schema.NullOr(Schema.String)
})

const Node = Schema.Struct({
  id: Schema.String,
  kind: Schema.String,
  label: Schema.String,
  at: Schema.NullOr(Schema.String)
})

const erasure = { project, ids: Schema.Array(Schema.String), session: Text, text: Text, everything: Flag }

export const MemoryRpcs = RpcGroup.make(
  /** Creates the memory if need be, and scans the project. Outside a git repository it needs `anywhere`. */
  Rpc.make("init", {
    payload: {
      project,
      anywhere: Flag,
      name: Text,
      description: Text,
      provider: Text,
      url: Text,
      embedding_model: Text,
      chat_model: Text
    },
    success: Schema.Struct({
      project: Schema.String,
      provider: ProviderChoice,
      files: Schema.Int,
      commits: Schema.Int,
      added: Schema.Int
    }),
    error
  }),
  Rpc.make("briefing", { payload: { project, focus: Text }, success: Schema.String, error }),
  Rpc.make("briefStep", { payload: { project, ...StepRequest.fields }, success: StepBriefing, error }),
  /** Creates the memory if need be. */
  Rpc.make("learn", { payload: { project, report: RunReport }, error }),
  /** Forgets a run and its lessons, whose ids it gives, and takes no later report of it. */
  Rpc.make("unlearn", { payload: { project, run: Schema.String }, success: Schema.Array(Schema.String), error }),
  /** The pinned ones, then the latest. With `all`, retired ones too. */
  Rpc.make("lessons", { payload: { project, all: Flag, limit: Limit }, success: Schema.Array(LessonView), error }),
  Rpc.make("markLessons", {
    payload: { project, ids: Schema.Array(Schema.String), action: LessonAction },
    success: Schema.Array(LessonView),
    error
  }),
  Rpc.make("search", {
    payload: { project, query: Schema.String, intent: Schema.optional(Intent), before: Text, all: Flag, limit: Limit },
    success: Schema.Struct({ results: Schema.Array(Hit), note: Text }),
    error
  }),
  Rpc.make("ask", {
    payload: { project, question: Schema.String },
    success: Schema.Struct({
      answer: Schema.NullOr(Schema.String),
      evidence: Schema.Array(Item),
      links: Schema.Array(Edge),
      note: Text
    }),
    error
  }),
  Rpc.make("decide", {
    payload: {
      project,
      decision: Schema.String,
      rationale: Schema.String,
      component: Text,
      alternatives: Schema.Array(Schema.String),
      supersedes: Text
    },
    success: Schema.Struct({
      id: Schema.String,
      superseded: Schema.NullOr(Schema.String),
      related: Schema.Array(Schema.Struct({ id: Schema.String, summary: Schema.String }))
    }),
    error
  }),
  Rpc.make("link", { payload: { project, ...Edge.fields }, success: Edge, error }),
  Rpc.make("insights", {
    payload: { project, mode: InsightMode },
    success: Schema.Struct({
      insights: Schema.Array(
        Schema.Struct({
          id: Schema.String,
          mode: InsightMode,
          text: Schema.String,
          evidence: Schema.Array(Schema.String),
          validated: Schema.Boolean
        })
      ),
      note: Text
    }),
    error
  }),
  Rpc.make("record", {
    payload: { project, turn: RecordRequest },
    success: Schema.Struct({ id: Schema.String, session: Schema.String }),
    error
  }),
  /** Summarises the open sessions, and works at the queue for as long as a tool call can wait. */
  Rpc.make("close", {
    payload: { project },
    success: Schema.Struct({ closed: Schema.Array(SessionView), backlog: Schema.Int }),
    error
  }),
  Rpc.make("drain", { payload: { project }, success: Progress, error, stream: true }),
  /** Each element holds the running totals, and the lines found malformed since the last. */
  Rpc.make("import", { payload: { project, file: Schema.String }, success: ImportProgress, error, stream: true }),
  Rpc.make("export", { payload: { project }, success: Schema.String, error, stream: true }),
  Rpc.make("forget", {
    payload: erasure,
    success: Schema.Struct({ chunks: Schema.Int, turns: Schema.Int }),
    error
  }),
  /** What `forget` would erase, with the first few chunks. */
  Rpc.make("wouldForget", {
    payload: erasure,
    success: Schema.Struct({ chunks: Schema.Int, turns: Schema.Int, first: Schema.Array(Heading) }),
    error
  }),
  Rpc.make("prune", {
    payload: { project, days: Schema.optional(Schema.Natural) },
    success: Schema.Struct({ turns: Schema.Int }),
    error
  }),
  Rpc.make("status", { payload: { project }, success: MemoryStatus, error }),
  /** The status, and then each change to it. */
  Rpc.make("pipeline", { payload: { project }, success: MemoryStatus, error, stream: true }),
  /** The projects that have a memory, and the root of the one that `project` is in, whether or not it has one. */
  Rpc.make("projects", {
    payload: { project: Text },
    success: Schema.Struct({ known: Schema.Array(Schema.String), here: Schema.NullOr(Schema.String) }),
    error
  }),
  /** The latest chunks of a session, of a kind in any state, or of all that are active; and what supersedes what. */
  Rpc.make("list", {
    payload: { project, kind: Schema.optional(Kind), session: Text, limit: Limit },
    success: Schema.Struct({ items: Schema.Array(Heading), supersedes: Schema.Array(Edge) }),
    error
  }),
  /** A chunk or a concept, with what it is linked to. */
  Rpc.make("show", {
    payload: { project, id: Schema.String },
    success: Schema.Struct({ item: Schema.NullOr(Item), neighbours: Schema.Array(Neighbour) }),
    error
  }),
  Rpc.make("sessions", { payload: { project, limit: Limit }, success: Schema.Array(SessionView), error }),
  Rpc.make("graph", {
    payload: { project, limit: Limit },
    success: Schema.Struct({ nodes: Schema.Array(Node), edges: Schema.Array(Edge) }),
    error
  }),
  /** Keeps the project's queue moving, and with `watch` records changes to its files, for as long as the process lives. */
  Rpc.make("attend", { payload: { project, watch: Flag }, error })
)
