/** Follows a run on stderr: a line for each step that ends and, on a terminal, live lines for those still running. */
import { Clock, Console, Effect, Schedule, Stream } from "effect"
import { addUsage, noUsage, type Usage } from "../../domain/agent/usage.ts"
import type { RunUpdate } from "../../domain/api/runs.ts"
import { type RickError, ServerUnavailable } from "../../domain/errors.ts"
import { describeFinding, type Judgement } from "../../domain/review/verdict.ts"
import type { RunEvent } from "../../domain/run/events.ts"
import { historyEntry } from "../../domain/run/history.ts"
import { isActive } from "../../domain/run/run.ts"
import type { RunStatus } from "../../domain/run/status.ts"
import { shortId } from "../../domain/text.ts"
import { Api } from "../../services/system/Api.ts"
import { canRedraw, gist, outcome, paint, stepLine } from "./format.ts"
import { Exit, report, type Root } from "./root.ts"

const { stderr } = process

/** Turns events into the lines that stay on the screen. Events seen before, as after a reconnect, give none. */
const narrator = (): ((event: RunEvent, run: RunStatus) => ReadonlyArray<string>) => {
  const spent = new Map<string, Usage>()
  const verdicts = new Map<string, Judgement>()
  let version = 0
  return (event, run) => {
    if (event.version <= version) return []
    version = event.version
    if (event.type === "review.waived") return [paint("yellow", `· ${event.payload.persona} was waived`, stderr)]
    if (event.type === "feedback.generated") {
      return [
        paint(
          "yellow",
          `↻ Round ${event.payload.round}: feedback goes to ${event.payload.targets.join(" and ")}`,
          stderr
        )
      ]
    }
    if (event.type === "workspace.adopted")
      return [paint("yellow", "↻ The files changed, so they are judged again", stderr)]
    const found = historyEntry(event)
    if (found?.model === "tokens")
      spent.set(found.entry.persona, addUsage(spent.get(found.entry.persona) ?? noUsage, found.entry.usage))
    if (found?.model === "verdicts") verdicts.set(found.entry.persona, found.entry)
    if (found?.model !== "timeline") return []

    const { detail, outcome: ending, persona, started_at } = found.entry
    const verdict = verdicts.get(persona)
    const status = (
      {
        completed: verdict?.verdict === "fail" ? "rejected" : "passed",
        failed: "failed",
        waiting: "waiting",
        interrupted: "skipped",
        hinted: "pending"
      } as const
    )[ending]
    const line = stepLine(
      {
        id: persona,
        status,
        started_at,
        ended_at: event.timestamp,
        summary: detail,
        usage: spent.get(persona) ?? null
      },
      run,
      0,
      stderr
    )
    spent.delete(persona)
    verdicts.delete(persona)
    return [line, ...(verdict?.findings ?? []).map((finding) => `    ${gist(describeFinding(finding), 200)}`)]
  }
}

/** Lines that stay, above lines that are redrawn. Wrapping is off while it draws, so that a line is always one row. */
const screen = (): ((kept: ReadonlyArray<string>, live: ReadonlyArray<string>) => void) => {
  let rows = 0
  return (kept, live) => {
    const shown = canRedraw() ? live.slice(0, Math.max(1, (stderr.rows || 24) - 2)) : []
    const lines = (some: ReadonlyArray<string>): string => some.map((line) => `${line}\n`).join("")
    const erase = rows > 0 ? `\r\x1b[${rows}A\x1b[J` : ""
    stderr.write(erase + lines(kept) + (shown.length > 0 ? `\x1b[?7l${lines(shown)}\x1b[?7h` : ""))
    rows = shown.length
  }
}

const liveLines = (run: RunStatus | undefined, now: number): ReadonlyArray<string> => {
  if (run === undefined || !isActive(run)) return []
  const running = run.steps.filter((step) => step.status === "running")
  return running.length > 0
    ? running.map((step) => stepLine(step, run, now, stderr))
    : [paint("dim", `… ${run.waiting_on}`, stderr)]
}

/** Returns when the run ends or pauses. After a crash, reconnecting starts a new server, which carries the run on. */
export const follow = Effect.fnUntraced(function* (id: string) {
  const api = yield* Api
  const narrate = narrator()
  const draw = screen()
  let latest: RunStatus | undefined

  const show = (kept: ReadonlyArray<string>): Effect.Effect<void> =>
    Effect.map(Clock.currentTimeMillis, (now) => draw(kept, liveLines(latest, now)))
  const onUpdate = ({ events, status }: RunUpdate): Effect.Effect<void> => {
    latest = status
    return show(events.flatMap((event) => narrate(event, status)))
  }
  if (canRedraw()) yield* Effect.forkScoped(Effect.repeat(show([]), Schedule.spaced("100 millis")))
  yield* Stream.runForEach(api.watch({ id }), onUpdate).pipe(
    Effect.retry({
      while: (error) => error._tag === "ServerUnavailable" && latest !== undefined,
      times: 5,
      schedule: Schedule.spaced("300 millis")
    }),
    Effect.onInterrupt(() =>
      Effect.sync(() =>
        draw(
          [
            `\nThe run goes on. Follow it with \`rick wait ${shortId(id)}\`, or end it with \`rick cancel ${shortId(id)}\`.`
          ],
          []
        )
      )
    )
  )
  if (latest !== undefined && !isActive(latest)) return latest
  return yield* new ServerUnavailable({
    message: `The server was stopped. The run continues at its next start: \`rick wait ${shortId(id)}\`.`
  })
}, Effect.scoped)

const EXIT_CODES: Partial<Record<RunStatus["status"], number>> = { completed: 0, paused: 3 }

/** Prints how the run ended, and exits as it did. */
export const conclude = Effect.fnUntraced(function* (
  run: RunStatus,
  next?: Parameters<typeof outcome>[3]
): Effect.fn.Return<void, RickError | Exit, Api | Root> {
  const stat =
    run.commit === null
      ? ""
      : yield* Effect.catchTag((yield* Api).diff({ id: run.workflow_id, stat: true }), "Refused", ({ message }) =>
          Effect.succeed(message)
        )
  const now = yield* Clock.currentTimeMillis
  yield* Console.error("")
  yield* report(run, () => outcome(run, now, stat, next))
  return yield* new Exit({ code: EXIT_CODES[run.status] ?? 1 })
})
