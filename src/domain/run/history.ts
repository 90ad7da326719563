/** The timeline, tokens and verdicts read models: each a list of entries that single events give. */
import { Schema } from "effect"
import { addUsage, noUsage, tokensOf, Usage } from "../agent/usage.ts"
import { Judgement } from "../review/verdict.ts"
import type { RunEvent } from "./events.ts"

export const TimelineEntry = Schema.Struct({
  persona: Schema.String,
  round: Schema.Int,
  attempt: Schema.Int,
  outcome: Schema.Literals(["completed", "failed", "interrupted", "waiting", "hinted"]),
  detail: Schema.String,
  started_at: Schema.String,
  duration_ms: Schema.Finite
})

export const TokenEntry = Schema.Struct({ persona: Schema.String, backend: Schema.String, usage: Usage })

export interface History {
  readonly timeline: typeof TimelineEntry.Type
  readonly tokens: typeof TokenEntry.Type
  readonly verdicts: Judgement
}

export const historySchemas: { readonly [Model in keyof History]: Schema.Codec<History[Model]> } = {
  timeline: TimelineEntry,
  tokens: TokenEntry,
  verdicts: Judgement
}

export type HistoryEntry = { [Model in keyof History]: { model: Model; entry: History[Model] } }[keyof History]

type Ending = Extract<RunEvent, { payload: { started_at: string } }>

const timeline = (
  { payload, timestamp }: Ending,
  outcome: History["timeline"]["outcome"],
  detail: string
): HistoryEntry => {
  const { attempt, persona, round, started_at } = payload
  const duration_ms = Date.parse(timestamp) - Date.parse(started_at)
  return { model: "timeline", entry: { persona, round, attempt, outcome, detail, started_at, duration_ms } }
}

export const historyEntry = (event: RunEvent): HistoryEntry | undefined => {
  switch (event.type) {
    case "persona.completed":
      return timeline(event, "completed", event.payload.summary)
    case "persona.hinted":
      return timeline(event, "hinted", event.payload.summary)
    case "persona.failed":
      return timeline(event, "failed", event.payload.error)
    case "persona.interrupted":
      return timeline(event, "interrupted", event.payload.reason)
    case "persona.waiting":
      return timeline(event, "waiting", event.payload.reason)
    case "ai.response.received": {
      const { backend, persona, usage } = event.payload
      return { model: "tokens", entry: { persona, backend, usage } }
    }
    case "verdict.rendered":
      return { model: "verdicts", entry: event.payload }
    default:
      return undefined
  }
}

const Total = Schema.Struct({ tokens: Schema.Finite, ...Usage.fields })

export const TokenReport = Schema.Struct({
  total: Total,
  by_step: Schema.Record(Schema.String, Total),
  by_backend: Schema.Record(Schema.String, Total)
})

export const tokenReport = (entries: ReadonlyArray<History["tokens"]>): typeof TokenReport.Type => {
  const total = (some: typeof entries): typeof Total.Type => {
    const usage = some.reduce((sum, entry) => addUsage(sum, entry.usage), noUsage)
    return { tokens: tokensOf(usage), ...usage }
  }
  const by = (key: "persona" | "backend"): Record<string, typeof Total.Type> =>
    Object.fromEntries([...Map.groupBy(entries, (entry) => entry[key])].map(([name, some]) => [name, total(some)]))
  return { total: total(entries), by_step: by("persona"), by_backend: by("backend") }
}
