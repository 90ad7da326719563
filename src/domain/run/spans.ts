/** A run's log as the spans of one trace. They hold names and numbers, and none of its text. */
import { addUsage, noUsage, type Usage } from "../agent/usage.ts"
import { ENDINGS, type RunEvent } from "./events.ts"
import { replay } from "./evolve.ts"
import { historyEntry } from "./history.ts"
import { stepOf } from "./run.ts"

export interface Span {
  /** The same whenever it is worked out, and unique in its run. */
  readonly key: string
  readonly parent: string | undefined
  /** Of the event that ends it. */
  readonly version: number
  readonly name: string
  readonly start: string
  readonly end: string
  readonly hasFailed: boolean
  readonly attributes: Readonly<Record<string, string | number | null | undefined>>
}

export const endsASpan = (event: RunEvent): boolean =>
  ENDINGS.includes(event.type) || historyEntry(event)?.model === "timeline"

const ROOT = "run 1"

const spent = (usage: Usage | undefined): Span["attributes"] => ({
  "gen_ai.usage.input_tokens": usage && usage.input + usage.cached,
  "gen_ai.usage.output_tokens": usage?.output,
  "rick.cost.usd": usage?.usd
})

/** Those that have ended. A run that goes on after its end gets another span for that, under its first. */
export const spansOf = (events: ReadonlyArray<RunEvent>): ReadonlyArray<Span> => {
  const run = replay(events)
  if (run === undefined) return []
  const { id: dag } = run.plan.workflow
  const shared = { "rick.run.id": run.id, "rick.workflow": dag }
  const spans: Array<Span> = []
  const attempts = new Map<string, { backend?: string | undefined; usage?: Usage; verdict?: string }>()
  let life = { key: ROOT, start: run.created_at }
  let isOver = false

  for (const event of events) {
    const { payload, timestamp: end, type, version } = event
    const ending = historyEntry(event)
    if (isOver && (type === "workflow.retried" || type === "publish.requested")) {
      life = { key: `run ${version}`, start: end }
      isOver = false
    } else if (type === "persona.started") attempts.set(payload.persona, { backend: payload.backend })
    else if (type === "verdict.rendered")
      attempts.set(payload.persona, { ...attempts.get(payload.persona), verdict: payload.verdict })
    else if (type === "ai.response.received") {
      const known = attempts.get(payload.persona)
      attempts.set(payload.persona, { ...known, usage: addUsage(known?.usage ?? noUsage, payload.usage) })
    } else if (ending?.model === "timeline") {
      const { attempt, outcome, persona, round, started_at: start } = ending.entry
      const { backend, usage, verdict } = attempts.get(persona) ?? {}
      const attributes = {
        ...shared,
        "rick.handler": stepOf(run, persona)?.uses,
        "rick.round": round,
        "rick.attempt": attempt,
        "rick.outcome": outcome,
        "rick.verdict": verdict,
        "rick.backend": backend,
        ...spent(usage)
      }
      const hasFailed = outcome === "failed"
      spans.push({
        key: `step ${version}`,
        parent: life.key,
        version,
        name: persona,
        start,
        end,
        hasFailed,
        attributes
      })
    } else if (ENDINGS.includes(type)) {
      const parent = life.key === ROOT ? undefined : ROOT
      const attributes = { ...shared, "rick.outcome": type.slice("workflow.".length) }
      const hasFailed = type === "workflow.failed"
      spans.push({ ...life, parent, version, name: `run ${dag}`, end, hasFailed, attributes })
      isOver = true
    }
  }
  return spans
}
