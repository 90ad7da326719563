/** The eight tools with which an agent uses project memory. */
import { Effect, Schema } from "effect"
import { Tool, Toolkit } from "effect/ai"
import { resolve } from "node:path"
import { InsightMode, type Item } from "../../domain/api/memory.ts"
import type { RickError } from "../../domain/errors.ts"
import { Intent } from "../../domain/memory/chunk.ts"
import { clip } from "../../domain/text.ts"
import { MemoryApi, type MemoryOperations } from "../../services/memory/MemoryApi.ts"
import { asJson, count, required, result, text } from "./parameters.ts"

const project = text("The project's path. Default: the current one")

const tool = <const Name extends string, const Fields extends Schema.Struct.Fields>(
  name: Name,
  access: "reads" | "writes",
  description: string,
  fields: Fields
): ReturnType<
  typeof Tool.make<
    Name,
    Schema.Struct<Fields & { readonly project: typeof project }>,
    typeof result.success,
    typeof result.failure
  >
> =>
  Tool.make(name, { description, parameters: Schema.Struct({ ...fields, project }), ...result })
    .annotate(Tool.Readonly, access === "reads")
    .annotate(Tool.Destructive, false)
    .annotate(Tool.OpenWorld, false)

export const MemoryTools = Toolkit.make(
  tool(
    "simple_rick_init",
    "writes",
    "Start this project's memory, or refresh it, by scanning its files and git history. Safe to repeat.",
    {
      project_name: text("A name for briefings"),
      description: text("What the project is"),
      // No URL: whoever can word a prompt must not be able to choose where memory is sent.
      provider: Schema.optionalKey(
        Schema.Literals(["local", "auto", "openai", "google", "mistral", "anthropic", "agent"]).annotate({
          description: "Only if the user asks. Default: local"
        })
      )
    }
  ),
  tool(
    "simple_rick_briefing",
    "reads",
    "What to know before working here: the project, where the last session stopped, open issues, decisions and learnings.",
    {
      focus: text("What you are about to work on")
    }
  ),
  tool(
    "simple_rick_close",
    "writes",
    "Finish the queued work and summarise the session. Optional: idle sessions close by themselves.",
    {}
  ),
  tool(
    "simple_rick_search",
    "reads",
    "Search everything remembered about this project, by words and meaning: past sessions, fixes, decisions, docs and commits.",
    {
      query: required("Words, an error message, a file or a symbol"),
      intent_filter: Schema.optionalKey(Intent),
      before: text("Only what is older than this ISO time"),
      include_superseded: Schema.optionalKey(Schema.Boolean),
      limit: count(1, 100, "Default: 10")
    }
  ),
  tool(
    "simple_rick_ask",
    "reads",
    "Ask why or how something was done here. Returns cited evidence with its links, and an answer if a chat model is set up.",
    {
      question: Schema.String
    }
  ),
  tool(
    "simple_rick_decision",
    "writes",
    "Record a decision for later agents. If it reverses one of the `related` that come back, call again with `supersedes`.",
    {
      decision: required("What was decided, in one sentence"),
      rationale: required("Why"),
      component: text("The part of the project that it concerns"),
      alternatives: Schema.optionalKey(Schema.Array(Schema.String).annotate({ description: "What was rejected" })),
      supersedes: text("The id of the decision that this replaces")
    }
  ),
  tool("simple_rick_link", "writes", "Link two things in memory.", {
    from: required("A chunk's id, or a concept's name"),
    to: required("A chunk's id, or a concept's name"),
    relation: required("Such as caused_by, fixes, supersedes or depends_on")
  }),
  tool(
    "simple_rick_insights",
    "writes",
    "Find patterns not reported before. deep: co-occurrence, trends, anomalies. semantic: alike across sources. chains: causes.",
    {
      mode: Schema.optionalKey(InsightMode)
    }
  )
)

/** All the texts in one result fit an agent's context. */
const TEXT_BUDGET = 40_000

const trimmed = <A extends Item>(items: ReadonlyArray<A>): ReadonlyArray<object> =>
  items.map(({ role: _role, summary: _summary, weight: _weight, ...item }) => ({
    ...item,
    text: clip(item.text, Math.min(3000, Math.floor(TEXT_BUDGET / items.length))),
    files: item.files.slice(0, 5)
  }))

export interface Whereabouts {
  readonly directory: string
  /** The user chose it. A working directory alone may be wherever an editor happened to start. */
  readonly isChosen: boolean
}

export const memoryHandlers = Effect.fnUntraced(function* ({ directory, isChosen }: Whereabouts) {
  const { open } = yield* MemoryApi
  const call = (
    named: string | undefined,
    use: (memory: MemoryOperations, project: string) => Effect.Effect<object, RickError>
  ): Effect.Effect<Record<string, unknown>, RickError> => {
    const path = resolve(directory, named ?? "")
    return Effect.scoped(
      Effect.flatMap(open, (memory) =>
        Effect.tap(Effect.map(use(memory, path), asJson), memory.attend({ project: path }))
      )
    )
  }
  return yield* MemoryTools.toHandlers({
    simple_rick_init: ({ description, project: named, project_name, provider }) =>
      call(named, (memory, path) =>
        memory.init({
          project: path,
          anywhere: isChosen || named !== undefined,
          name: project_name,
          description,
          provider
        })
      ),
    simple_rick_briefing: (args) =>
      call(args.project, (memory, path) =>
        Effect.all({ briefing: memory.briefing({ project: path, focus: args.focus }) })
      ),
    simple_rick_close: (args) => call(args.project, (memory, path) => memory.close({ project: path })),
    simple_rick_search: ({ before, include_superseded, intent_filter, limit = 10, project: named, query }) =>
      call(named, (memory, path) =>
        Effect.map(
          memory.search({ project: path, query, before, limit, intent: intent_filter, all: include_superseded }),
          (found) => ({ ...found, results: trimmed(found.results) })
        )
      ),
    simple_rick_ask: ({ project: named, question }) =>
      call(named, (memory, path) =>
        Effect.map(memory.ask({ project: path, question }), (answer) => ({
          ...answer,
          evidence: trimmed(answer.evidence)
        }))
      ),
    simple_rick_decision: (args) =>
      call(args.project, (memory, path) => memory.decide({ alternatives: [], ...args, project: path })),
    simple_rick_link: (args) => call(args.project, (memory, path) => memory.link({ ...args, project: path })),
    simple_rick_insights: (args) =>
      call(args.project, (memory, path) => memory.insights({ project: path, mode: args.mode ?? "all" }))
  })
})
