/** Starting, steering and reading runs. */
import { Effect, Option, Queue, Stream } from "effect"
import type { RunUpdate } from "../../domain/api/runs.ts"
import { Refused, unknownRun } from "../../domain/errors.ts"
import { replay } from "../../domain/run/evolve.ts"
import { tokenReport } from "../../domain/run/history.ts"
import { isActive, type Run } from "../../domain/run/run.ts"
import { statusOf } from "../../domain/run/status.ts"
import { suggest } from "../../domain/text.ts"
import { Dispatcher } from "../../services/run/Dispatcher.ts"
import { EventBus } from "../../services/run/EventBus.ts"
import { EventStore } from "../../services/run/EventStore.ts"
import { Workflows } from "../../services/run/Workflows.ts"
import type { Operations } from "../../services/system/Api.ts"
import { ACTIVITY_INTERVAL, resolveRun, statuses } from "./lookUp.ts"

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/

const checkId = (id: string | undefined): Effect.Effect<void, Refused> =>
  id === undefined || UUID.test(id)
    ? Effect.void
    : new Refused({ message: "A command's id may become a run's, so it must be a lower-case UUID." })

type RunOperations = Pick<
  Operations,
  "start" | "control" | "status" | "watch" | "list" | "timeline" | "tokens" | "verdicts" | "events" | "logs" | "tail"
>

export const runOperations: Effect.Effect<RunOperations, never, Workflows | EventStore | EventBus | Dispatcher> =
  Effect.gen(function* () {
    const workflows = yield* Workflows
    const store = yield* EventStore
    const bus = yield* EventBus
    const { status, withActivity } = yield* statuses

    const watch = Effect.fnUntraced(function* (prefix: string) {
      const id = yield* resolveRun(store, prefix)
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

    return {
      start: ({ command_id, request }) => Effect.andThen(checkId(command_id), workflows.start(request, command_id)),
      control: ({ command_id, control, id }) =>
        Effect.flatMap(Effect.andThen(checkId(command_id), resolveRun(store, id)), (run) =>
          workflows.control(run, control, command_id)
        ),
      status: ({ id }) => status(id),
      watch: ({ id }) => Stream.unwrap(watch(id)),
      list: ({ filter, ...paging }) =>
        Effect.map(store.list(filter, paging), (page) => ({ ...page, items: page.items.map(withActivity) })),
      timeline: ({ id }) => Effect.flatMap(resolveRun(store, id), (run) => store.history("timeline", run)),
      tokens: ({ id }) =>
        Effect.flatMap(resolveRun(store, id), (run) => Effect.map(store.history("tokens", run), tokenReport)),
      verdicts: ({ id }) => Effect.flatMap(resolveRun(store, id), (run) => store.history("verdicts", run)),
      events: ({ id, ...paging }) =>
        id === undefined
          ? store.events(undefined, paging)
          : Effect.flatMap(resolveRun(store, id), (run) => store.events(run, paging)),
      logs,
      tail
    }
  })
