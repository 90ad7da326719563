/** A dispatch and its result, as a handler written on `rick/handler` sees them. */
import type { MessageInitShape } from "@bufbuild/protobuf"
import { Schema } from "effect"
import { Enrichment } from "../../../domain/external/registration.ts"
import { MaybeText } from "../../../domain/schemas.ts"
import type { DispatchRequest, HandlerResultSchema } from "../generated/rick/handler/v1/handler_pb.ts"
import { LARGEST_PAYLOAD, toBytes, toText } from "../wire.ts"

/** One piece of work. A notice that a run has stopped has no step, so its fields from `step` on are absent. */
export interface Dispatch {
  /** The same when the work is delivered again, so it can key an outside effect. */
  readonly id: string
  /** The run's id. */
  readonly run: string
  /** What brought it about. */
  readonly event: { readonly type: string; readonly payload: Readonly<Record<string, unknown>> }
  readonly step?: string | undefined
  /** The run's dag. */
  readonly workflow_id?: string | undefined
  readonly prompt?: string | undefined
  readonly ticket?: string | null | undefined
  /** The user's checkout, which a handler leaves alone. */
  readonly repo?: string | null | undefined
  /** The commit that the run started from. */
  readonly base?: string | null | undefined
  /** The directory with the run's files. */
  readonly workspace?: string | null | undefined
  /** The git tree that a verdict is about. */
  readonly tree?: string | null | undefined
  readonly round?: number | undefined
  /** What the steps upstream handed on, by step. */
  readonly outputs?: Readonly<Record<string, string>> | undefined
  /** What people have told this step, or all steps. */
  readonly guidance?: ReadonlyArray<string> | undefined
  /** What handlers have added to the run. */
  readonly enrichments?:
    | ReadonlyArray<{ readonly source: string; readonly kind: string; readonly summary: string }>
    | undefined
}

/** What a handler hands back. To fail its step, it throws or fails instead. */
export interface Result {
  /** Handed to later steps. */
  readonly output?: string
  /** One line for the run's status. */
  readonly summary?: string
  /** A judge's `fail` sends the findings back to the developer. A step with `feedback_to` must give one. */
  readonly verdict?: "pass" | "fail"
  readonly findings?: ReadonlyArray<{
    readonly description: string
    readonly severity?: "critical" | "major" | "minor"
    readonly file?: string
    readonly line?: number
  }>
  /** `context.enrichment`, or events of your own types, which trigger other handlers. */
  readonly events?: ReadonlyArray<{ readonly type: string; readonly payload?: object }>
}

/** What a handler means to do. Below the workflow's threshold, or with blockers, it waits for a person's approval. */
export interface Hint {
  /** From 0 to 1. */
  readonly confidence: number
  readonly plan: string
  readonly blockers?: ReadonlyArray<string>
}

export type Reply = Omit<MessageInitShape<typeof HandlerResultSchema>, "$typeName">

const decodePayload = Schema.decodeSync(Schema.fromJsonString(Schema.Record(Schema.String, Schema.Unknown)))
const decodeContext = Schema.decodeUnknownSync(
  Schema.Struct({
    step: Schema.optional(Schema.String),
    workflow_id: Schema.optional(Schema.String),
    prompt: Schema.optional(Schema.String),
    ticket: MaybeText,
    repo: MaybeText,
    base: MaybeText,
    workspace: MaybeText,
    tree: MaybeText,
    round: Schema.optional(Schema.Int),
    outputs: Schema.optional(Schema.Record(Schema.String, Schema.String)),
    guidance: Schema.optional(Schema.Array(Schema.String)),
    enrichments: Schema.optional(Schema.Array(Enrichment))
  })
)

export const dispatchOf = ({ dispatchId, event }: DispatchRequest): Dispatch => {
  const payload = decodePayload(event ? toText(event.payload) : "{}")
  const about = { id: dispatchId, run: event?.correlationId ?? "", event: { type: event?.type ?? "", payload } }
  return { ...about, ...decodeContext(payload) }
}

/** An oversized message would end the stream, and the work would come again without end. */
export const replyWith = (said: NonNullable<Result["events"]>): Reply => {
  const events = said.map(({ payload = {}, type }) => ({ type, payload: toBytes(payload) }))
  return events.reduce((sum, { payload, type }) => sum + payload.length + type.length, 0) <= LARGEST_PAYLOAD
    ? { events }
    : { error: `The result is larger than ${LARGEST_PAYLOAD} bytes. Hand on less.` }
}

export const replyOf = ({ events = [], findings, output, summary, verdict }: Result): Reply =>
  replyWith([
    ...events,
    { type: "persona.completed", payload: { output, summary } },
    // Findings without a verdict are sent too, and refused, so that they cannot pass unseen.
    ...((verdict ?? findings) ? [{ type: "verdict.rendered", payload: { verdict, summary, findings } }] : [])
  ])
