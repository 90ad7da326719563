/** A run's events as its timeline shows them: by round, each attempt of a step and each act of a person. */
import type { RunEvent } from "../../../src/domain/run/events.ts"
import { historyEntry } from "../../../src/domain/run/history.ts"

export interface Attempt {
  readonly step: string
  readonly status: string
  readonly detail: string
  readonly start: number
  /** Absent while it runs. */
  readonly end?: number
}

export interface Round {
  readonly round: number
  readonly entries: ReadonlyArray<Attempt | string>
}

const remarkOn = ({ payload, type }: RunEvent): string | undefined => {
  switch (type) {
    case "feedback.generated":
      return `Feedback goes to ${payload.targets.join(", ")}`
    case "operator.guidance":
      return `Guidance${payload.target ? ` for ${payload.target}` : ""}: ${payload.content}`
    case "hint.approved":
      return `Approved: ${payload.persona}`
    case "hint.rejected":
      return `Rejected: ${payload.persona}. ${payload.reason}`
    case "review.overridden":
      return `Overridden: ${payload.personas.join(", ")}. ${payload.reason}`
    case "workflow.paused":
      return `Paused (${payload.kind})`
    case "workflow.retried":
      return "Retried"
    case "workflow.cancelled":
      return `Cancelled: ${payload.reason}`
    default:
      return undefined
  }
}

export const roundsOf = (events: ReadonlyArray<RunEvent>): ReadonlyArray<Round> => {
  const rejections = new Set(
    events.flatMap((event) =>
      event.type === "verdict.rendered" && event.payload.verdict === "fail"
        ? [event.causation_id + event.payload.persona]
        : []
    )
  )
  // An attempt's end takes the place of its start.
  const entries = new Map<string, { round: number; entry: Attempt | string }>()
  let latest = 1
  for (const event of events) {
    const time = Date.parse(event.timestamp)
    const ended = historyEntry(event)
    const remark = remarkOn(event)
    if (event.type === "persona.started") {
      const { attempt, persona, round } = event.payload
      latest = round
      entries.set(`${persona} ${attempt}`, {
        round,
        entry: { step: persona, status: "running", detail: "", start: time }
      })
    } else if (ended?.model === "timeline") {
      const { attempt, detail, outcome, persona, round, started_at } = ended.entry
      const status = rejections.has(event.causation_id + persona) ? "rejected" : outcome
      entries.set(`${persona} ${attempt}`, {
        round,
        entry: { step: persona, status, detail, start: Date.parse(started_at), end: time }
      })
    } else if (remark !== undefined) entries.set(event.id, { round: latest, entry: remark })
  }
  return [...Map.groupBy(entries.values(), ({ round }) => round)].map(([round, some]) => ({
    round,
    entries: some.map(({ entry }) => entry)
  }))
}
