/** Erases one run's text from the event store and from memory. Every part can be repeated, so a second try finishes a first. */
import { Effect, Option, Result } from "effect"
import type { Erased } from "../../domain/api/upkeep.ts"
import { Refused, type RickError, StoreFailed } from "../../domain/errors.ts"
import type { Command } from "../../domain/run/commands.ts"
import { ERASED, ERASURE, isErased } from "../../domain/run/erase.ts"
import { isOver, type Run } from "../../domain/run/run.ts"
import { shortId } from "../../domain/text.ts"
import { MemoryApi, withMemory } from "../../services/memory/MemoryApi.ts"
import { Dispatcher } from "../../services/run/Dispatcher.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { Placement } from "../../services/run/Placement.ts"
import { Workflows } from "../../services/run/Workflows.ts"
import { releaseBundles } from "./gc.ts"

/** Changes nothing for a run that is live, as it may be again by the time that this is decided. */
const mark =
  (isDone: boolean) =>
  (run: Run): Command =>
    isOver(run)
      ? {
          type: "note",
          of: { persona: "erase", round: run.round, attempt: 0 },
          note: { type: "effect", key: ERASURE, result: isDone }
        }
      : { type: "attach", handlers: [] }

/** Returns the ids of the lessons that are gone. */
const unlearn = Effect.fnUntraced(function* (run: Run): Effect.fn.Return<ReadonlyArray<string>, RickError> {
  const memory = yield* Effect.serviceOption(MemoryApi)
  if (Option.isNone(memory) || run.plan.job) return []
  const { repo } = (yield* Effect.orElseSucceed((yield* Placement).bring(run), () => run)).plan
  if (repo === undefined) return []
  return yield* withMemory((operations) => operations.unlearn({ project: repo.path, run: run.id })).pipe(
    Effect.provideService(MemoryApi, memory.value),
    // A damaged row of memory must not keep the run's own text from being erased.
    Effect.catchDefect(
      () => new StoreFailed({ message: "The project's memory is damaged. Move its database away and run `rick init`." })
    )
  )
})

const inGit = ({ commit, id, plan: { repo }, published }: Run): ReadonlyArray<string> => [
  ...(commit
    ? [`Commit ${shortId(commit.commit)} and its message${commit.branch === ERASED ? "" : `, on ${commit.branch}`}.`]
    : []),
  ...(repo ? [`Its checkpoints in ${repo.path}, under refs/rick/${id}/.`] : []),
  ...(published ? [`What it published${published.pr_url ? `: ${published.pr_url}` : "."}`] : [])
]

export const erase = Effect.fnUntraced(function* (
  id: string,
  hasWorkspace: boolean
): Effect.fn.Return<Erased, RickError, Workflows | Dispatcher | EventStore> {
  const workflows = yield* Workflows
  const dispatcher = yield* Dispatcher
  const store = yield* EventStore
  const { node } = yield* Placement
  const short = shortId(id)

  const run = yield* workflows.transact(id, { source: "system", commands: [mark(false)] })
  if (!isOver(run))
    return yield* new Refused({
      message: `Run ${short} is ${run.status}, and only one that has ended can be erased. End it with \`rick cancel ${short}\`.`
    })
  // A step that has just been cancelled may still be writing its log.
  yield* dispatcher.whenStopped(id)

  const unlearned = yield* Effect.result(unlearn(run))
  const lessons = Result.getOrElse(unlearned, () => [])
  yield* store.upkeep.erase(id, lessons)
  // A transaction that read the run before it was erased has put its status back. This one comes after any such.
  yield* workflows.transact(id, { source: "system", commands: [mark(true)] })
  const bundlesKept = node === undefined ? undefined : yield* releaseBundles(id, false)
  const isRewritten = yield* store.upkeep.compact(true)

  // A refusal says that the project is no longer there. Any other failure leaves lessons that can still be found.
  if (Result.isFailure(unlearned) && unlearned.failure._tag !== "Refused")
    return yield* new Refused({
      message: `The run's text is erased, but its lessons are not. ${unlearned.failure.message} Then run \`rick erase ${short}\` again.`
    })

  const followUps = yield* Effect.filter(run.commit ? yield* store.upkeep.followUps(id) : [], (each) =>
    Effect.map(workflows.get(each), (followUp) => !isErased(followUp))
  )
  const stays = [
    ...followUps
      .map(shortId)
      .map((each) => `Follow-up ${each} quotes its prompt. Erase it with \`rick erase ${each}\`.`),
    ...(hasWorkspace ? [`Its workspace. Remove it with \`rick workspaces clean ${short} --force\`.`] : []),
    ...(isRewritten ? [] : ["Perhaps stray copies in the database's files. Remove them with `rick gc --rewrite`."]),
    ...inGit(run),
    ...(Result.isFailure(unlearned)
      ? [`The project's memory, if it has been moved. ${unlearned.failure.message}`]
      : []),
    ...(bundlesKept === undefined ? [] : [`Its bundles in the database. ${bundlesKept}`]),
    ...(node === undefined
      ? []
      : ["Other nodes' memories (erase it there too), and PostgreSQL's own log and backups."]),
    "The agent CLI's own transcripts, and whatever went to a tracker, a notification or a chat."
  ]
  return { workflow_id: id, lessons: lessons.length, stays }
})
