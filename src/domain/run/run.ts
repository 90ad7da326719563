/** The state of a run: what its events add up to. */
import type { Schema } from "effect"
import type { Usage } from "../agent/usage.ts"
import type { Enrichment, Registration } from "../external/registration.ts"
import type { Hint } from "../review/hint.ts"
import type { Ledger } from "../review/ledger.ts"
import type { Judgement } from "../review/verdict.ts"
import type { Publication } from "../tracker/subject.ts"
import type { Step } from "../workflow/definition.ts"
import type { Spend } from "./budget.ts"
import type { PauseKind } from "./events.ts"
import type { Plan } from "./plan.ts"

export type Status = "queued" | "running" | "paused" | "completed" | "failed" | "cancelled"

/** `rejected` is a step that did its job and gave a failing verdict; `failed` is one that could not do its job. */
export type StepStatus = "pending" | "running" | "waiting" | "passed" | "rejected" | "failed" | "skipped"

export interface Wait {
  readonly reason: string
  readonly until: string
  /** The wait is for this backend's quota, and so holds back other runs too. */
  readonly backend?: string | undefined
}

export interface StepState extends Step {
  readonly status: StepStatus
  /** Counts every start, across rounds, so it identifies one execution. */
  readonly attempt: number
  /** The round of the latest attempt. */
  readonly round: number
  /** Transient failures in a row. */
  readonly failures: number
  /** How many steps added one another to bring this one in. */
  readonly depth: number
  /** Nothing of this step's has been accepted yet, or it has feedback to answer. */
  readonly owesWork: boolean
  readonly approved: boolean
  readonly usage: Usage
  /** Waits in a row. */
  readonly waits: number
  /** The backend of the latest attempt. */
  readonly backend?: string | undefined
  /** The run's tree when the step began its work in this round. */
  readonly input?: string | undefined
  /** The last tree on which it gave a verdict. */
  readonly judged?: string | undefined
  /** What it said it would do. */
  readonly intention?: Hint | undefined
  /** The reason for which a person set its findings aside. */
  readonly waived?: string | undefined
  readonly started_at?: string | undefined
  readonly ended_at?: string | undefined
  readonly summary?: string | undefined
  readonly wait?: Wait | undefined
  readonly verdict?: Judgement | undefined
  /** The agent's own conversation, kept until the step completes so that a repeat can continue it. */
  readonly conversation?: string | undefined
}

export interface Guidance {
  readonly content: string
  readonly target?: string | undefined
  readonly injector?: string | undefined
}

export interface Run {
  readonly id: string
  readonly version: number
  readonly plan: Plan
  readonly status: Status
  /** Why the run is paused, failed or cancelled. */
  readonly reason?: string | undefined
  readonly pause?: PauseKind | undefined
  readonly steps: ReadonlyArray<StepState>
  /** From 1. Feedback and adopted edits each begin a new one. */
  readonly round: number
  /** Rounds that a person allowed beyond `max_iterations`. */
  readonly granted: number
  /** Where several share the store, the node whose paths `workspace` and the plan's `repo` are. */
  readonly node?: string | undefined
  readonly workspace?: string | undefined
  /** The git tree under work: what judges judge and the committer commits. */
  readonly tree?: string | undefined
  readonly commit?: { readonly branch: string; readonly commit: string } | undefined
  /** The commit that it made before its base moved. The next one takes over its branch. */
  readonly superseded?: Run["commit"]
  readonly published?: Publication | undefined
  /** Every failing verdict that became feedback, oldest first. */
  readonly feedback: ReadonlyArray<Judgement>
  readonly findings: Ledger
  /** Judges that a person has overruled, for one tree. */
  readonly overrides: ReadonlyArray<{ readonly persona: string; readonly tree: string; readonly reason: string }>
  /** The round in which an editor last changed the tree. */
  readonly edited?: number | undefined
  /** The round in which a person let a stuck run go on. */
  readonly excused?: number | undefined
  /** The version at which the tree was put back, until a step has put the files back too. */
  readonly rewound?: number | undefined
  /** The workspace's directory has been cleaned up. */
  readonly cleaned?: boolean | undefined
  /** What it held then, which it gets back if it is made again before `tree` changes. */
  readonly leftover?: string | undefined
  /** Since the start, or since a person last granted another budget. */
  readonly spend: Spend
  /** When each backend's spent quota resets. */
  readonly resets: ReadonlyMap<string, string>
  /** What the sentinel found. Any later event clears it. */
  readonly stalled?: string | undefined
  /** The dispatcher has seen this state, and has started all that it could. */
  readonly dispatched: boolean
  readonly guidance: ReadonlyArray<Guidance>
  readonly enrichments: ReadonlyArray<Enrichment>
  /** The external handlers that the run keeps, whether or not they stay connected. */
  readonly handlers: ReadonlyArray<Registration>
  /** Events that have triggered one of them, and have no step yet. */
  readonly due: ReadonlyArray<{ readonly name: string; readonly version: number; readonly depth: number }>
  /** The round in which each was last triggered. */
  readonly fired: ReadonlyMap<string | undefined, number>
  /** Outside effects by key. One without a result was begun, and may or may not have happened. */
  readonly effects: ReadonlyMap<string, { readonly result?: Schema.Json }>
  /** Tools that agents were not allowed to use. */
  readonly denied: ReadonlyArray<string>
  /** The ids of the operator commands that took effect. */
  readonly commands: ReadonlyArray<string>
  readonly created_at: string
  readonly updated_at: string
}

export const isActive = (run: { readonly status: Status }): boolean =>
  run.status === "queued" || run.status === "running"

export const isOver = (run: { readonly status: Status }): boolean => !isActive(run) && run.status !== "paused"

export const isDone = (step: StepState): boolean => step.status === "passed" || step.status === "skipped"

export const stepOf = (run: Run, id: string): StepState | undefined => run.steps.find((step) => step.id === id)

export const stepsThatAre = (run: Run, status: StepStatus): ReadonlyArray<StepState> =>
  run.steps.filter((step) => step.status === status)

export const maxIterations = (run: Run): number =>
  (run.plan.workflow.max_iterations ?? run.plan.settings.max_iterations) + run.granted

export const isAtLimit = (run: Run): boolean => run.round > maxIterations(run)

/** Live, with nothing at work: queued, or waiting for a quota or a deadline. */
export const isWaiting = (run: Run): boolean => isActive(run) && stepsThatAre(run, "running").length === 0

export const canRetry = ({ status }: Pick<Run, "status">): boolean => status === "failed" || status === "cancelled"
