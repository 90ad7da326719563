/** Tells a project's memory how each run ended, and what it taught. */
import { Effect } from "effect"
import { redact } from "../../domain/capture/redact.ts"
import type { RickError } from "../../domain/errors.ts"
import { reportOf } from "../../domain/memory/lessons/fromRun.ts"
import { learningProblem, UNLEARNED } from "../../domain/run/briefings.ts"
import { ENDINGS, type RunEvent } from "../../domain/run/events.ts"
import { replay } from "../../domain/run/evolve.ts"
import type { Run, StepState } from "../../domain/run/run.ts"
import { headline } from "../../domain/text.ts"
import { blobsAt } from "../../services/memory/anchors.ts"
import { MemoryApi, withMemory } from "../../services/memory/MemoryApi.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { nameOn, Placement } from "../../services/run/Placement.ts"
import type { Subscriber } from "../../services/run/Subscribers.ts"
import { Workflows } from "../../services/run/Workflows.ts"
import { Git, type GitFailed } from "../../services/workspace/Git.ts"

type Services = EventStore | Git | MemoryApi
type Result<A = void, R = Services> = Effect.fn.Return<A, RickError | GitFailed, R>

const NAME = "lessons"

/** The run is about an outsider's pull request, or continues one that was. */
export const isOutsiders = Effect.fnUntraced(function* ({ plan }: Run): Result<boolean, EventStore> {
  if (plan.subject?.kind === "pull" && plan.subject.outsider) return true
  const earlier = plan.follows === undefined ? undefined : replay(yield* (yield* EventStore).stream(plan.follows))
  return earlier !== undefined && (yield* isOutsiders(earlier))
})

export const changedSince = Effect.fnUntraced(function* (
  { plan: { repo }, tree }: Run,
  earlier: string | null
): Result<ReadonlyArray<string>, Git> {
  if (!repo || !tree || !earlier || earlier === tree) return []
  const names = yield* (yield* Git)(repo.git_dir, ["diff-tree", "-r", "-z", "--name-only", earlier, tree])
  return names.split("\0").filter(Boolean)
})

const learnFrom = Effect.fnUntraced(function* ({ correlation_id: id, version }: RunEvent, only?: string): Result {
  const store = yield* EventStore
  const events = (yield* store.stream(id)).slice(0, version)
  const ended = replay(events)
  if (!ended || ended.plan.job) return
  const run = yield* (yield* Placement).bring(ended)
  const { repo } = run.plan
  if (!repo || (only !== undefined && only !== repo.git_dir)) return
  if (yield* isOutsiders(run)) return

  const outputOf = Effect.fnUntraced(function* (isIt: (step: StepState) => boolean) {
    const step = run.steps.find((each) => isIt(each) && each.status === "passed")
    const page =
      step && (yield* store.texts(id, { step: step.id, attempt: step.attempt, kind: "output" }, { limit: 1 }))
    return page?.items[0]?.text ?? ""
  })
  const trees = new Set([repo.base_tree, ...run.feedback.map(({ tree }) => tree)])
  const { files, ...report } = reportOf({
    run,
    events,
    changedSince: new Map(
      yield* Effect.forEach(trees, (tree) => Effect.map(changedSince(run, tree), (names) => [tree, names] as const))
    ),
    design: yield* outputOf(({ persona }) => persona === "architect"),
    remarks: yield* outputOf(({ uses }) => uses === "pr-threads"),
    analysis: yield* outputOf(({ uses }) => uses === "feedback-analyzer")
  })
  const before = yield* blobsAt(repo.git_dir, repo.base_tree, files)
  const after = yield* blobsAt(repo.git_dir, run.tree ?? repo.base_tree, files)
  const anchors = files.map((file) => ({ file, before: before.get(file) ?? null, after: after.get(file) ?? null }))
  yield* withMemory((memory) => memory.learn({ project: repo.path, report: { ...report, anchors } }))
})

/** Puts in the run's status why its lessons are not stored, or takes that out. */
const note = Effect.fnUntraced(function* (id: string, problem: string | undefined): Result<void, Workflows> {
  const workflows = yield* Workflows
  const run = yield* workflows.get(id)
  if (learningProblem(run) === problem) return
  const of = { persona: NAME, round: run.round, attempt: 0 }
  yield* workflows.transact(id, {
    source: "system",
    commands: [{ type: "note", of, note: { type: "effect", key: UNLEARNED, result: problem ?? null } }]
  })
})

export const learning = (memory: MemoryApi["Service"]): Subscriber<EventStore | Git | Workflows> => ({
  name: NAME,
  types: ENDINGS,
  handle: (event) =>
    learnFrom(event).pipe(
      Effect.provideService(MemoryApi, memory),
      Effect.tapError(({ message }) => note(event.correlation_id, headline(redact(message), 500))),
      Effect.andThen(note(event.correlation_id, undefined))
    )
})

/** Does for one repository what the subscriber has not got to yet, so that a run sees the lessons of one that has just ended. */
export const learnPending = Effect.fnUntraced(function* (gitDir: string): Result {
  const store = yield* EventStore
  const cursor = yield* store.deliveries.position(nameOn(yield* Placement, NAME))
  for (const event of (yield* store.events(undefined, { cursor, types: ENDINGS, limit: 50, own: true })).items)
    yield* learnFrom(event, gitDir)
})
