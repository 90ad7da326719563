/** Between Rick's own types and the messages of handler.proto. */
import type { MessageInitShape } from "@bufbuild/protobuf"
import { Option } from "effect"
import { type Answer, decodeObject, type Dispatch } from "../../domain/external/dispatch.ts"
import type { RunEvent } from "../../domain/run/events.ts"
import type { DispatchMessageSchema, HandlerResult } from "./generated/rick/handler/v1/handler_pb.ts"

export const MAX_MESSAGE_BYTES = 4 * 1024 * 1024

export type Outgoing = NonNullable<MessageInitShape<typeof DispatchMessageSchema>["msg"]>

export const toBytes = (value: unknown): Uint8Array => new TextEncoder().encode(JSON.stringify(value))

export const toText = (bytes: Uint8Array): string => new TextDecoder().decode(bytes)

/** A handler's own event is given as that handler sent it. Redaction may have left its payload no longer JSON. */
const unwrap = (event: RunEvent): { readonly type: string; readonly payload: object } => {
  if (event.type !== "handler.emitted") return event
  const { content, persona, type } = event.payload
  return { type, payload: { persona, ...Option.getOrElse(decodeObject(content), () => ({ content })) } }
}

export const dispatchMessage = ({ context, deadline, event, hintOnly, id }: Dispatch): Outgoing => {
  const { payload, type } = unwrap(event)
  return {
    case: "dispatch",
    value: {
      dispatchId: id,
      hintOnly,
      deadlineMs: BigInt(Math.floor(deadline)),
      event: {
        id: event.id,
        type,
        aggregateId: event.correlation_id,
        version: event.version,
        schemaVersion: event.schema_version,
        timestampMs: BigInt(Date.parse(event.timestamp)),
        causationId: event.causation_id,
        correlationId: event.correlation_id,
        source: event.source,
        payload: toBytes({ ...payload, ...context })
      }
    }
  }
}

export const answerOf = ({ error, events, incomplete }: HandlerResult): Answer => ({
  error,
  incomplete,
  events: events.map(({ correlationId, payload, type }) => ({ type, run: correlationId, payload: toText(payload) }))
})
