/** `rick memory`: a project's memory from the shell. */
import { Console, Effect, Schema, Stream } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { resolve } from "node:path"
import type { ImportProgress, Item, LessonAction, LessonView, MemoryStatus } from "../../domain/api/memory.ts"
import type { RickError } from "../../domain/errors.ts"
import { Intent } from "../../domain/memory/chunk.ts"
import { caveats } from "../../domain/memory/lessons/stepBriefing.ts"
import { clip, plural } from "../../domain/text.ts"
import { type MemoryApi, type MemoryOperations, withMemory } from "../../services/memory/MemoryApi.ts"
import { Environment } from "../../services/system/Environment.ts"
import { harmless, indent, paint, table } from "./format.ts"
import { withProgress } from "./progress.ts"
import { Exit, option, report, type Root, toggle, whileRead } from "./root.ts"

const MALFORMED_SHOWN = 20

const group = Command.make("memory").pipe(
  Command.withSharedFlags({
    project: option("project", "PATH", "The project (default: PROJECT_PATH, or the current one)")
  }),
  Command.withDescription("Search and manage this project's memory")
)

const inProject = <A, E, R>(
  use: (memory: MemoryOperations, project: string) => Effect.Effect<A, E, R>
): Effect.Effect<A, E | RickError, R | MemoryApi | Environment | Command.CommandContext<"memory">> =>
  Effect.flatMap(Effect.all([group, Environment]), ([{ project }, { cwd, variables }]) =>
    withMemory((memory) => use(memory, resolve(cwd, project ?? variables.PROJECT_PATH ?? "")))
  )

const words = (name: string, description: string): Argument.Argument<string> =>
  Argument.String(name).pipe(
    Argument.withDescription(description),
    Argument.variadic({ min: 1 }),
    Argument.map((parts) => parts.join(" "))
  )

const whole = (name: string, description: string, minimum: number): Flag.Flag<number | undefined> =>
  Flag.Int(name).pipe(
    Flag.withSchema(Schema.Int.check(Schema.isBetween({ minimum, maximum: 10_000 }))),
    Flag.withDescription(description),
    Flag.withDefault(undefined)
  )

const describe = ({ at, id, kind, ref, source, state, text }: Item): string => {
  const about = [state === "active" ? kind : `${state} ${kind}`, at.slice(0, 10), harmless(ref ?? source)].join(", ")
  return `${paint("cyan", id)} ${paint("dim", about)}\n${indent(harmless(clip(text, 600)))}`
}

const paragraphs = (...parts: ReadonlyArray<string | null | undefined>): string => parts.filter(Boolean).join("\n\n")

const search = Command.make(
  "search",
  {
    query: words("query", "What to look for"),
    intent: Flag.Literals("intent", Intent.literals).pipe(
      Flag.withDescription("Only chunks with this intent"),
      Flag.withDefault(undefined)
    ),
    before: option("before", "TIME", "Only what is older than this ISO time"),
    all: toggle("all", "Include what is superseded or resolved"),
    limit: whole("limit", "How many results (default: 10)", 1)
  },
  Effect.fnUntraced(function* ({ limit = 10, ...query }) {
    const found = yield* inProject((memory, project) => memory.search({ project, limit, ...query }))
    yield* report(found, () =>
      paragraphs(...found.results.map(describe), found.results.length === 0 ? "Nothing was found." : "", found.note)
    )
  })
).pipe(Command.withDescription("Search by words and meaning"))

const ask = Command.make(
  "ask",
  { question: words("question", "A question about the project") },
  Effect.fnUntraced(function* ({ question }) {
    const result = yield* inProject((memory, project) => memory.ask({ project, question }))
    const links = harmless(result.links.map(({ from, relation, to }) => `${from} ${relation} ${to}`).join("\n"))
    yield* report(result, () =>
      paragraphs(harmless(result.answer ?? ""), ...result.evidence.map(describe), links, result.note)
    )
  })
).pipe(Command.withDescription("Gather the evidence on a question, and answer it if a chat model is set up"))

const briefing = Command.make(
  "briefing",
  {
    topic: Argument.String("focus").pipe(
      Argument.withDescription("What you are about to work on"),
      Argument.variadic()
    ),
    focus: option("focus", "TEXT", "What you are about to work on")
  },
  Effect.fnUntraced(function* ({ focus, topic }) {
    const text = yield* inProject((memory, project) =>
      memory.briefing({ project, focus: focus ?? (topic.join(" ") || undefined) })
    )
    yield* report({ briefing: text }, () => text)
  })
).pipe(Command.withDescription("Print what the next agent will be told"))

const describeLesson = (view: LessonView): string => {
  const { at, files, id, lesson, state, text } = view
  const about = [
    ...(lesson.pinned ? ["pinned"] : state === "active" ? [] : [state]),
    lesson.origin,
    at.slice(0, 10),
    `seen in ${plural(lesson.taught.length, "run")}, helped ${lesson.helped.length}, came back in ${lesson.recurred.length}`,
    ...caveats(view)
  ]
  const body = files.length > 0 ? `${text}\nFiles: ${files.join(", ")}` : text
  return `${paint("cyan", id)} ${paint("dim", about.join(", "))}\n${indent(harmless(body))}`
}

const showLessons = (lessons: ReadonlyArray<LessonView>): Effect.Effect<void, never, Root> =>
  report(
    { lessons },
    () => paragraphs(...lessons.map(describeLesson)) || "There are no lessons. Runs add them as they end."
  )

const LESSON_ACTIONS: ReadonlyArray<readonly [LessonAction, string]> = [
  ["pin", "Show these lessons to every step"],
  ["unpin", "Show these lessons only where they apply"],
  ["retire", "Stop showing these lessons"],
  ["restore", "Bring retired lessons back"]
]

