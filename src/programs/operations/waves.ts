/** The operations on an epic. Each answers within a tool call's time, however large the epic or slow the tracker. */
import { Clock, Effect, Fiber } from "effect"
import type { Launched, WaveApi } from "../../domain/api/waves.ts"
import { Refused } from "../../domain/errors.ts"
import { isOver } from "../../domain/run/run.ts"
import { TrackerFailed } from "../../domain/tracker/failure.ts"
import { type Board, hasCleared, itemsIn, placed, wavesOf } from "../../domain/tracker/waves.ts"
import type { OperationsOf } from "../../services/system/Api.ts"
import { cleanUp, type CleanUpServices } from "../background/cleanUp.ts"
import { readProgress } from "../waves/evidence.ts"
import { readEpic } from "../waves/readEpic.ts"
import { runsOf, startTicket } from "../waves/ticketRuns.ts"

const LIMIT_MS = 42_000

type WaveServices =
  | CleanUpServices
  | Effect.Services<ReturnType<typeof readEpic | typeof readProgress | typeof startTicket>>

interface Asked {
  readonly epic: string
  readonly wave?: number | undefined
}

const inTime = Effect.timeoutOrElse({
  duration: LIMIT_MS,
  orElse: () =>
    new TrackerFailed({
      kind: "transient",
      message: "Reading the epic took too long, and nothing was changed. Try again, or name one wave."
    })
})

const layOut = Effect.fnUntraced(function* ({ wave, ...asked }: Asked) {
  const epic = yield* readEpic(asked.epic)
  const waves = yield* Effect.fromResult(wavesOf(epic))
  const count = Math.max(...waves.values())
  if (wave !== undefined && (wave < 1 || wave > count))
    return yield* new Refused({ message: `${epic.epic} has no wave ${wave}. Choose from 1 to ${count}.` })
  return { epic, waves, count, ...itemsIn(epic, waves, wave) }
})

const survey = Effect.fnUntraced(function* (asked: Asked) {
  const { blockers, children, count, epic, waves } = yield* layOut(asked)
  const progress = yield* readProgress([...children, ...blockers])
  const shown = [...children, ...blockers.filter(({ isChild }) => !isChild)]
  const tickets = shown.map((item) => placed(item, waves, progress))
  const board: Board = { epic: epic.epic, title: epic.title, waves: count, tickets }
  return { board, children }
}, inTime)

export const waveOperations: Effect.Effect<OperationsOf<typeof WaveApi>, never, WaveServices> = Effect.gen(
  function* () {
    const provide = Effect.provideContext(yield* Effect.context<WaveServices>())

    /** The work belongs to the server, so what is not done by the deadline goes on, and is reported as `late`. */
    const eachUntil = Effect.fnUntraced(function* <A, B, R>(
      deadline: number,
      all: ReadonlyArray<A>,
      work: (each: A) => Effect.Effect<B, never, R>,
      late: (each: A) => B
    ) {
      const results = all.map(late)
      const fiber = yield* Effect.forkDetach(
        Effect.forEach(all, (each, index) => Effect.map(work(each), (result) => (results[index] = result)), {
          concurrency: 4
        })
      )
      yield* Effect.timeoutOption(Fiber.join(fiber), Math.max(0, deadline - (yield* Clock.currentTimeMillis)))
      return [...results]
    })

    return {
      waves: (asked) => provide(Effect.map(survey(asked), ({ board }) => board)),

      launchWaves: Effect.fnUntraced(function* ({ epic, wave, ...how }) {
        const deadline = (yield* Clock.currentTimeMillis) + LIMIT_MS
        const { board, children } = yield* survey({ epic, wave })
        const ready = new Set(board.tickets.filter(({ state }) => state === "ready").map(({ ticket }) => ticket))
        const tried = yield* eachUntil(
          deadline,
          children.filter(({ ticket }) => ready.has(ticket)),
          ({ ticket }) => startTicket({ ...how, ticket }),
          ({ ticket }): Launched => ({
            ticket,
            outcome: how.dry_run ? "would start" : "starting",
            workflow_id: null,
            detail: "Its checks have not finished. Look at the status in a minute."
          })
        )
        const skipped = board.tickets
          .filter((each) => each.wave !== null && !ready.has(each.ticket) && !hasCleared(each))
          .map(({ detail, state, ticket, workflow_id }): Launched => {
            return { ticket, outcome: "skipped", workflow_id, detail: detail ? `${state}: ${detail}` : state }
          })
        return [...tried, ...skipped]
      }, provide),

      cleanUpWaves: Effect.fnUntraced(function* ({ dry_run, ...asked }) {
        const deadline = (yield* Clock.currentTimeMillis) + LIMIT_MS
        const { children } = yield* inTime(layOut(asked))
        const finished = yield* Effect.forEach(children, ({ ticket }) =>
          Effect.map(runsOf(ticket), (runs) =>
            runs
              .filter((run) => isOver(run) && run.workspace !== null)
              .map(({ workflow_id }) => ({ ticket, workflow_id }))
          )
        )
        if (dry_run) return finished.flat().map((run) => ({ ...run, kept: "This is a dry run." }))
        return yield* eachUntil(
          deadline,
          finished.flat(),
          (run) =>
            Effect.match(cleanUp(run.workflow_id), {
              onSuccess: (kept) => ({ ...run, kept: kept ?? null }),
              onFailure: ({ message }) => ({ ...run, kept: message })
            }),
          (run) => ({ ...run, kept: "Its clean-up has not finished. Ask again in a minute." })
        )
      }, provide),

      startTicket: (asked) => provide(startTicket(asked))
    }
  }
)
