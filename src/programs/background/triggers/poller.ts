/** The loop that polls one service: its pace, its backoff, and what it has already complained about. */
import { Cause, Clock, Effect, Equal } from "effect"
import { redact } from "../../../domain/capture/redact.ts"
import type { RickError } from "../../../domain/errors.ts"
import type { Run } from "../../../domain/run/run.ts"
import { NO_TRIGGERS, type Triggers } from "../../../domain/settings/triggers.ts"
import { shortId } from "../../../domain/text.ts"
import { EventStore } from "../../../services/run/EventStore.ts"
import { Workflows } from "../../../services/run/Workflows.ts"
import { Settings } from "../../../services/system/Settings.ts"

const REREAD_MS = 5000
const LONGEST_BACKOFF_MS = 30 * 60_000

/** What was refused is tried again after this many polls, and one poll gives up after this many refusals. */
const PATIENCE = 10

export interface Round {
  readonly triggers: Triggers
  /** Runs `start` unless `name` has its run or was refused lately. It gives the id of the run, if it started one. */
  attempt<R>(
    name: string,
    start: Effect.Effect<string | undefined, { readonly message: string }, R>
  ): Effect.Effect<boolean, never, R>
}

/** A service's triggers. One that fails does not stop the others. */
export type Poll<R> = (round: Round) => ReadonlyArray<Effect.Effect<void, RickError, R>>

export const liveRuns: Effect.Effect<ReadonlyArray<Run>, RickError, EventStore | Workflows> = Effect.gen(function* () {
  return yield* Effect.forEach(yield* (yield* EventStore).liveRuns, (yield* Workflows).get)
})

/** How many more runs may start whose keys begin with `kind`. Paused ones count, since the next would likely pause too. */
export const roomFor = (
  kind: string,
  { max_runs }: Triggers
): Effect.Effect<number, RickError, EventStore | Workflows> =>
  Effect.map(liveRuns, (runs) => max_runs - runs.filter(({ plan }) => plan.key?.startsWith(`${kind}:`)).length)

export const poller = Effect.fnUntraced(function* <R>(service: string, poll: Poll<R>) {
  const settings = yield* Settings
  /** The poll at which each name may be tried again. One that has its run never is. */
  const heldUntil = new Map<string, number>()
  const said = new Set<string>()
  let triggers = NO_TRIGGERS
  let polls = 0
  let failures = 0
  let dueAt = 0

  const warnOnce = (message: string, about = message): Effect.Effect<void> =>
    said.has(about) ? Effect.void : Effect.suspend(() => said.add(about) && Effect.logWarning(redact(message)))

  const pollOnce = Effect.gen(function* () {
    let refusals = 0
    polls++
    const attempt: Round["attempt"] = Effect.fnUntraced(function* (name, start) {
      if (refusals >= PATIENCE || polls < (heldUntil.get(name) ?? 0)) return false
      const result = yield* Effect.result(start)
      if (result._tag === "Failure") {
        refusals += Number(!heldUntil.has(name))
        yield* warnOnce(`A trigger could not start ${name}: ${result.failure.message}`, name)
      } else if (result.success) yield* Effect.logInfo(`A trigger started run ${shortId(result.success)} for ${name}.`)
      heldUntil.set(name, result._tag === "Failure" ? polls + PATIENCE : Infinity)
      return result._tag === "Success" && result.success !== undefined
    })
    const outcomes = yield* Effect.forEach(poll({ triggers, attempt }), (each) =>
      Effect.flip(each).pipe(
        Effect.catchDefect((defect) => Effect.succeed({ message: Cause.pretty(Cause.die(defect)) })),
        Effect.option
      )
    )
    const errors = outcomes.flatMap((each) => (each._tag === "Some" ? [each.value] : []))
    for (const { message } of errors) yield* warnOnce(`Polling ${service} failed: ${message}`)
    // One bad query among good ones is no reason to slow them down.
    failures = errors.length > 0 && errors.length === outcomes.length ? failures + 1 : 0
    const pause = Math.max(triggers.interval, Math.min(triggers.interval * 2 ** failures, LONGEST_BACKOFF_MS))
    const limits = errors.map((error) => ("until" in error && Date.parse(error.until ?? "")) || 0)
    dueAt = Math.max((yield* Clock.currentTimeMillis) + pause, ...limits)
  })

  while (true) {
    const read = yield* Effect.catch(settings.triggers, ({ message }) =>
      Effect.as(warnOnce(`${service} triggers are off: ${message}`), NO_TRIGGERS)
    )
    if (!Equal.equals(read, triggers)) {
      triggers = read
      failures = dueAt = 0
      heldUntil.clear()
    }
    if ((yield* Clock.currentTimeMillis) >= dueAt) yield* pollOnce
    yield* Effect.sleep(Math.min(REREAD_MS, Math.max(0, dueAt - (yield* Clock.currentTimeMillis))))
  }
})