const lessons = Command.make(
  "lessons",
  { all: toggle("all", "Include retired lessons"), limit: whole("limit", "How many (default: 50)", 1) },
  ({ all, limit = 50 }) =>
    inProject((memory, project) => Effect.flatMap(memory.lessons({ project, all, limit }), showLessons))
).pipe(
  Command.withDescription("List, pin and retire what runs have learned"),
  Command.withSubcommands(
    LESSON_ACTIONS.map(([action, description]) =>
      Command.make(
        action,
        {
          ids: Argument.String("id").pipe(
            Argument.withDescription("A lesson's id, as `rick memory lessons` shows it"),
            Argument.variadic({ min: 1 })
          )
        },
        ({ ids }) =>
          inProject((memory, project) => Effect.flatMap(memory.markLessons({ project, ids, action }), showLessons))
      ).pipe(Command.withDescription(description))
    )
  )
)

/** Malformed lines go to stderr as they are found. */
export const importFile = Effect.fnUntraced(function* (memory: MemoryOperations, project: string, file: string) {
  const malformed: Array<ImportProgress["malformed"][number]> = []
  const added = yield* Stream.runFold(
    withProgress("Importing", memory.import({ project, file })),
    () => 0,
    (_, progress) => {
      malformed.push(...progress.malformed)
      return progress.added
    }
  )
  for (const { line, reason } of malformed.slice(0, MALFORMED_SHOWN))
    yield* Console.error(`${file}:${line}: line ${line} was skipped: ${harmless(reason)}.`)
  if (malformed.length > MALFORMED_SHOWN)
    yield* Console.error(`${malformed.length - MALFORMED_SHOWN} more lines were skipped. --json lists them all.`)
  return { added, malformed }
})

const importCommand = Command.make(
  "import",
  { file: Argument.String("file").pipe(Argument.withDescription("The file to import")) },
  Effect.fnUntraced(function* ({ file }) {
    const path = resolve((yield* Environment).cwd, file)
    const result = yield* inProject((memory, project) => importFile(memory, project, path))
    yield* report(
      result,
      () =>
        `Added ${result.added}${result.malformed.length > 0 ? `, and skipped ${result.malformed.length} malformed` : ""}.`
    )
    if (result.added === 0 && result.malformed.length > 0) return yield* new Exit({ code: 2 })
  })
).pipe(
  Command.withDescription("Import an agent's transcript, an export, or JSON Lines of {text, ref, session, role, at}")
)

const exportCommand = Command.make("export", {}, () =>
  inProject((memory, project) =>
    Stream.runForEachArray(whileRead(memory.export({ project })), (lines) => Console.log(lines.join("\n")))
  )
).pipe(Command.withDescription("Print the whole memory as JSON Lines"))

const forget = Command.make(
  "forget",
  {
    ids: Argument.String("id").pipe(
      Argument.withDescription("A chunk's id, as `rick memory search` shows it"),
      Argument.variadic()
    ),
    session: option("session", "ID", "A whole session, by the agent's id for it or as `search --json` shows it"),
    text: option("text", "TEXT", "Everything that holds this text"),
    everything: toggle("all", "Everything")
  },
  Effect.fnUntraced(function* (what) {
    const erased = yield* inProject((memory, project) => memory.forget({ project, ...what }))
    yield* report(erased, () =>
      erased.chunks + erased.turns === 0
        ? "Nothing matched."
        : `Erased ${plural(erased.chunks, "chunk")} and ${plural(erased.turns, "turn")}.`
    )
  })
).pipe(Command.withDescription("Erase chunks, with what they came from and led to, from the disk"))

const prune = Command.make(
  "prune",
  { days: whole("days", "How long raw turns are kept (default: 30)", 0) },
  Effect.fnUntraced(function* ({ days }) {
    const pruned = yield* inProject((memory, project) => memory.prune({ project, days }))
    yield* report(pruned, () => `Deleted ${plural(pruned.turns, "raw turn")}.`)
  })
).pipe(Command.withDescription("Delete old raw turns now. What was learned from them stays"))

const showStatus = (status: MemoryStatus): Effect.Effect<void, never, Root> =>
  report(status, () =>
    table([
      ["Project", status.project],
      [
        "Models",
        `${status.embedding_model}, ${status.chat_model ?? "no chat model"} (${status.calls_today} calls today)`
      ],
      [
        "Holds",
        `${status.chunks} chunks, ${status.vectors} vectors, ${status.edges} edges, ${status.sessions} sessions, ${status.turns} raw turns`
      ],
      [
        "Queue",
        status.backlog === 0
          ? "empty"
          : `${status.backlog} waiting. ${status.error ?? "`rick memory drain` finishes them."}`
      ]
    ])
  )

const drain = Command.make("drain", {}, () =>
  inProject(
    Effect.fnUntraced(function* (memory, project) {
      yield* Stream.runDrain(withProgress("Working", memory.drain({ project })))
      const status = yield* memory.status({ project })
      yield* showStatus(status)
      if (status.error !== null) return yield* new Exit({ code: 1 })
    })
  )
).pipe(Command.withDescription("Finish the queued embeddings and summaries"))

const status = Command.make("status", {}, () =>
  inProject((memory, project) => Effect.flatMap(memory.status({ project }), showStatus))
).pipe(Command.withDescription("Show what memory holds, and its backlog"))

export const memory = Command.withSubcommands(group, [
  search,
  ask,
  briefing,
  lessons,
  importCommand,
  exportCommand,
  forget,
  prune,
  drain,
  status
])
