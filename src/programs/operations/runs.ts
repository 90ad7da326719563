/** The user's operations, carried out against the engine in this process. */
import { Clock, Effect, Layer, Option, Queue, Stream } from "effect"
import { addUsage, tokensOf } from "../../domain/agent/usage.ts"
import { diffArguments, type Revisions, type RunUpdate } from "../../domain/api/runs.ts"
import { Refused, type RickError, type StoreFailed } from "../../domain/errors.ts"
import { replay } from "../../domain/run/evolve.ts"
import { tokenReport } from "../../domain/run/history.ts"
import { isActive, type Run } from "../../domain/run/run.ts"
import { type RunStatus, statusOf, type StepView } from "../../domain/run/status.ts"
import { shortId, suggest } from "../../domain/text.ts"
import { checkpointRef } from "../../domain/workspace/commit.ts"
import { Catalog } from "../../services/run/Catalog.ts"
import { Dispatcher } from "../../services/run/Dispatcher.ts"
import { EventBus } from "../../services/run/EventBus.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { Placement } from "../../services/run/Placement.ts"
import { Workflows } from "../../services/run/Workflows.ts"
import { Api, type Operations } from "../../services/system/Api.ts"
import { Git } from "../../services/workspace/Git.ts"
import { confluenceOperations } from "./confluence.ts"
import { jiraOperations } from "./jira.ts"
import { liveOperations } from "./live.ts"
import { previewOperations } from "./preview.ts"
import { pullOperations } from "./pulls.ts"
import { statsOperations } from "./stats.ts"
import { makeUpkeep } from "./upkeep.ts"
import { waveOperations } from "./waves.ts"

/** How often a watcher hears what running steps are doing. */
const ACTIVITY_INTERVAL = "250 millis"

const LARGEST_DIFF = 4_000_000

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/

const checkId = (id: string | undefined): Effect.Effect<void, Refused> =>
  id === undefined || UUID.test(id)
    ? Effect.void
    : new Refused({ message: "A command's id may become a run's, so it must be a lower-case UUID." })

