import type { Activity, RecordedAgent } from "../../../domain/capture/activity.ts"
import { stringAt } from "../../../domain/capture/loose.ts"

export interface Step {
  readonly activity: Activity | undefined
  /** Not a number where the transcript gives no time. */
  readonly at: number
  readonly branch?: string | undefined
  readonly commit?: string | undefined
}

export interface Conversation {
  readonly id: string
  /** Where the agent was started. Empty if the transcript does not say. */
  readonly cwd: string
  /** In order, with everything that the model said as a reply. */
  readonly steps: ReadonlyArray<Step>
}

export interface TranscriptFormat {
  readonly agent: RecordedAgent
  /** Undefined when the records are not this agent's. */
  read(records: ReadonlyArray<unknown>): Conversation | undefined
}

export const timeOf = (record: unknown): number => Date.parse(stringAt(record, "timestamp"))
