/** The message that tells a watcher how a run ended. */
import { Effect, Record } from "effect"
import type { StoreFailed } from "../../domain/errors.ts"
import { replay } from "../../domain/run/evolve.ts"
import { historyEntry, tokenReport } from "../../domain/run/history.ts"
import { type Run, type StepState, stepOf } from "../../domain/run/run.ts"
import { targetOf } from "../../domain/run/settle.ts"
import { clip } from "../../domain/text.ts"
import type { EventStore } from "../../services/run/EventStore.ts"
import { type Outgoing, toBytes } from "./wire.ts"

const TEXT_BUDGET = 4000
const LOG_LINES = 1000
/** Of verdicts, so that the message fits the 4 MiB that gRPC clients accept. */
const VERDICT_BYTES = 2 ** 21

const int32 = (count: number): number => Math.max(0, Math.min(Math.round(count), 2 ** 31 - 1))

const hasFailed = ({ status }: StepState): boolean => status === "failed" || status === "rejected"

const resultOf = ({ commit, reason, steps }: Run): string =>
  reason ?? (commit ? `Committed ${commit.commit} on ${commit.branch}` : (steps.at(-1)?.summary ?? ""))

const latestThatFit = <A>(items: ReadonlyArray<A>): Array<A> => {
  let room = VERDICT_BYTES
  return items
    .toReversed()
    .filter((item) => (room -= toBytes(item).length) >= 0)
    .toReversed()
}

const endOfLog = Effect.fnUntraced(function* (
  store: EventStore["Service"],
  id: string,
  { attempt, id: step }: StepState
): Effect.fn.Return<string, StoreFailed> {
  let end: ReadonlyArray<string> = []
  for (let cursor = 0; ;) {
    const page = yield* store.texts(id, { step, attempt, kind: "log" }, { cursor, limit: LOG_LINES })
    if (page.items.length === 0) return end.join("").toWellFormed()
    end = [[...end, ...page.items.map(({ text }) => text)].join("\n").slice(-TEXT_BUDGET)]
    cursor = page.cursor
  }
})

/** The run as it stood at `version`, since it may have been retried by the time that a slow watcher reads this. */
export const notification = Effect.fnUntraced(function* (
  store: EventStore["Service"],
  id: string,
  version: number
): Effect.fn.Return<Outgoing, StoreFailed> {
  const events = (yield* store.stream(id)).slice(0, version)
  const run = replay(events)
  if (run === undefined) return { case: "notification", value: { correlationId: id, status: "unknown" } }
  const history = events.flatMap((event) => historyEntry(event) ?? [])
  const timeline = history.flatMap((each) => (each.model === "timeline" ? each.entry : []))
  const tokens = tokenReport(history.flatMap((each) => (each.model === "tokens" ? each.entry : [])))
  const [began, ended] = [Date.parse(run.created_at), Date.parse(run.updated_at)]

  const phaseOf = Effect.fnUntraced(function* (step: StepState) {
    const attempts = timeline.filter(({ persona }) => persona === step.id)
    const phase = {
      phase: step.id,
      status: step.status,
      iterations: new Set(attempts.map(({ round }) => round)).size,
      durationMs: BigInt(attempts.reduce((sum, each) => sum + each.duration_ms, 0))
    }
    if (!hasFailed(step)) return phase
    return {
      ...phase,
      error: step.summary ?? "",
      failureKind: step.verdict?.verdict === "fail" ? "verdict" : "error",
      stderr: yield* endOfLog(store, id, step)
    }
  })

  const verdicts = history.flatMap(({ entry, model }) => {
    if (model !== "verdicts") return []
    const judge = stepOf(run, entry.persona)
    return {
      phase: (judge && targetOf(run, judge)) ?? entry.persona,
      sourcePhase: entry.persona,
      outcome: entry.verdict,
      summary: clip(entry.summary, TEXT_BUDGET),
      tree: entry.tree ?? "",
      issues: entry.findings.map(({ description, file = "", line = 0, severity }) => ({
        severity,
        description: clip(description, TEXT_BUDGET),
        file,
        line: int32(line)
      }))
    }
  })

  return {
    case: "notification",
    value: {
      correlationId: id,
      status: run.status,
      result: clip(resultOf(run), TEXT_BUDGET),
      failedPhase: run.status === "failed" ? run.steps.find(hasFailed)?.id : undefined,
      startedAtMs: BigInt(began),
      completedAtMs: BigInt(ended),
      durationMs: BigInt(ended - began),
      totalTokens: int32(tokens.total.tokens),
      tokensByPhase: Record.map(tokens.by_step, (total) => int32(total.tokens)),
      tokensByBackend: Record.map(tokens.by_backend, (total) => int32(total.tokens)),
      phases: yield* Effect.forEach(run.steps, phaseOf),
      verdicts: latestThatFit(verdicts)
    }
  }
})
