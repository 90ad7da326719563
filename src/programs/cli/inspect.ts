/** Commands that look at runs: `status`, `find`, `events`, `logs` and `diff`. */
import { Clock, Console, Effect, Option, Schema, Stream, Struct } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { ChildProcess } from "effect/process"
import { existsSync, realpathSync } from "node:fs"
import { resolve } from "node:path"
import { diffArguments } from "../../domain/api/runs.ts"
import { asRefused, Refused, type RickError } from "../../domain/errors.ts"
import type { RunEvent } from "../../domain/run/events.ts"
import type { StoredText } from "../../domain/run/logText.ts"
import { RunFilter, StatusName } from "../../domain/run/status.ts"
import { headline, shortId, suggest } from "../../domain/text.ts"
import type { Page } from "../../services/run/EventStore.ts"
import { Api } from "../../services/system/Api.ts"
import { Environment } from "../../services/system/Environment.ts"
import { harmless, outcome, paint, runList, stepLine } from "./format.ts"
import { Exit, report, root, runId, toggle, whileRead } from "./root.ts"

const PAGE = 500

const limit = Flag.Int("limit").pipe(
  Flag.withSchema(Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 1000 }))),
  Flag.withDescription("How many runs to list, newest first (default: 20)"),
  Flag.withDefault(20)
)

const list = Effect.fnUntraced(function* (filter: RunFilter, most: number, whenEmpty: string) {
  const { items } = yield* (yield* Api).list({ filter, limit: most })
  const now = yield* Clock.currentTimeMillis
  yield* report(items, () => (items.length === 0 ? whenEmpty : runList(items, now)))
})

export const status = Command.make(
  "status",
  { id: Argument.optional(runId), limit },
  Effect.fnUntraced(function* ({ id, limit: most }) {
    if (Option.isNone(id)) return yield* list({}, most, 'No runs yet. Start one with `rick run "YOUR TASK"`.')
    const run = yield* (yield* Api).status({ id: id.value })
    const now = yield* Clock.currentTimeMillis
    const heading = `${paint("bold", run.title)}\n${run.dag}${run.repo === null ? "" : ` in ${run.repo}`}`
    yield* report(run, () =>
      [heading, run.steps.map((step) => stepLine(step, run, now)).join("\n"), outcome(run, now)].join("\n\n")
    )
  })
).pipe(Command.withDescription("Show one run, or list the latest"))

export const find = Command.make(
  "find",
  {
    key: Argument.Literals("key", Struct.keys(RunFilter.fields)).pipe(Argument.withDescription("What to search by")),
    value: Argument.String("value").pipe(Argument.withDescription("The value that it must have")),
    limit
  },
  Effect.fnUntraced(function* ({ key, limit: most, value }) {
    if (key === "status" && !Schema.is(StatusName)(value)) {
      return yield* new Refused({ message: `"${value}" is not a status. ${suggest(value, StatusName.literals)}` })
    }
    const path = resolve((yield* Environment).cwd, value)
    const wanted = key !== "repo" ? value : existsSync(path) ? realpathSync(path) : path
    yield* list({ [key]: wanted }, most, `No run has the ${key} "${wanted}".`)
  })
).pipe(Command.withDescription("List the runs with a given status, dag, repo, ticket, source, branch or commit"))

const everything = <A>(fetch: (cursor: number) => Effect.Effect<Page<A>, RickError>): Stream.Stream<A, RickError> =>
  Stream.paginate(0, (cursor) =>
    Effect.map(
      fetch(cursor),
      (page) => [page.items, page.items.length > 0 ? Option.some(page.cursor) : Option.none()] as const
    )
  )

const eventLine = (event: RunEvent): string => {
  const detail =
    event.type === "workflow.requested"
      ? `${event.payload.workflow.id}: ${event.payload.prompt}`
      : Object.entries(event.payload)
          .filter(([key, value]) => typeof value !== "object" && key !== "started_at")
          .map(([key, value]) =>
            key === "persona" ? value : `${key}=${/^[\da-f]{40,}$/.test(`${value}`) ? shortId(`${value}`) : value}`
          )
          .join(" ")
  return `${String(event.version).padStart(3)}  ${event.timestamp}  ${event.type.padEnd(22)}  ${headline(detail, 120)}`.trimEnd()
}

export const events = Command.make(
  "events",
  { id: runId },
  Effect.fnUntraced(function* ({ id }) {
    const api = yield* Api
    const { json } = yield* root
    const all = everything((cursor) => api.events({ id, cursor, limit: PAGE }))
    yield* Stream.runForEach(whileRead(all), (event) => Console.log(json ? JSON.stringify(event) : eventLine(event)))
  })
).pipe(Command.withDescription("Print a run's events, one per line"))

export const logs = Command.make(
  "logs",
  {
    id: runId,
    step: Argument.String("step").pipe(Argument.withDescription("Only this step"), Argument.withDefault(undefined)),
    follow: toggle("follow", "Keep printing until the run ends or pauses").pipe(Flag.withAlias("f")),
    prompts: toggle("prompts", "Also print what each agent was told")
  },
  Effect.fnUntraced(function* ({ follow, id, prompts, step }) {
    const api = yield* Api
    const texts = (
      follow ? api.tail({ id, step }) : everything((cursor) => api.logs({ id, step, cursor, limit: PAGE }))
    ).pipe(Stream.filter(({ kind }) => prompts || kind !== "prompt"))
    if ((yield* root).json) return yield* report(yield* Stream.runCollect(texts), () => "")
    let last: StoredText | undefined
    yield* Stream.runForEach(whileRead(texts), (entry) => {
      const isSameAttempt = last?.step === entry.step && last.attempt === entry.attempt
      // An agent's answer is also the last thing that it said.
      const isRepeat = isSameAttempt && entry.kind === "output" && last?.text === entry.text
      last = entry
      const heading = isSameAttempt ? "" : `${paint("cyan", `── ${entry.step}, round ${entry.round}`)}\n`
      return isRepeat ? Effect.void : Console.log(heading + harmless(entry.text))
    })
  })
).pipe(Command.withDescription("Print what a run's agents, setup and checks said"))

export const diff = Command.make(
  "diff",
  { id: runId, stat: toggle("stat", "Only the files and their line counts") },
  Effect.fnUntraced(function* ({ id, stat }) {
    const api = yield* Api
    if ((yield* root).json) return yield* report({ diff: yield* api.diff({ id, stat }) }, () => "")
    const revisions = yield* api.revisions({ id })
    if (revisions === null) return yield* Console.error("The run has no workspace yet.")
    // git writes straight to stdout, so a patch of any size or encoding arrives byte for byte.
    const git = ChildProcess.make(
      "git",
      ["-c", "core.quotePath=false", `--git-dir=${revisions.git_dir}`, ...diffArguments(revisions, stat)],
      {
        stdin: "ignore",
        stdout: "inherit",
        stderr: "inherit",
        detached: false
      }
    )
    const ended = yield* Effect.scoped(Effect.flatMap(git, (process) => process.exitStatus)).pipe(
      Effect.mapError(asRefused)
    )
    if (ended._tag === "Exited" && ended.code !== 0) return yield* new Exit({ code: 1 })
  })
).pipe(Command.withDescription("Print a run's change against its base"))