const make = Effect.gen(function* () {
  const workflows = yield* Workflows
  const store = yield* EventStore
  const bus = yield* EventBus
  const dispatcher = yield* Dispatcher
  const catalog = yield* Catalog
  const git = yield* Git
  const placement = yield* Placement
  const clock = yield* Clock.Clock

  const unknownRun = (id: string): Refused =>
    new Refused({ message: `There is no run "${id}". List the runs with \`rick status\`.` })

  const resolve = Effect.fnUntraced(function* (prefix: string): Effect.fn.Return<string, Refused | StoreFailed> {
    const typed = prefix.trim().toLowerCase()
    const [id, ...others] = typed === "" ? [] : yield* store.idsStartingWith(typed)
    if (id === undefined) return yield* unknownRun(prefix)
    if (others.length === 0) return id
    return yield* new Refused({
      message: `"${prefix}" starts several runs: ${[id, ...others].map(shortId).join(", ")}. Type more of it.`
    })
  })

  const withActivity = (status: RunStatus): RunStatus => {
    const show = (step: StepView): StepView => {
      const { doing = null, usage } =
        (step.status === "running" && dispatcher.activity(status.workflow_id, step.id)) || {}
      const spent = usage && step.usage && tokensOf(usage) > 0 ? addUsage(step.usage, usage) : step.usage
      return { ...step, summary: doing ?? step.summary, usage: spent }
    }
    const held =
      status.status === "queued"
        ? dispatcher.whyQueued(status.workflow_id, new Date(clock.currentTimeMillisUnsafe()).toISOString())
        : undefined
    const awaited = status.steps.flatMap(({ id }) => {
      const { doing, waits } = (status.status === "running" && dispatcher.activity(status.workflow_id, id)) || {}
      return waits ? [doing] : []
    })
    return { ...status, waiting_on: held ?? (awaited.join("; ") || status.waiting_on), steps: status.steps.map(show) }
  }

  const status = Effect.fnUntraced(function* (prefix: string): Effect.fn.Return<RunStatus, Refused | StoreFailed> {
    const found = yield* store.status(yield* resolve(prefix))
    return found ? withActivity(found) : yield* unknownRun(prefix)
  })

  const watch = Effect.fnUntraced(function* (prefix: string) {
    const id = yield* resolve(prefix)
    const published = yield* bus.subscribe(id)
    const past = yield* store.stream(id)
    const first = replay(past)
    if (first === undefined) return yield* unknownRun(prefix)
    const next = Effect.fnUntraced(function* (seen: Run) {
      // Each update holds every step, so a large graph gets fewer of them.
      if (seen.steps.length > 50) yield* Effect.sleep(Math.min(seen.steps.length, 250))
      yield* Effect.timeoutOption(Queue.peek(published), ACTIVITY_INTERVAL)
      const decisions = (yield* Queue.clear(published)).filter(({ run }) => run.version > seen.version)
      const run = decisions.at(-1)?.run ?? seen
      const update: RunUpdate = {
        status: withActivity(statusOf(run)),
        events: decisions.flatMap(({ events }) => events)
      }
      return [[update], isActive(run) ? Option.some(run) : Option.none()] as const
    })
    const later = isActive(first) ? Stream.paginate(first, next) : Stream.empty
    return Stream.prepend(later, [{ status: withActivity(statusOf(first)), events: past }]).pipe(
      Stream.changesWith((a, b) => b.events.length === 0 && JSON.stringify(a.status) === JSON.stringify(b.status))
    )
  })

  const revisions = Effect.fnUntraced(function* (prefix: string): Effect.fn.Return<Revisions | null, RickError> {
    const {
      id,
      plan: { repo },
      steps,
      tree
    } = yield* placement.bring(yield* workflows.get(yield* resolve(prefix)))
    if (repo === undefined || tree === undefined) return null
    // A step that was cut short has left a checkpoint that is newer than the run's tree.
    const cutShort = steps.find(
      (step) => step.role === "edit" && step.attempt > 0 && step.verdict === undefined && step.status !== "passed"
    )
    const to =
      cutShort === undefined
        ? tree
        : yield* Effect.orElseSucceed(
            git(repo.git_dir, ["rev-parse", "--verify", checkpointRef(id, cutShort)]),
            () => tree
          )
    return { git_dir: repo.git_dir, from: repo.base, to }
  })

  const diff = Effect.fnUntraced(function* (prefix: string, stat: boolean): Effect.fn.Return<string, RickError> {
    const found = yield* revisions(prefix)
    if (found === null) return ""
    const text = yield* Effect.mapError(
      git(found.git_dir, diffArguments(found, stat)),
      ({ message }) => new Refused({ message })
    )
    return text.length <= LARGEST_DIFF
      ? text
      : yield* new Refused({ message: "The diff is too large to send as JSON. Use `rick diff` without --json." })
  })

  const logs: Operations["logs"] = Effect.fnUntraced(function* ({ id, kind, step, ...paging }) {
    const { steps, workflow_id } = yield* status(id)
    const known = steps.map((each) => each.id)
    if (step === undefined || known.includes(step)) return yield* store.texts(workflow_id, { step, kind }, paging)
    return yield* new Refused({ message: `The run has no step "${step}". ${suggest(step, known)}` })
  })

  const tail: Operations["tail"] = ({ id, step }) =>
    Stream.paginate(
      0,
      Effect.fnUntraced(function* (cursor: number) {
        // Asked before the page is read, so that nothing written in between is missed.
        const goesOn = isActive(yield* status(id))
        const page = yield* logs({ id, step, cursor, limit: 500 })
        if (page.items.length === 0 && goesOn) yield* Effect.sleep(ACTIVITY_INTERVAL)
        return [page.items, page.items.length > 0 || goesOn ? Option.some(page.cursor) : Option.none()] as const
      })
    )

  /** Outside a repository there are only the user's and the built-in workflows. */
  const rootOf = (project: string | undefined): Effect.Effect<string | undefined> =>
    project === undefined
      ? Effect.succeed(undefined)
      : Effect.orElseSucceed(git(project, ["rev-parse", "--show-toplevel"]), () => undefined)

  return Api.of({
    ...(yield* makeUpkeep(rootOf, resolve)),
    ...(yield* statsOperations(rootOf)),
    ...(yield* liveOperations(status)),
    ...(yield* pullOperations),
    ...(yield* previewOperations),
    ...(yield* jiraOperations),
    ...(yield* confluenceOperations),
    ...(yield* waveOperations),
    start: ({ command_id, request }) => Effect.andThen(checkId(command_id), workflows.start(request, command_id)),
    control: ({ command_id, control, id }) =>
      Effect.flatMap(Effect.andThen(checkId(command_id), resolve(id)), (run) =>
        workflows.control(run, control, command_id)
      ),
    status: ({ id }) => status(id),
    watch: ({ id }) => Stream.unwrap(watch(id)),
    list: ({ filter, ...paging }) =>
      Effect.map(store.list(filter, paging), (page) => ({ ...page, items: page.items.map(withActivity) })),
    timeline: ({ id }) => Effect.flatMap(resolve(id), (run) => store.history("timeline", run)),
    tokens: ({ id }) => Effect.flatMap(resolve(id), (run) => Effect.map(store.history("tokens", run), tokenReport)),
    verdicts: ({ id }) => Effect.flatMap(resolve(id), (run) => store.history("verdicts", run)),
    events: ({ id, ...paging }) =>
      id === undefined
        ? store.events(undefined, paging)
        : Effect.flatMap(resolve(id), (run) => store.events(run, paging)),
    logs,
    tail,
    revisions: ({ id }) => revisions(id),
    diff: ({ id, stat }) => diff(id, stat),
    workflows: ({ project }) => Effect.flatMap(rootOf(project), catalog.list),
    workflow: ({ dag, project }) => Effect.flatMap(rootOf(project), (root) => catalog.workflow(dag, root)),
    validate: ({ file, project }) => Effect.flatMap(rootOf(project), (root) => catalog.validate(file, root))
  })
})

export const layer: Layer.Layer<Api, never, Effect.Services<typeof make>> = Layer.effect(Api, make)
